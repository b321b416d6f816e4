"""Opening a tool or a server to read about it."""

from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.commands.servers import server_blocks
from thinkchain_tui.core.display.blocks import heading, styled
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.ui import details
from thinkchain_tui.ui.actions import Handler, dispatch, shared
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.reader import Page, Reader


async def tools(screen: MainScreen, name: str) -> None:
    subject = screen.browser.subject if screen.grid.focused_pane == "tools" and not name else None
    if subject and subject.fault:
        await _read(
            screen, subject.name, {"": partial(details.fault_page, screen.bench, subject.fault)}, {"edit": "edit"}
        )
    elif subject and subject.kind in ("server", "trust"):
        await dispatch(screen, "servers" if subject.kind == "server" else "trust")
    elif subject and subject.kind == "loading":
        screen.status.flash(f"{subject.name} is still installing its packages.")
    elif name := name or (subject.name if subject else ""):
        page = partial(details.tool_page, screen.bench, screen.monitor, screen.bench.toolset.require(name))
        await _read(
            screen, name, {"": page}, {"edit": "edit", "run": "run", "switch": "on/off", "break": "break"}, name
        )
    else:
        await shared(screen, "tools")


def server_in_focus(screen: MainScreen) -> str:
    subject = screen.browser.subject if screen.grid.focused_pane == "tools" else None
    if subject and subject.kind == "server":
        return subject.name
    tool = screen.bench.toolset.by_name.get(subject.name) if subject else None
    return tool.source.removeprefix("mcp:") if tool and tool.source.startswith("mcp:") else ""


async def servers(screen: MainScreen, name: str) -> None:
    def page() -> list[Json]:
        log = "\n".join(reversed(screen.bench.shared.servers.log(name).splitlines()))
        shown = toolkit.code(log) if log else styled("Nothing has been logged.", "muted")
        return [*server_blocks(screen.bench, name), heading("Log, newest first"), shown]

    if not (name := name or server_in_focus(screen)):
        return await shared(screen, "servers")
    screen.bench.shared.servers.state(name)  # an unknown name is refused before the dialog opens
    return await _read(screen, name, {"": page}, {"switch": "on/off", "reconnect": "reconnect"}, name)


async def _read(screen: MainScreen, title: str, pages: dict[str, Page], offered: dict[str, str], on: str = "") -> None:
    if action := await Reader(title, pages, offered).ask(screen.app):
        await dispatch(screen, action, on)


HANDLERS: dict[str, Handler] = {"tools": tools, "servers": servers}
