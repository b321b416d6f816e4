"""Pages of display blocks: all that is known about a call, a step, a tool or a fault."""

import json

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import as_text, heading, styled, unsent_blocks, warning_blocks
from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.request.building import request_behind
from thinkchain_tui.core.text.figures import dollars, duration, plural
from thinkchain_tui.core.transcript import captions
from thinkchain_tui.core.transcript.steps import Call, Step
from thinkchain_tui.lab.cases.monitor import Monitor
from thinkchain_tui.toolbox.calls.prints import view_fault
from thinkchain_tui.toolbox.tool import Fault, Tool
from thinkchain_tui.workbench.workbench import Workbench


def as_json(value: object) -> Json:
    return toolkit.code(json.dumps(value, indent=2, ensure_ascii=False), "json")


def call_page(call: Call) -> list[Json]:
    result = call.result
    took = f" after {duration(result.seconds)}" if result else ""
    facts = {"Status": f"{call.state}{took}", "Call": call.id}
    facts |= {"Made": origin} if (origin := captions.origin(call)) else {}
    facts |= {"At the breakpoint": result.intervention} if result and result.intervention else {}
    blocks = [toolkit.fields(facts), heading("Arguments")]
    blocks.append(toolkit.code(call.text, "json") if call.input is None else as_json(call.input))
    if result and result.arguments is not None:
        blocks += [heading("Arguments that it ran with"), as_json(result.arguments)]
    return blocks + (result_blocks(result) if result else [])


def result_blocks(result: Result) -> list[Json]:
    blocks = [heading("View"), *result.display] if result.display else []
    blocks += [*warning_blocks(view_fault(result.prints)), heading("Result")]
    if result.full_text:
        blocks.append(styled("The model was sent only the start of this.", "warning"))
    blocks.append(styled(result.full_text or text_of(result.content), "error" if result.is_error else ""))
    return blocks + unsent_blocks(result)


def step_page(step: Step) -> list[Json]:
    if not (reply := step.reply):
        return [styled("The reply is still arriving.", "muted")]
    usage = reply.usage
    facts = {
        "Model": reply.options.model,
        "Stopped with": f"{reply.stop_reason} after {duration(reply.ended - reply.started)}",
        "Tokens in": f"{usage.prompt:,} ({usage.cache_read:,} from the cache, {usage.cache_write:,} added to it)",
        "Tokens out": f"{usage.output:,} ({usage.thinking:,} thinking)",
        "Cost": dollars(usage.cost),
    }
    if searches := sum(call.on_server and call.name == "web_search" for call in step.all_calls):
        facts["Web searches"] = f"{searches}, whose fee is in the cost of the step that ran them"
    facts |= {"Container": reply.container} if reply.container else {}
    facts |= {"Dropped": plural(reply.dropped_thinking, "earlier thought")} if reply.dropped_thinking else {}
    return [toolkit.fields(facts), heading("Content"), as_json(reply.content)]


def request_page(tree: Tree, step: Step) -> list[Json]:
    if step.entry_id is None:
        return [styled("The request can be shown once its reply is saved.", "muted")]
    request = request_behind(tree.path_to(step.entry_id))
    betas = f"\nanthropic-beta: {','.join(request.betas)}" if request.betas else ""
    return [styled(f"POST /v1/messages{betas}", "muted"), as_json(request.body)]


def tool_page(bench: Workbench, monitor: Monitor, tool: Tool) -> list[Json]:
    traits = ["on" if bench.toolset.is_on(tool) else "off", "read-only" if tool.read_only else "asks first"]
    traits += ["pauses at a breakpoint"] if tool.name in bench.breakpoints else []
    place, sent = bench.paths.short(tool.path) if tool.path else "", bench.toolset.definition(tool)
    when = "once a search has found it" if sent.is_deferred else "in every request"
    facts = {
        "Source": " · ".join(filter(None, (tool.source, tool.category, place))),
        "State": ", ".join(traits),
        "Calls": f"{bench.conversation.transcript.call_counts[tool.name]} on this branch",
        "Definition": f"about {monitor.tokens(tool.name)} tokens {when} (an estimate)",
    }
    facts |= {"Guidance": guidance} if (guidance := bench.toolset.guidance(tool)) else {}
    blocks = [toolkit.text(tool.spec.description), toolkit.fields(facts)]
    if tool.stale:
        blocks += [heading("Stale: this is the last version that loaded"), *fault_page(bench, tool.stale)]
    if findings := monitor.findings(tool.name):
        blocks += [heading("Lint"), styled("\n".join(findings), "warning")]
    if cases := monitor.cases(tool.name):
        rows = [(case.name, case.status, case.detail) for case in cases]
        blocks += [heading("Pinned cases"), toolkit.table(("Case", "Status", ""), rows)]
    if tool.annotations:
        blocks += [
            heading("Annotations"),
            toolkit.fields({key: as_text(tool.annotations[key]) for key in tool.annotations}),
        ]
    blocks += [heading("Schema"), as_json(tool.spec.input_schema)]
    if sent.extras:
        blocks += [heading("Other fields"), as_json(sent.extras)]
    if tool.output_schema is not None:
        blocks += [heading("Output schema"), as_json(tool.output_schema)]
    if tool.instructions:
        blocks += [heading("Its server's instructions"), toolkit.text(tool.instructions)]
    return blocks


def fault_page(bench: Workbench, fault: Fault) -> list[Json]:
    place = (bench.paths.short(fault.path) if fault.path else fault.name) + fault.position
    trace = [toolkit.code(fault.traceback.rstrip("\n"), "pytb")] if fault.traceback else []
    return [styled(f"{place}\n{fault.message}", "error"), *trace]
