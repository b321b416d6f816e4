"""Any class or object with `name`, `description`, `input_schema` and `execute`."""

import inspect
from functools import partial
from typing import Any

from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.shapes.base import Json, LoadedTool, has
from thinkchain_tui.worker.shapes.plain import answer_from, call_with

FIELDS = ("name", "description", "input_schema")


def is_lookalike(value: Any) -> bool:
    return has(value, *FIELDS, "execute")


def required_arguments(kind: type) -> list[str]:
    """What it takes to make an instance."""
    parameters = inspect.signature(kind).parameters.values()
    named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return [each.name for each in named if each.default is each.empty]


def from_lookalike(tool: Any) -> LoadedTool:
    if not isinstance(name := _field(tool, "name"), str):
        raise ToolError(f"the name of class {type(tool).__name__} must be text")
    code = tool.execute if "execute" in getattr(tool, "__dict__", ()) else type(tool)
    return LoadedTool(name, lambda: {each: _field(tool, each) for each in FIELDS}, partial(_call, tool), code)


def _field(tool: Any, name: str) -> Any:
    value = getattr(tool, name)
    return value() if inspect.ismethod(value) else value


def _call(tool: Any, arguments: Json) -> Message:
    return answer_from(call_with(tool.execute, arguments))
