"""Commands for MCP servers: their state and their resources."""

from thinkchain_tui import toolkit
from thinkchain_tui.commands.answers import Handler
from thinkchain_tui.core.display.blocks import hint, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.results import admit_aside
from thinkchain_tui.toolbox.mcp.client.resources import list_resources
from thinkchain_tui.toolbox.mcp.contents import resource_block
from thinkchain_tui.workbench.workbench import Workbench

LOG_LINES_SHOWN = 200


async def servers(bench: Workbench, argument: str) -> list[Json]:
    if not (name := argument.strip()):
        rows = [
            (each.name, each.source, each.status, each.detail or each.description)
            for each in bench.shared.servers.states
        ]
        faults = warning_blocks(*map(str, bench.shared.servers.faults))
        return [toolkit.table(("Server", "From", "Status", "Detail"), rows), *faults]
    about = server_blocks(bench, name, title=name)
    lines = bench.shared.servers.log(name).splitlines()
    cut = [f"[Cut: only the last {LOG_LINES_SHOWN} lines are shown.]"] * (len(lines) > LOG_LINES_SHOWN)
    log = [toolkit.code("\n".join([*cut, *lines[-LOG_LINES_SHOWN:]]))] if lines else []
    return [*about, *log]


def server_blocks(bench: Workbench, name: str, title: str = "") -> list[Json]:
    """Its state, and the faults of its tools."""
    state = bench.shared.servers.state(name)
    facts = {
        "Status": ": ".join(filter(None, (state.status, state.detail))),
        "About": state.description,
        "Target": state.target,
        "File": bench.paths.short(state.path),
    }
    faults = warning_blocks(*(str(fault) for fault in bench.shared.servers.faults if fault.source == f"mcp:{name}"))
    return [toolkit.fields({label: value for label, value in facts.items() if value}, title), *faults]


async def reconnect(bench: Workbench, argument: str) -> list[Json]:
    failed = [state.name for state in bench.shared.servers.states if state.status == "failed"]
    if not (names := [argument.strip()] if argument.strip() else failed):
        raise UserError("No server has failed. To restart one anyway, name it: /reconnect SERVER")
    for name in names:
        bench.shared.servers.reconnect(name)
    return [toolkit.text(f"Reconnecting to {', '.join(names)}.")]


async def resources(bench: Workbench, argument: str) -> list[Json]:
    argument = argument.strip()
    named = [state.name for state in bench.shared.servers.states if f"{argument} ".startswith(f"{state.name} ")]
    server = max(named, key=len, default="")  # a server's name may hold spaces
    if argument:
        bench.shared.servers.connected(server or argument.split()[0])
    if uri := argument.removeprefix(server).strip():
        async with bench.shared.servers.connected(server).asking() as session:
            blocks, whole = await admit_aside([resource_block(each) for each in await session.read(uri)])
        name = f"{server}:{uri}"
        bench.attached.append({"name": name, "blocks": list(blocks)})
        return [toolkit.text(f"{name} goes with your next prompt." + " It was too long, and was cut." * bool(whole))]
    found = [each for each in await list_resources(bench.shared.servers, bench.emit) if server in ("", each.server)]
    if not found:
        return [toolkit.text(f"{server} lists no resources." if server else "No connected server lists a resource.")]
    rows = [(each.server, each.uri, one_line(each.description or each.name)) for each in found]
    return [toolkit.table(("Server", "URI", "About"), rows), hint("/resources SERVER URI attaches one.")]


HANDLERS: dict[str, Handler] = {
    "servers": servers,
    "reconnect": reconnect,
    "resources": resources,
}
