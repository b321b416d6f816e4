"""The Claude Agent SDK's `@tool`. What `create_sdk_mcp_server` gives holds a server of the mcp package."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.shapes.base import Json, Library, LoadedTool, has
from thinkchain_tui.worker.shapes.mcp_servers import Session, connect


def server_in(value: Any) -> Any:
    """The server, if the value is what `create_sdk_mcp_server` returns."""
    return value.get("instance") if type(value) is dict and value.get("type") == "sdk" else None


def _tools_in(value: Any) -> Iterator[LoadedTool]:
    if has(value, "handler", "input_schema"):
        yield LoadedTool(value.name, partial(_definition, value), partial(_call, value), value.handler)


def _definition(tool: Any) -> Json:
    """The schema may be a shorthand such as `{"id": int}`, so a server is asked what it makes of it."""
    made = import_module("claude_agent_sdk").create_sdk_mcp_server("definition", tools=[tool])
    session = Session(partial(connect, server_in(made)))
    (definition,) = session.definitions()
    session.close()
    return definition


def _call(tool: Any, arguments: Json) -> Message:
    match result := main_thread.result(tool.handler(arguments)):
        case {"content": [*items]} if all(isinstance(item, dict) and "type" in item for item in items):
            return {"mcp": {"content": items, "isError": bool(result.get("is_error"))}}
    raise ToolError(f'{tool.name} must return {{"content": [{{"type": "text", "text": ...}}]}}, not {result!r:.200}')


LIBRARY = Library(_tools_in)
