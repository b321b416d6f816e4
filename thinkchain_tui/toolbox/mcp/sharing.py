"""Refuses, before anything is spent, tools whose calls would happen outside the sandbox."""

from collections.abc import Iterable

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.mcp.client.servers import Servers
from thinkchain_tui.toolbox.tool import Tool


def shared_servers(tools: Iterable[Tool], access: Access, servers: Servers) -> list[str]:
    """The servers that all runs would share. `tools` are those that can really run. Raises UserError."""
    shared = []
    for tool in tools:
        name = tool.source.removeprefix("mcp:")
        if name == tool.source or not (name in access.shared_servers or servers.is_shared(name)):
            continue
        if name not in access.shared_servers and not (tool.read_only or tool.annotations.get("readOnlyHint") is True):
            raise UserError(
                f"{tool.name} is not read-only, and its MCP server {name} is on the web, where no sandbox can hold it. "
                f'Mock the tool or leave it out, or add shared_servers = ["{name}"] so that runs may change it.'
            )
        shared.append(name)
    return list(dict.fromkeys(shared))
