"""Commands that list, load, make, run and switch tools."""

import json

from thinkchain_tui import toolkit
from thinkchain_tui.commands.answers import Handler, first_word, misuse
from thinkchain_tui.commands.status import tool_counts
from thinkchain_tui.config.settings import parse
from thinkchain_tui.core.display.blocks import heading, hint, unsent_blocks, warning_blocks
from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.figures import duration
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.values import parse_arguments
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.workbench.workbench import Workbench


async def tools(bench: Workbench, argument: str) -> list[Json]:
    await bench.tools.current()
    if argument:
        return _description(bench, bench.toolset.require(argument))
    rows = [
        (tool.name, _state(bench, tool), tool.source, one_line(tool.spec.description, 70))
        for tool in bench.toolset.by_name.values()
    ]
    table = toolkit.table(("Name", "State", "Source", "Description"), rows)
    return [heading(f"Tools: {tool_counts(bench)}"), table, *_troubles(bench), hint("/tools NAME describes one.")]


async def refresh(bench: Workbench, argument: str) -> list[Json]:
    await bench.shared.refresh()
    return [toolkit.text(f"Reloaded the tools: {tool_counts(bench)}."), *_troubles(bench)]


async def new_tool(bench: Workbench, argument: str) -> list[Json]:
    path, name = await bench.shared.author.start(argument), argument.removesuffix(".py")
    advice = f'/edit {name} opens it, and /run {name} {{"text": "one two"}} tries it.'
    return [toolkit.text(f"Created {bench.paths.short(path)}."), hint(advice)]


async def run(bench: Workbench, argument: str) -> list[Json]:
    name, text = first_word(argument)
    if not name:
        raise misuse("run")
    await bench.tools.current()
    bench.toolset.require(name)
    return result_blocks(await bench.call(name, parse_arguments(text or "{}")))


async def switch(bench: Workbench, argument: str) -> list[Json]:
    name, wanted = first_word(argument)
    if not name:
        raise misuse("switch")
    await bench.tools.current()
    servers = {state.name: state.status != "off" for state in bench.shared.servers.states}
    if argument in servers:  # its name may hold spaces
        name, wanted = argument, ""
    if name in servers and name not in bench.toolset.by_name:
        table, is_on = "servers", servers[name]
    else:
        table, is_on = "tools", bench.toolset.is_on(bench.toolset.require(name))
    on = parse(table, wanted) if wanted else not is_on
    bench.shared.configure(table, on, entry=name)
    return [toolkit.text(f"{name} is {'on' if on else 'off'}.")]


def result_blocks(result: Result) -> list[Json]:
    blocks = [heading(f"{result.name}: {result.status} in {duration(result.seconds)}")]
    blocks += [toolkit.text(result.full_text or text_of(result.content)), *result.display]
    return blocks + unsent_blocks(result)


def _state(bench: Workbench, tool: Tool) -> str:
    marks = {"stale": tool.stale, "breakpoint": tool.name in bench.breakpoints}
    return ", ".join(["on" if bench.toolset.is_on(tool) else "off", *(word for word in marks if marks[word])])


def _description(bench: Workbench, tool: Tool) -> list[Json]:
    facts = {
        "state": _state(bench, tool),
        "source": tool.source,
        "category": tool.category,
        "file": tool.path and bench.paths.short(tool.path),
        "changes things": "no" if tool.read_only else "it may",
        "calls": str(bench.conversation.transcript.call_counts[tool.name]),
        "guidance": bench.toolset.guidance(tool),
    }
    return [
        heading(tool.name),
        toolkit.text(tool.spec.description),
        *warning_blocks(f"This is its last good version. {tool.stale}" if tool.stale else ""),
        toolkit.fields({label: value for label, value in facts.items() if value}),
        toolkit.code(json.dumps(tool.spec.input_schema, indent=2, ensure_ascii=False), "json"),
    ]


def _troubles(bench: Workbench) -> list[Json]:
    faults = [*bench.toolset.faults, *(tool.stale for tool in bench.toolset.by_name.values() if tool.stale)]
    skipped = bench.shared.folders.claims and not bench.shared.consents.trusted
    return warning_blocks(
        *dict.fromkeys(map(str, faults)), "This folder's own tools wait for /trust." if skipped else ""
    )


HANDLERS: dict[str, Handler] = {"tools": tools, "refresh": refresh, "new-tool": new_tool, "run": run, "switch": switch}
