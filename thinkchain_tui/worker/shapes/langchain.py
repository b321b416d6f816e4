"""LangChain's `@tool` and BaseTool."""

import os
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import content_of
from thinkchain_tui.worker.shapes.base import Json, Library, LoadedTool, base64_block, has

API_FIELDS = ("allowed_callers", "cache_control", "defer_loading", "eager_input_streaming", "input_examples", "strict")


def _tools_in(value: Any) -> Iterator[LoadedTool]:
    if has(value, "tool_call_schema", "invoke"):
        code = getattr(value, "func", None) or getattr(value, "coroutine", None) or type(value)
        traits = {"read_only": (value.metadata or {}).get("readOnlyHint") is True}
        yield LoadedTool(value.name, partial(_definition, value), partial(_call, value), code, traits)


def _definition(tool: Any) -> Json:
    function = import_module("langchain_core.utils.function_calling").convert_to_openai_tool(tool)["function"]
    extras = {key: value for key, value in (getattr(tool, "extras", None) or {}).items() if key in API_FIELDS}
    return {"name": tool.name, "description": tool.description, "input_schema": function["parameters"], **extras}


def _call(tool: Any, arguments: Json) -> Message:
    is_async = tool.coroutine if hasattr(tool, "coroutine") else "_arun" in vars(type(tool))
    call = {"type": "tool_call", "id": os.urandom(6).hex(), "name": tool.name, "args": arguments}
    message = main_thread.result((tool.ainvoke if is_async else tool.invoke)(call))
    content = getattr(message, "content", message)
    blocks = [_block(item) for item in content] if isinstance(content, list) else content
    return {"content": content_of(blocks), "is_error": getattr(message, "status", "") == "error"}


def _block(item: Any) -> Any:
    match item:
        case str():
            return {"type": "text", "text": item}
        case {"base64": str(data)} | {"source_type": "base64", "data": str(data)}:
            return base64_block(data)
        case {"image_url": {"url": str(url)} | str(url)} | {"type": "image", "url": str(url)}:
            is_inline = url.startswith("data:")
            return base64_block(url.partition(",")[2]) if is_inline else {"type": "text", "text": f"[A file at {url}]"}
    return item


def _warm_up() -> None:
    def sample(text: str) -> str:
        """A tool."""
        return text

    _definition(import_module("langchain_core.tools").tool(sample))


LIBRARY = Library(_tools_in, _warm_up)
