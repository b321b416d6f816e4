"""Pydantic AI's Tool and FunctionToolset, and an Agent's function tools."""

import base64
import contextlib
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.shapes.base import Json, Library, LoadedTool, base64_block, has

NEEDS_CONTEXT = "It takes a RunContext, which only an agent's run can give."


def _tools_in(value: Any, instructions: str = "") -> Iterator[LoadedTool]:
    if has(value, "tool_def", "function_schema"):
        hints = getattr(value, "annotations", None)
        traits = {"instructions": instructions, "read_only": getattr(hints, "read_only", None) is True}
        call = None if value.takes_ctx else partial(_call, value)
        yield LoadedTool(value.name, partial(_definition, value), call, value.function, traits, NEEDS_CONTEXT)
    elif has(value, "tools", "add_function"):
        instructions = _instructions(value)
        for tool in value.tools.values():
            yield from _tools_in(tool, instructions)
    elif has(value, "toolsets"):
        for toolset in value.toolsets:
            yield from _tools_in(toolset)


def _instructions(toolset: Any) -> str:
    with contextlib.suppress(AttributeError):  # they need a RunContext, or this version has none
        return "\n\n".join(part.content for part in main_thread.result(toolset.get_instructions(None)) or ())
    return ""


def _definition(tool: Any) -> Json:
    given = tool.tool_def
    flags = {name: True for name in ("strict", "defer_loading") if getattr(given, name, None)}
    return {"name": given.name, "description": given.description, "input_schema": given.parameters_json_schema, **flags}


def _call(tool: Any, arguments: Json) -> Message:
    library, schema = import_module("pydantic_ai"), tool.function_schema
    try:
        result = main_thread.result(schema.call(schema.validator.validate_python(arguments), None))
    except library.ModelRetry as error:
        raise ToolError(error.message) from error
    if isinstance(result, library.ToolReturn):
        more = result.content or []
        items = [result.return_value, *([more] if isinstance(more, str) else more)]
    else:
        has_files = isinstance(result, list) and any(isinstance(each, library.BinaryContent) for each in result)
        items = result if has_files else [result]
    return {"content": [_block(item) for item in items]}


def _block(item: Any) -> Json:
    if isinstance(item, import_module("pydantic_ai").BinaryContent):
        return base64_block(base64.b64encode(item.data).decode())
    text = item if isinstance(item, str) else import_module("pydantic_core").to_json(item, fallback=str).decode()
    return {"type": "text", "text": text}


def _warm_up() -> None:
    def sample(text: str) -> str:
        """A tool."""
        return text

    import_module("pydantic_ai").Tool(sample)


LIBRARY = Library(_tools_in, _warm_up)
