"""The resources that MCP servers offer."""

import asyncio
from dataclasses import dataclass

from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.servers import Servers
from thinkchain_tui.toolbox.user_prompts import UserPrompts


@dataclass(frozen=True, slots=True)
class Resource:
    """A resource, or a template for many."""

    server: str
    uri: str
    name: str
    description: str


async def list_resources(servers: Servers, emit: Emit) -> list[Resource]:
    """Lists those of every connected server. One that cannot list its own is left out, with an alert."""

    async def listed(name: str) -> list[Resource]:
        try:
            found = await servers.connected(name).ask(lambda session: session.resources())
        except UserError as error:
            emit(Alert("warning", f"The resources of {name} could not be listed: {error}"))
            return []
        return [
            Resource(name, each.get("uri") or each["uriTemplate"], each["name"], each.get("description", ""))
            for each in found
        ]

    names = [state.name for state in servers.states if state.status == "connected"]
    return [resource for found in await asyncio.gather(*map(listed, names)) for resource in found]


async def filled_in(uri: str, user_prompts: UserPrompts) -> str | None:
    """Asks for the variables of a template. A plain URI stays as it is, and None means that the user declined."""
    from mcp import InvalidUriTemplate, UriTemplate

    if not UriTemplate.is_template(uri):
        return uri
    try:
        template = UriTemplate.parse(uri)
    except InvalidUriTemplate as error:
        raise UserError(f"{uri} is not a valid URI template: {error}.") from None
    names = template.variable_names
    required = [name for name in names if name not in template.query_variable_names]
    schema: Json = {"type": "object", "properties": {name: {"type": "string"} for name in names}, "required": required}
    values = await user_prompts.fill_in("Resource template", uri, schema)
    return None if values is None else template.expand({name: str(value) for name, value in values.items()})
