"""Every use of the mcp package that its public interface does not promise. An upgrade is checked here first."""

import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, types
from mcp.shared.message import SessionMessage
from mcp.types import methods

from thinkchain_tui.core.journal.records import Json

__all__ = ["SessionMessage", "keep_every_tool", "set_log_level", "tools_as_sent"]

_AS_SENT = "thinkchain-tui/tools"


async def keep_every_tool(message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
    """This middleware hides odd tools from the SDK, which would refuse a whole list for one of them."""
    result = await call_next(message)
    if message.method != "tools/list" or not isinstance(tools := result.get("tools"), list):
        return result
    accepted = []
    for tool in tools:
        with contextlib.suppress(ValueError):
            methods.validate_server_result(message.method, message.context.protocol_version, result | {"tools": [tool]})
            accepted.append(tool)
    return result | {"tools": accepted, "_meta": {_AS_SENT: tools}}


def tools_as_sent(page: Json) -> list[Any]:
    """Gives all the tools of a page that has passed `keep_every_tool`, the odd ones too."""
    return list(page["_meta"][_AS_SENT])


async def set_log_level(client: Client, level: types.LoggingLevel) -> None:
    """Sends `logging/setLevel`. The older protocols need it, though the SDK's own method is deprecated."""
    request = types.SetLevelRequest(params=types.SetLevelRequestParams(level=level))
    await client.session.send_request(request, types.EmptyResult)
