"""Acting on a tool: the one that was named, else the one under the cursor, else one picked from a list."""

from thinkchain_tui.commands.answers import first_word
from thinkchain_tui.commands.editor import tool_file
from thinkchain_tui.commands.handlers import perform
from thinkchain_tui.core.transcript.steps import Call
from thinkchain_tui.core.values import parse_arguments
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.resources import list_resources
from thinkchain_tui.ui.actions import Handler, shared
from thinkchain_tui.ui.actions.inspection import server_in_focus
from thinkchain_tui.ui.editor import edit
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.questions import TextDialog
from thinkchain_tui.ui.screens.run_tool import RunToolDialog
from thinkchain_tui.ui.widgets.choices import Choice


async def _subject(screen: MainScreen, name: str, title: str) -> str:
    if not name and screen.grid.focused_pane == "tools" and screen.browser.subject:
        return screen.browser.subject.name
    if not name and screen.selected_call:
        return screen.selected_call.name
    tools = screen.bench.toolset.by_name.values()
    choices = [Choice(tool.name, tool.name, tool.spec.description, tool.source) for tool in tools]
    return name or str(await Picker(title, choices).ask(screen.app) or "")


async def edit_tool(screen: MainScreen, name: str) -> None:
    subject = screen.browser.subject if screen.grid.focused_pane == "tools" and not name else None
    if subject and subject.fault and subject.fault.path and subject.fault.path.suffix != ".py":
        await edit(screen.app, subject.fault.path, subject.fault.line)
    elif name := await _subject(screen, name, "Edit which tool?"):
        await edit(screen.app, *tool_file(screen.bench, name))


async def run(screen: MainScreen, argument: str) -> None:
    name, text = first_word(argument)
    step = None if argument else screen.selected_step
    call = None if argument else screen.selected_call or (step.calls[0] if step and step.calls else None)
    if call:
        await rerun(screen, call)
    elif name := await _subject(screen, name, "Run which tool?"):
        await RunToolDialog(screen.bench, name, parse_arguments(text) if text else None, now=bool(text)).ask(screen.app)


async def rerun(screen: MainScreen, call: Call) -> None:
    edited = call.result.arguments if call.result else None  # at a breakpoint
    arguments = call.arguments if edited is None else edited
    await RunToolDialog(screen.bench, call.name, arguments, call.result).ask(screen.app)


async def new_tool(screen: MainScreen, name: str) -> None:
    about = "A name for it. A working example is written to tools/NAME.py, and opens in your editor."
    if name := name or (await TextDialog("New tool", about).ask(screen.app) or "").strip():
        path = await screen.bench.shared.author.start(name)
        screen.status.flash(f"Wrote {screen.bench.paths.short(path)}")
        await edit(screen.app, path)


def _brief(action: str, title: str) -> Handler:
    """The browser shows the effect of these, so what they say goes to the status line and not to the transcript."""

    async def handler(screen: MainScreen, name: str) -> None:
        if action == "switch" and not name and screen.grid.focused_pane not in (None, "tools"):
            return  # Space is too easily pressed in another pane
        if name := await _subject(screen, name, title):
            said = await perform(screen.bench, action, name)
            screen.status.flash(" ".join(str(block.get("text", "")) for block in said))

    return handler


async def reconnect(screen: MainScreen, name: str) -> None:
    await shared(screen, "reconnect", name or server_in_focus(screen))


async def resources(screen: MainScreen, argument: str) -> None:
    if not argument:
        if not (found := await list_resources(screen.bench.shared.servers, screen.bench.emit)):
            raise UserError("No connected MCP server offers a resource.")
        choices = [
            Choice(f"{each.server} {each.uri}", each.name, each.description or each.uri, each.server) for each in found
        ]
        argument = str(await Picker("Attach a resource", choices).ask(screen.app) or "")
    if argument:
        await perform(screen.bench, "resources", argument)


HANDLERS: dict[str, Handler] = {
    "edit": edit_tool,
    "run": run,
    "new-tool": new_tool,
    "switch": _brief("switch", "Switch which tool?"),
    "break": _brief("break", "Pause which tool?"),
    "reconnect": reconnect,
    "resources": resources,
}
