"""Definitions written as dicts, alone or with the code that takes their calls."""

import inspect
import types
from collections.abc import Mapping
from typing import Any

from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import content_of
from thinkchain_tui.worker.shapes.base import Json, LoadedTool

NAME_PARAMETERS = ("name", "tool_name", "tool", "function_name", "func_name", "fn_name")


def as_definition(value: Any) -> Json | None:
    """An entry of the API's `tools` or of an MCP `tools/list`, or one of OpenAI's functions as the former."""
    match value if type(value) is dict else None:
        case {"name": str(), "input_schema": _} | {"name": str(), "inputSchema": _}:
            return dict(value)
        case {"name": str(), "type": str(kind)} if kind[-8:].isdecimal():
            return dict(value)
        case {"type": "function", "function": {"name": str()} as function}:
            return _from_openai(function)
        case {"type": "function", "name": str()} | {"name": str(), "parameters": {"type": "object"}}:
            return _from_openai(value)
    return None


def _from_openai(function: Mapping[str, Any]) -> Json:
    schema = function.get("parameters") or {"type": "object", "properties": {}}
    entry = {"name": function["name"], "description": function.get("description", ""), "input_schema": schema}
    return entry | {name: True for name in ("strict", "defer_loading") if function.get(name)}


def dispatcher_in(module: types.ModuleType) -> Any:
    """The module's function like `run_tool(name, arguments)`, if it has just one."""
    functions = [each for each in vars(module).values() if type(each) is types.FunctionType]
    parameters = {each: list(inspect.signature(each).parameters) for each in functions}
    found = [each for each, names in parameters.items() if len(names) == 2 and names[0] in NAME_PARAMETERS]
    found = [each for each in found if each.__module__ == module.__name__ and not each.__name__.startswith("_")]
    return found[0] if len(found) == 1 else None


def from_definition(definition: Json, dispatcher: Any) -> LoadedTool:
    """`dispatcher` takes every call, or else is a module or a dict that has a function for each name."""
    name = definition["name"]
    by_name = vars(dispatcher) if isinstance(dispatcher, types.ModuleType) else dispatcher
    function = by_name.get(name) if isinstance(by_name, Mapping) else dispatcher

    def call(arguments: Json) -> Message:
        assert function
        return answer_from(dispatcher(name, arguments) if function is dispatcher else call_with(function, arguments))

    return LoadedTool(name, lambda: definition, call if callable(function) else None)


def call_with(function: Any, arguments: Json) -> Any:
    """Each argument goes by name, unless the function's one parameter is plainly meant for them all."""
    match list(inspect.signature(function).parameters.values()):
        case [only] if only.name not in arguments and only.default is only.empty and only.kind != only.VAR_KEYWORD:
            return function(arguments)
    return function(**arguments)


def answer_from(returned: Any) -> Message:
    """What a function returned, which may be awaitable: text, JSON, content blocks or a `tool_result`."""
    result = main_thread.result(returned)
    if isinstance(result, dict) and result.get("type") == "tool_result":
        return {"content": content_of(result.get("content", "")), "is_error": bool(result.get("is_error"))}
    return {"content": content_of(result)}
