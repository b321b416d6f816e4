"""The Claude Agent SDK's `@tool`. It is put on a server by `create_sdk_mcp_server`, as an agent would have it."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.project import Project
from thinkchain_tui.worker.shapes.base import Json, Library, LoadedTool, has
from thinkchain_tui.worker.shapes.mcp_servers import as_json, connect


def server_in(value: Any) -> Any:
    """The server, if the value is what `create_sdk_mcp_server` returns."""
    return value.get("instance") if type(value) is dict and value.get("type") == "sdk" else None


def _tools_in(value: Any, project: Project) -> Iterator[LoadedTool]:
    if has(value, "handler", "input_schema"):
        yield LoadedTool(value.name, partial(_definition, value), partial(_call, value), value.handler)


def _definition(tool: Any) -> Json:
    (definition,) = _ask_server(tool, lambda client: client.list_tools())["tools"]
    return dict(definition)


def _call(tool: Any, arguments: Json) -> Message:
    errors = []

    async def handler(given: Json) -> Any:
        try:
            return await tool.handler(given)
        except Exception as error:
            errors.append(error)
            raise

    watched = dataclasses.replace(tool, handler=handler)
    result = _ask_server(watched, lambda client: client.call_tool(tool.name, arguments))
    return {"mcp": result, "cause": errors[0] if errors else None}


def _ask_server(tool: Any, request: Callable[[Any], Any]) -> Json:
    made = import_module("claude_agent_sdk").create_sdk_mcp_server("tool", tools=[tool])

    async def ask() -> Any:
        async with connect(server_in(made)) as client:
            return await request(client)

    return as_json(main_thread.result(ask()))


LIBRARY = Library(_tools_in)
