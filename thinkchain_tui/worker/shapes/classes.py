"""Subclasses of the toolkit's BaseTool."""

import types
from collections.abc import Coroutine, Iterator
from functools import partial

from thinkchain_tui.toolkit import BaseTool, ToolError, current_context
from thinkchain_tui.worker.channel import CallContext, Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import content_of, drawn
from thinkchain_tui.worker.shapes.base import Json, LoadedTool

Kinds = dict[str, type | tuple[type, ...]]
TRAITS: Kinds = {"read_only": bool, "on_by_default": bool, "category": str, "guidance": str, "thought_argument": str}
# A lone example or caller is let through, so that lint can say that it belongs in a list.
API_FIELDS: Kinds = {
    "strict": bool,
    "input_examples": (list, tuple, dict),
    "defer_loading": bool,
    "allowed_callers": (list, tuple, str),
}


def classes_in(module: types.ModuleType) -> Iterator[type[BaseTool]]:
    """The tool classes that the module itself defines, without those that are only bases for others."""
    own = [each for each in vars(module).values() if issubclass(type(each), type)]
    classes = [each for each in dict.fromkeys(own) if each.__module__ == module.__name__ and issubclass(each, BaseTool)]
    for each in classes:
        is_base = each.__name__.startswith("_") or any(each in other.__bases__ for other in classes)
        is_whole = bool(getattr(each, "name", None)) and each.execute is not BaseTool.execute
        if not getattr(each, "__abstractmethods__", None) and (is_whole or not is_base):
            yield each


def from_instance(tool: BaseTool) -> LoadedTool:
    kind = type(tool)
    missing = [name for name in ("name", "description", "input_schema") if not hasattr(tool, name)]
    if kind.execute is BaseTool.execute:
        missing.append("execute")
    if missing:
        raise ToolError(f"class {kind.__name__} needs {' and '.join(missing)}")
    if not isinstance(tool.name, str):
        raise ToolError(f"the name of class {kind.__name__} must be text")
    timeout = tool.timeout if isinstance(tool.timeout, int | float) and tool.timeout > 0 else None
    traits = {"timeout": timeout, **_optional(tool, TRAITS)}
    return LoadedTool(tool.name, partial(_definition, tool), partial(_call, tool), kind, traits, preview=tool.preview)


def _definition(tool: BaseTool) -> Json:
    required = {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
    return required | {name: value for name, value in _optional(tool, API_FIELDS).items() if value}


def _optional(tool: BaseTool, kinds: Kinds) -> Json:
    """An older tool may use one of these names for something else of its own, so the type must fit."""
    return {name: value for name, kind in kinds.items() if isinstance(value := getattr(tool, name, None), kind)}


def _call(tool: BaseTool, arguments: Json) -> Message:
    context = current_context.get()
    if isinstance(context, CallContext) and (pending := drawn(lambda: tool.render(arguments, None))):
        context.channel.send("display", job=context.job, display=pending)
    result = tool.execute(**arguments)
    if isinstance(result, Coroutine):
        import asyncio

        # A call that overlaps gets a loop of its own, since `self.context` blocks the one that it is used on.
        result = main_thread.result(result) if main_thread.is_current else asyncio.run(result)
    display = [] if result is None else drawn(lambda: tool.render(arguments, result))
    return {"content": content_of(result), "display": display}
