"""LangChain's `@tool`, BaseTool, toolkits and agents. Where LangGraph is installed, its ToolNode makes each call."""

import contextlib
import functools
import inspect
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.outcomes import content_of
from thinkchain_tui.worker.project import Project
from thinkchain_tui.worker.shapes import base
from thinkchain_tui.worker.shapes.base import Json, Library, LoadedTool, has, is_installed

API_FIELDS = ("allowed_callers", "cache_control", "defer_loading", "eager_input_streaming", "input_examples", "strict")


def default_name(kind: type) -> str | None:
    """The name that a tool class gives its instances. One that is only a base has none."""
    if inspect.isabstract(kind) or not hasattr(kind, "tool_call_schema"):
        return None
    name = getattr(kind, "model_fields", {})["name"].default
    return name if isinstance(name, str) else None


def _tools_in(value: Any, project: Project) -> Iterator[LoadedTool]:
    if has(value, "tool_call_schema", "invoke"):
        code = getattr(value, "func", None) or getattr(value, "coroutine", None) or type(value)
        hints = value.metadata or {}
        traits = base.safety(read_only=hints.get("readOnlyHint"), destructive=hints.get("destructiveHint"))
        yield LoadedTool(value.name, partial(_definition, value), partial(_call, value, project), code, traits)
    for part in _parts_of(value):
        yield from _tools_in(part, project)


def _parts_of(value: Any) -> list[Any]:
    if has(value, "tools_by_name"):
        return list(value.tools_by_name.values())
    if has(value, "nodes", "get_graph"):
        return [node.bound for node in value.nodes.values() if has(getattr(node, "bound", None), "tools_by_name")]
    return list(value.get_tools()) if has(value, "get_tools") else []


def _definition(tool: Any) -> Json:
    if is_installed("langchain_anthropic"):
        return dict(import_module("langchain_anthropic").convert_to_anthropic_tool(tool))
    extras = getattr(tool, "extras", None) or {}
    function = import_module("langchain_core.utils.function_calling").convert_to_openai_tool(tool)["function"]
    entry = {"name": tool.name, "description": tool.description, "input_schema": function["parameters"]}
    return extras.get("provider_tool_definition") or entry | {key: extras[key] for key in API_FIELDS if key in extras}


def _call(tool: Any, project: Project, arguments: Json) -> Message:
    injected = _injected(tool)
    if given := sorted(injected.keys() & arguments.keys()):
        raise ToolError(f"Not run: {given[0]} is an injected argument, so the caller may not give it.")
    call = {"type": "tool_call", "id": base.call_id(), "name": tool.name, "args": arguments}
    supplied = _with_arguments(tool, _from_context(tool, injected, project))
    with project.naming_the_setting(takes_context=bool(injected)):
        try:
            output = _run(supplied, call, project, "ainvoke" if _has_async_body(tool) else "invoke")
        except NotImplementedError:  # many a tool has an `_arun` that only says so
            if not _has_async_body(tool):
                raise
            output = _run(supplied, call, project, "invoke")
    message = next(_tool_messages(output), output)
    content = getattr(message, "content", message)
    blocks = [_block(item) for item in content] if isinstance(content, list) else content
    return {"content": content_of(blocks), "is_error": getattr(message, "status", "") == "error"}


def _has_async_body(tool: Any) -> bool:
    return bool(getattr(tool, "coroutine", None)) or not type(tool)._arun.__module__.startswith("langchain_core.")


def _injected(tool: Any) -> Json:
    """The fields of the arguments that the model is not shown."""
    if isinstance(tool.tool_call_schema, dict):
        return {}
    fields = getattr(tool.get_input_schema(), "model_fields", {})
    shown = getattr(tool.tool_call_schema, "model_fields", fields)
    return {name: field for name, field in fields.items() if name not in shown}


def _from_context(tool: Any, injected: Json, project: Project) -> Json:
    """The values of the arguments that are marked InjectedToolArg. The library fills in those of its subclasses."""
    mark, values = import_module("langchain_core.tools").InjectedToolArg, {}
    for name, field in injected.items():
        if not any(each is mark or type(each) is mark for each in field.metadata):
            continue
        if name in project.context_fields:
            values[name] = project.context_fields[name]
        elif field.is_required():
            raise ToolError(
                f"{tool.name} takes the injected argument {name}, which the project's context lacks. Set "
                f'context = "module:function" in thinkchain.toml, and give its value that key or field.'
            )
    return values


def _with_arguments(tool: Any, values: Json) -> Any:
    """A copy that adds them at the last moment, since a ToolNode takes injected arguments out of a call."""
    if not values:
        return tool

    def adding(method: Any, call: Json, *rest: Any, **named: Any) -> Any:
        return method(call | {"args": call["args"] | values}, *rest, **named)

    return tool.model_copy(update={name: partial(adding, getattr(tool, name)) for name in ("invoke", "ainvoke")})


def _run(tool: Any, call: Json, project: Project, method: str) -> Any:
    config = {"configurable": project.context_fields}
    if not _has_langgraph():
        return main_thread.result(getattr(tool, method)(call, config))
    reply = import_module("langchain_core.messages").AIMessage("", tool_calls=[call])
    state = project.context_fields | {"messages": [reply]}
    node = import_module("langgraph.prebuilt").ToolNode([tool])

    def run(_: Any) -> Json:
        return {"output": node.invoke(state)}

    async def run_async(_: Any) -> Json:
        return {"output": await node.ainvoke(state)}

    builder = import_module("langgraph.graph").StateGraph(dict)
    builder.add_node("tools", run_async if method == "ainvoke" else run).set_entry_point("tools")
    graph = builder.compile(store=_store())
    return main_thread.result(getattr(graph, method)({}, config, context=project.context))["output"]


@functools.cache
def _has_langgraph() -> bool:
    """In a version that can give tools a context."""
    with contextlib.suppress(ImportError):
        return all(import_module(f"langgraph.{part}") for part in ("runtime", "prebuilt"))
    return False


@functools.cache
def _store() -> Any:
    return import_module("langgraph.store.memory").InMemoryStore()


def _tool_messages(output: Any) -> Iterator[Any]:
    """Those in a node's output, which may be a state or a Command that updates one."""
    if getattr(output, "type", None) == "tool":
        yield output
    elif isinstance(output, list):
        yield from (message for each in output for message in _tool_messages(each))
    elif isinstance(output, dict):
        yield from _tool_messages(output.get("messages"))
    elif has(output, "update", "goto"):
        yield from _tool_messages(output.update)


def _block(item: Any) -> Any:
    match item:
        case str():
            return toolkit.text(item)
        case {"base64": str(data)} | {"source_type": "base64", "data": str(data)}:
            return base.base64_block(data)
        case {"image_url": {"url": str(url)} | str(url)} | {"type": "image", "url": str(url)}:
            return base.url_block(url)
        case {"type": "file", "url": str(url)}:
            return base.url_block(url, "document")
    return item


def _decorate(function: Any) -> Any:
    return import_module("langchain_core.tools").tool(function)


def _warm_up() -> None:
    _definition(_decorate(base.sample))
    _has_langgraph()


LIBRARY = Library(_tools_in, _warm_up, decorate=_decorate, context_type="ToolRuntime")
