"""The OpenAI Agents SDK's FunctionTool and Agent. Its own runner makes each call, with us in the model's place."""

import copy
import json
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.project import NO_CONTEXT, Project
from thinkchain_tui.worker.shapes import base
from thinkchain_tui.worker.shapes.base import Found, Json, LeftOut, Library, LoadedTool, has


class _Answered(Exception):
    """Ends a run at its second request, and carries the call's output."""


def _tools_in(value: Any, project: Project) -> Iterator[Found]:
    if has(value, "on_invoke_tool", "params_json_schema"):
        agent = import_module("agents").Agent(name="agent", tools=[value])
    elif has(value, "get_all_tools", "clone"):
        agent = value.clone(mcp_servers=[])
        for server in value.mcp_servers:
            yield LeftOut(f"its MCP server {server.name} was left out. Add that to mcp_config.json")
    else:
        return
    with project.naming_the_setting():
        wrapper = import_module("agents").RunContextWrapper(project.context)
        tools = main_thread.result(agent.get_all_tools(wrapper))
    for tool in tools:
        if has(tool, "on_invoke_tool", "params_json_schema"):
            code = getattr(tool, "__wrapped__", tool.on_invoke_tool)
            yield LoadedTool(tool.name, partial(_definition, tool), partial(_call, agent, tool, project), code)
        else:
            yield LeftOut(f"its {type(tool).__name__} was left out, since only OpenAI's models can use it")


def _definition(tool: Any) -> Json:
    flags = {"strict": tool.strict_json_schema, "defer_loading": getattr(tool, "defer_loading", False)}
    entry = {"name": tool.name, "description": tool.description, "input_schema": tool.params_json_schema}
    return entry | {name: True for name, is_set in flags.items() if is_set}


def _call(agent: Any, tool: Any, project: Project, arguments: Json) -> Message:
    library, tool = import_module("agents"), copy.copy(tool)
    tool.needs_approval = tool.defer_loading = False  # the app has asked the user, and has found the tool
    errors = _handled_errors(tool)
    caller = library.Agent(name=agent.name, tools=[tool], hooks=agent.hooks, model=_model(tool.name, arguments))
    run = library.Runner.run(caller, "", context=project.context, run_config=library.RunConfig(tracing_disabled=True))
    output = ""
    with project.naming_the_setting():
        try:
            main_thread.result(run)
        except _Answered as answered:
            (output,) = answered.args
    content = [toolkit.text(output)] if isinstance(output, str) else [_block(item) for item in output]
    if errors and project.context is None and "NoneType" in str(errors[0]):
        content.append(toolkit.text(NO_CONTEXT))
    return {"content": content, "is_error": bool(errors), "cause": errors[0] if errors else None}


def _handled_errors(tool: Any) -> list[Exception]:
    """The library gives the model a bland message for an exception, and tells only this private hook which it was."""
    errors: list[Exception] = []
    if has(invoker := tool.on_invoke_tool, "_on_handled_error"):
        invoker._on_handled_error = lambda tool, error, *rest: errors.append(error)
    return errors


def _model(name: str, arguments: Json) -> Any:
    """A model that makes the one call."""
    library = import_module("agents")
    call = import_module("openai.types.responses").ResponseFunctionToolCall(
        type="function_call", call_id=base.call_id(), name=name, arguments=json.dumps(arguments)
    )

    async def get_response(self: Any, system_instructions: Any, input: Any, *rest: Any, **named: Any) -> Any:
        if outputs := [item["output"] for item in input if item.get("type") == "function_call_output"]:
            raise _Answered(outputs[-1])
        return library.ModelResponse(output=[call], usage=library.Usage(), response_id=None)

    return type("OneCall", (library.Model,), {"get_response": get_response, "stream_response": None})()


def _block(item: Json) -> Json:
    match item:
        case {"text": str(text)}:
            return toolkit.text(text)
        case {"image_url": str(url)}:
            return base.url_block(url)
        case {"file_url": str(url)}:
            return base.url_block(url, "document")
        case {"file_data": str(data)}:
            return base.base64_block(data.rpartition(",")[2])
    return item


def _decorate(function: Any) -> Any:
    return import_module("agents").function_tool(function)


LIBRARY = Library(
    _tools_in,
    lambda: _decorate(base.sample),
    decorate=_decorate,
    parts_of=lambda value: value.tools if has(value, "get_all_tools", "tools") else [],
    context_type="RunContextWrapper",
)
