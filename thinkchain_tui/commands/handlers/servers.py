"""Commands for MCP servers: their state, their messages and their resources."""

from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.commands.dispatch import perform
from thinkchain_tui.commands.front_end import Choice, FrontEnd, Page
from thinkchain_tui.commands.wire_page import WirePage
from thinkchain_tui.config.secrets import masked_text
from thinkchain_tui.core.display.blocks import heading, hint, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.results import admit_aside
from thinkchain_tui.toolbox.mcp.client.definitions import Listing
from thinkchain_tui.toolbox.mcp.client.resources import filled_in, list_resources
from thinkchain_tui.toolbox.mcp.client.source_files import SourceFiles
from thinkchain_tui.toolbox.mcp.contents import resource_block
from thinkchain_tui.workbench.workbench import Workbench

LOG_LINES_SHOWN = 200


async def servers(front: FrontEnd, name: str) -> list[Json]:
    bench = front.bench
    if name := name or _selected_server(front):
        await _read(front, name, "Server")
        return []
    rows = [
        (each.name, each.source, each.status, each.detail or each.description) for each in bench.shared.servers.states
    ]
    faults = warning_blocks(*map(str, bench.shared.servers.faults))
    return [toolkit.table(("Server", "From", "Status", "Detail"), rows), *faults]


async def wire(front: FrontEnd, name: str) -> None:
    running = list(front.bench.shared.servers.connections)
    if not (name := name or _selected_server(front) or (running[0] if len(running) == 1 else "")):
        raise UserError(f"Name a server: /wire SERVER. Those that are on: {', '.join(running) or 'none'}.")
    await _read(front, name, "Wire")


async def _read(front: FrontEnd, name: str, first: str) -> None:
    """Shows one of a server's pages. On a screen the other is a key away."""
    bench = front.bench
    bench.shared.servers.state(name)  # an unknown name is refused before the page opens
    both: dict[str, Page] = {
        "Server": partial(_page, bench, name, whole=front.has_screen),
        "Wire": WirePage(bench, name),
    }
    pages = {first: both[first]} | (both if front.has_screen else {})
    if action := await front.read(name, pages, {"switch": "on/off", "reconnect": "reconnect"}):
        await perform(front, action, name)


def _selected_server(front: FrontEnd) -> str:
    if not (row := front.selection.row) or row.kind == "server":
        return row.name if row else ""
    tool = front.bench.toolset.by_name.get(row.name)
    return tool.source.removeprefix("mcp:") if tool and tool.source.startswith("mcp:") else ""


def _page(bench: Workbench, name: str, *, whole: bool) -> list[Json]:
    lines = bench.shared.servers.log(name).splitlines()
    if len(lines) > LOG_LINES_SHOWN and not whole:
        lines = [f"[Cut: only the last {LOG_LINES_SHOWN} lines are shown.]", *lines[-LOG_LINES_SHOWN:]]
    log = toolkit.code("\n".join(lines)) if lines else hint("Nothing has been logged.")
    return [*_state_blocks(bench, name), heading("Log, newest last"), log]


def _state_blocks(bench: Workbench, name: str) -> list[Json]:
    """Shows a server's state, the faults of its tools, and its instructions."""
    servers = bench.shared.servers
    state, entry, connection = servers.state(name), servers.entry(name), servers.connections.get(name)
    listing = connection.listing if connection else Listing()
    facts = {
        "Status": ": ".join(filter(None, (state.status, state.detail))),
        "About": state.description,
        "Target": entry.target,
        "Build": masked_text(entry.build),
        "Server": listing.identity,
        "Restarts on a save of": _watched(connection.sources) if connection and connection.sources else "",
        "File": bench.paths.short(state.path),
    }
    faults = [str(fault) for fault in servers.faults if fault.source == f"mcp:{name}"]
    blocks = [toolkit.fields({label: value for label, value in facts.items() if value})]
    blocks += warning_blocks(*faults, entry.fault if state.status == "off" else "")
    return blocks + ([heading("Instructions"), toolkit.text(listing.instructions)] if listing.instructions else [])


def _watched(sources: SourceFiles) -> str:
    return "nothing. Name its files under watch" if sources.found_nothing else sources.description


async def reconnect(front: FrontEnd, argument: str) -> list[Json]:
    failed = [state.name for state in front.bench.shared.servers.states if state.status == "failed"]
    if not (names := [name] if (name := argument or _selected_server(front)) else failed):
        raise UserError("No server has failed. To restart one anyway, name it: /reconnect SERVER")
    for name in names:
        front.bench.shared.servers.reconnect(name)
    return [toolkit.text(f"Reconnecting to {', '.join(names)}.")]


async def resources(front: FrontEnd, argument: str) -> None:
    servers = front.bench.shared.servers
    named = [state.name for state in servers.states if f"{argument} ".startswith(f"{state.name} ")]
    server = max(named, key=len, default="")  # a server's name may hold spaces
    if argument:
        servers.connected(server or argument.split()[0])
    if uri := argument.removeprefix(server).strip():
        return await _attach(front, server, uri)
    if not (found := [each for each in await list_resources(servers, front.bench.emit) if server in ("", each.server)]):
        raise UserError(f"{server} lists no resources." if server else "No connected server lists a resource.")
    choices = [Choice((each.server, each.uri), each.name, each.description or each.uri, each.server) for each in found]
    rows = [(each.server, each.uri, one_line(each.description or each.name)) for each in found]
    listing = [toolkit.table(("Server", "URI", "About"), rows), hint("/resources SERVER URI attaches one.")]
    picked = await front.pick("Attach a resource", choices, listing)
    return await _attach(front, *picked) if isinstance(picked, tuple) else None


async def _attach(front: FrontEnd, server: str, named: str) -> None:
    connection = front.bench.shared.servers.connected(server)
    if (uri := await filled_in(named, front.bench.shared.user_prompts)) is None:
        return
    contents = await connection.ask(lambda session: session.read(uri))
    blocks, whole = await admit_aside([resource_block(each) for each in contents])
    front.bench.attached.append({"name": f"{server}:{uri}", "blocks": list(blocks)})
    front.tell(f"{server}:{uri} goes with your next prompt." + (" It was too long, and was cut." if whole else ""))
