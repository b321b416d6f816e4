"""Every use of the mcp package that its public interface does not promise. An upgrade is checked here first."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, types
from mcp.shared.inbound import find_invalid_x_mcp_header
from mcp.shared.message import SessionMessage
from mcp.types import methods

from thinkchain_tui.core.journal.records import Json

__all__ = ["SessionMessage", "fits_protocol", "header_fault", "keep_every_tool", "set_log_level", "tools_as_sent"]

_AS_SENT = "thinkchain-tui/tools"


async def keep_every_tool(message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
    """This middleware hides odd tools from the SDK, which would refuse a whole list for one of them."""
    result = await call_next(message)
    if message.method != "tools/list" or not isinstance(tools := result.get("tools"), list):
        return result
    accepted = [tool for tool in tools if fits_protocol(tool, message.context.protocol_version)]
    return result | {"tools": accepted, "_meta": {_AS_SENT: tools}}


def fits_protocol(tool: Any, protocol: str) -> bool:
    """Says whether this version of the protocol allows an item of `tools/list`."""
    page = types.ListToolsResult(tools=[]).model_dump(by_alias=True, exclude_none=True) | {"tools": [tool]}
    try:
        methods.validate_server_result("tools/list", protocol, page)
    except ValueError:
        return False
    return True


def tools_as_sent(page: Json) -> list[Any]:
    """Gives all the tools of a page that has passed `keep_every_tool`, the odd ones too."""
    return list(page["_meta"][_AS_SENT])


def header_fault(listed: Any) -> str:
    """Says why a listed tool's `x-mcp-header` is illegal. It is empty if there is none, or a legal one."""
    return (isinstance(listed, dict) and find_invalid_x_mcp_header(listed.get("inputSchema"))) or ""


async def set_log_level(client: Client, level: types.LoggingLevel) -> None:
    """Sends `logging/setLevel`. The older protocols need it, though the SDK's own method is deprecated."""
    request = types.SetLevelRequest(params=types.SetLevelRequestParams(level=level))
    await client.session.send_request(request, types.EmptyResult)
