"""The resources that MCP servers offer."""

import asyncio
from dataclasses import dataclass

from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.servers import Servers


@dataclass(frozen=True, slots=True)
class Resource:
    server: str
    uri: str
    name: str
    description: str


async def list_resources(servers: Servers, emit: Emit) -> list[Resource]:
    """Of every connected server. One that cannot list its own is left out, with an alert."""

    async def listed(name: str) -> list[Resource]:
        try:
            async with servers.connected(name).asking() as session:
                found = await session.resources()
        except UserError as error:
            emit(Alert("warning", f"The resources of {name} could not be listed: {error}"))
            return []
        return [Resource(name, each["uri"], each["name"], each.get("description", "")) for each in found]

    names = [state.name for state in servers.states if state.status == "connected"]
    return [resource for found in await asyncio.gather(*map(listed, names)) for resource in found]
