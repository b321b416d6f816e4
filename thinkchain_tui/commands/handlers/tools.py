"""Commands that list, load, make, edit, run, switch and pause tools."""

from collections.abc import Iterable
from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.commands import details
from thinkchain_tui.commands.arguments import first_word, misuse
from thinkchain_tui.commands.dispatch import perform
from thinkchain_tui.commands.editor import tool_file
from thinkchain_tui.commands.front_end import Choice, FrontEnd, Page
from thinkchain_tui.commands.handlers.status import tool_counts
from thinkchain_tui.config.settings import parse
from thinkchain_tui.core.display.blocks import heading, hint, warning_blocks
from thinkchain_tui.core.events import BreakpointsChanged, ToolsChanged
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Call
from thinkchain_tui.core.values import parse_arguments
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.tool import PROJECT, Tool
from thinkchain_tui.workbench.workbench import Workbench

ON_A_TOOL = {"edit": "edit", "run": "run", "switch": "on/off", "break": "break", "improve": "improve"}
ON_A_FAULT = {"edit": "edit"}


async def tools(front: FrontEnd, name: str) -> None:
    bench, row = front.bench, None if name else front.selection.row
    if not row:
        await bench.tools.current()
    if row and row.kind in ("server", "trust"):
        await perform(front, "servers" if row.kind == "server" else "trust")
    elif row and row.kind == "loading":
        front.tell(f"{row.name} is still installing its packages.")
    elif row and row.fault:
        await read_about(front, row.name, partial(details.fault_page, bench, row.fault), ON_A_FAULT, "")
    elif name := row.name if row else name:
        page = partial(details.tool_page, bench, front.monitor, bench.toolset.require(name))
        await read_about(front, name, page, ON_A_TOOL, name)
    else:
        front.show(_listing(bench))


def _listing(bench: Workbench) -> list[Json]:
    rows = [
        (tool.name, _state(bench, tool), tool.source, one_line(tool.spec.description, 70))
        for tool in bench.toolset.by_name.values()
    ]
    table = toolkit.table(("Name", "State", "Source", "Description"), rows)
    return [heading(f"Tools: {tool_counts(bench)}"), table, *_troubles(bench), hint("/tools NAME describes one.")]


async def read_about(front: FrontEnd, title: str, page: Page, offered: dict[str, str], argument: str) -> None:
    """Show a page, and then do whichever of the offered actions the user chose there."""
    if action := await front.read(title, {"": page}, offered):
        await perform(front, action, argument)


async def refresh(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    await bench.shared.refresh()
    return [toolkit.text(f"Reloaded the tools: {tool_counts(bench)}."), *_troubles(bench)]


async def new_tool(front: FrontEnd, argument: str) -> None:
    path, name = await front.bench.shared.toolbox.author.start(argument), argument.removesuffix(".py")
    front.tell(f"Created {front.bench.paths.short(path)}.")
    if front.has_screen:
        await front.edit(path)
    else:
        front.show([hint(f'/edit {name} opens it, and /run {name} {{"text": "one two"}} tries it.')])


async def edit_tool(front: FrontEnd, name: str) -> None:
    fault = row.fault if not name and (row := front.selection.row) else None
    if fault and fault.path and fault.path.suffix != ".py":
        await front.edit(fault.path, fault.line)
    elif name := await _chosen_tool(front, name, "Edit which tool?", [hint(str(misuse("edit")))]):
        tool = front.bench.toolset.by_name.get(name)
        if tool and front.bench.is_rewordable(tool):
            await _reword(front, tool)
        else:
            await front.edit(*tool_file(front.bench, name))


async def _reword(front: FrontEnd, tool: Tool) -> None:
    if changed := await front.ask_descriptions(tool.spec):
        front.bench.descriptions.update(changed)
        front.bench.emit(ToolsChanged())
        front.tell(f"{tool.name} is reworded. Retry a step, or sample it, to see what that changes.")


async def run(front: FrontEnd, argument: str) -> None:
    (name, text), step = first_word(argument), front.selection.step
    if not argument and (call := front.selection.call or (step.calls[0] if step and step.calls else None)):
        await rerun(front, call)
    elif name := await _chosen_tool(front, name, "Run which tool?", [hint(str(misuse("run")))]):
        front.bench.toolset.require(name)
        await front.run_tool(name, parse_arguments(text) if text else None, None, now=bool(text))


async def rerun(front: FrontEnd, call: Call) -> None:
    if call.on_server:
        raise UserError(f"The API runs {call.name} itself, so it cannot be run by hand.")
    edited = call.result.arguments if call.result else None  # at a breakpoint
    await front.run_tool(call.name, call.arguments if edited is None else edited, call.result, now=False)


async def switch(front: FrontEnd, argument: str) -> None:
    if not argument and front.selection.pane not in (None, "tools"):
        return  # Space is too easily pressed in another pane
    if not (argument := await _chosen_tool(front, argument, "Switch which tool?", [hint(str(misuse("switch")))])):
        return
    bench, (name, wanted) = front.bench, first_word(argument)
    servers = {state.name: state.status != "off" for state in bench.shared.servers.states}
    if argument in servers:  # its name may hold spaces
        name, wanted = argument, ""
    if name in servers and name not in bench.toolset.by_name:
        table, is_on = "servers", servers[name]
    else:
        table, is_on = "tools", bench.toolset.is_on(bench.toolset.require(name))
    on = parse(table, wanted) if wanted else not is_on
    is_the_project_s = _belongs_to_project(bench, name)
    bench.shared.configure(table, on, entry=name, scope="project" if is_the_project_s else "user")
    place = f", in {bench.shared.preferences.project.file.path.name}" if is_the_project_s else ""
    front.tell(f"{name} is {'on' if on else 'off'}{place}.")


def _belongs_to_project(bench: Workbench, name: str) -> bool:
    """Whether the tool or server does. Another project may have something else of the same name."""
    servers = {state.name for state in bench.shared.servers.states if state.source == PROJECT}
    if tool := bench.toolset.by_name.get(name):
        return tool.source in (PROJECT, *(f"mcp:{server}" for server in servers))
    return name in servers


async def toggle_breakpoint(front: FrontEnd, name: str) -> None:
    marked = front.bench.breakpoints
    listing = [
        toolkit.text(f"Calls pause for: {', '.join(sorted(marked)) or 'no tool'}."),
        hint("/break TOOL toggles."),
    ]
    if name := await _chosen_tool(front, name, "Pause which tool?", listing):
        marked ^= {name if name in marked else front.bench.toolset.require(name).name}
        front.bench.emit(BreakpointsChanged())
        front.tell(f"The model's calls of {name} {'will' if name in marked else 'no longer'} pause.")


def tool_choices(tools: Iterable[Tool]) -> list[Choice]:
    return [Choice(tool.name, tool.name, tool.spec.description, tool.source) for tool in tools]


async def _chosen_tool(front: FrontEnd, name: str, title: str, listing: list[Json]) -> str:
    """The tool that was named, else the one under the cursor, else one picked from a list."""
    if name:
        await front.bench.tools.current()
        return name
    if selected := front.selection.row or front.selection.call:
        return selected.name
    return str(await front.pick(title, tool_choices(front.bench.toolset.by_name.values()), listing) or "")


def _state(bench: Workbench, tool: Tool) -> str:
    marks = {"stale": tool.stale, "breakpoint": tool.name in bench.breakpoints}
    return ", ".join(["on" if bench.toolset.is_on(tool) else "off", *(word for word in marks if marks[word])])


def _troubles(bench: Workbench) -> list[Json]:
    faults = [*bench.toolset.faults, *(tool.stale for tool in bench.toolset.by_name.values() if tool.stale)]
    skipped = bench.shared.toolbox.folders.claims and not bench.shared.consents.trusted
    return warning_blocks(
        *dict.fromkeys(map(str, faults)),
        *bench.shared.toolbox.folders.notes,
        "This folder's own tools wait for /trust." if skipped else "",
    )
