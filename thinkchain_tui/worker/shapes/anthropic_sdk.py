"""The anthropic package's `@beta_tool` and `@beta_async_tool`."""

import inspect
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import content_of
from thinkchain_tui.worker.project import Project
from thinkchain_tui.worker.shapes.base import Json, Library, LoadedTool, has, sample


def _tools_in(value: Any, project: Project) -> Iterator[LoadedTool]:
    if has(value, "to_dict", "call"):
        yield LoadedTool(value.name, value.to_dict, partial(_call, value), getattr(value, "func", type(value)))


def _call(tool: Any, arguments: Json) -> Message:
    try:
        result = main_thread.result(tool.call(arguments))
    except getattr(import_module("anthropic.lib.tools"), "ToolError", ()) as error:
        return {"content": _content(error.content), "is_error": True}
    return {"content": _content(result)}


def _content(result: Any) -> list[Json]:
    """The library takes any iterable of blocks."""
    return content_of(list(result) if isinstance(result, Iterator | tuple) else result)


def _decorate(function: Any) -> Any:
    library = import_module("anthropic")
    return (library.beta_async_tool if inspect.iscoroutinefunction(function) else library.beta_tool)(function)


LIBRARY = Library(_tools_in, lambda: _decorate(sample).call({"text": ""}), decorate=_decorate)
