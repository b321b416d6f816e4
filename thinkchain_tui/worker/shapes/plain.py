"""Definitions written as dicts, alone or with a function that takes every call."""

import inspect
import types
from collections.abc import Callable
from typing import Any

from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import content_of
from thinkchain_tui.worker.shapes.base import Json, LoadedTool

Dispatcher = Callable[[str, Json], Any]
NAME_PARAMETERS = ("name", "tool_name", "tool")


def is_definition(value: Any) -> bool:
    """Whether it is an entry of the API's `tools`, or of an MCP `tools/list`."""
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        return False
    return "input_schema" in value or "inputSchema" in value or str(value.get("type"))[-8:].isdecimal()


def dispatcher_in(module: types.ModuleType) -> Dispatcher | None:
    """The module's function like `run_tool(name, arguments)`, if it has just one."""
    functions = [each for each in vars(module).values() if type(each) is types.FunctionType]
    parameters = {each: list(inspect.signature(each).parameters) for each in functions}
    found = [each for each, names in parameters.items() if len(names) == 2 and names[0] in NAME_PARAMETERS]
    found = [each for each in found if each.__module__ == module.__name__ and not each.__name__.startswith("_")]
    return found[0] if len(found) == 1 else None


def from_definition(definition: Json, dispatcher: Dispatcher | None) -> LoadedTool:
    def call(arguments: Json) -> Message:
        assert dispatcher
        result = main_thread.result(dispatcher(definition["name"], arguments))
        if isinstance(result, dict) and result.get("type") == "tool_result":
            return {"content": content_of(result.get("content", "")), "is_error": bool(result.get("is_error"))}
        return {"content": content_of(result)}

    return LoadedTool(definition["name"], lambda: definition, call if dispatcher else None)
