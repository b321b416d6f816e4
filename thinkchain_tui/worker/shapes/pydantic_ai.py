"""Pydantic AI's Tool, toolsets and Agent. An agent's own run lists and calls them, with us in the model's place."""

import base64
import contextlib
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.toolkit import ToolError
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.project import Project
from thinkchain_tui.worker.resources import hold
from thinkchain_tui.worker.shapes import base
from thinkchain_tui.worker.shapes.base import Found, Json, LeftOut, Library, LoadedTool, has

MODEL = "claude-sonnet-4-5"
"""Whose rules the library applies to schemas. They are the same for each model that takes `strict`."""


class _Asked(Exception):
    """Ends a run at its first request, and carries what that offers the model."""


def _tools_in(value: Any, project: Project) -> Iterator[Found]:
    library = import_module("pydantic_ai")
    if isinstance(value, library.Tool):
        agent = library.Agent(tools=[value])
    elif isinstance(value, library.AbstractToolset):
        agent = library.Agent(toolsets=[value])
    elif isinstance(value, library.agent.AbstractAgent):
        agent = value
    else:
        return
    written = list(_written_tools(value))
    if any(not has(each, "add_function") for toolset in agent.toolsets for each in _leaves(toolset)):
        hold(library.CombinedToolset(list(agent.toolsets)))  # or an MCP server would start anew for each call
    with project.naming_the_setting():
        offer = main_thread.result(_offer(agent, project.context))
    native, left_out = _native_definitions(offer, _claude_of(agent))
    yield from left_out
    for given in offer.function_tools:
        if getattr(given, "tool_kind", None) == "tool-search":  # the app adds the API's own search
            continue
        tool = _written_as(given.name, written)
        call = partial(_call, agent, given, project=project, takes_context=not tool or tool.takes_ctx)
        hints = getattr(given, "annotations", None)
        safety = base.safety(
            read_only=getattr(hints, "read_only", None), destructive=getattr(hints, "destructive", None)
        )
        yield LoadedTool(
            given.name,
            native.pop(given.name).copy if given.name in native else partial(_definition, given),
            None if given.kind == "external" else call,
            code=tool and tool.function,
            traits={"instructions": getattr(offer, "instructions", None) or "", **safety},
        )
    yield from (LoadedTool(name, entry.copy, None) for name, entry in native.items())


def _parts_of(value: Any) -> list[Any]:
    if has(value, "wrapped"):
        return [value.wrapped]
    if has(value, "toolsets"):
        return list(value.toolsets)
    return list(value.tools.values()) if has(value, "tools", "add_function") else []


def _leaves(toolset: Any) -> list[Any]:
    leaves: list[Any] = []
    toolset.apply(leaves.append)
    return leaves


def _written_tools(value: Any) -> Iterator[Any]:
    if has(value, "function_schema"):
        yield value
    for part in _parts_of(value):
        yield from _written_tools(part)


def _written_as(name: str, tools: list[Any]) -> Any:
    """The tool behind a name, which may have been given a prefix. None if that is not certain."""
    for matches in (name.__eq__, lambda written: name.endswith(f"_{written}")):
        if found := [tool for tool in tools if matches(tool.name)]:
            return found[0] if len({tool.function for tool in found}) == 1 else None
    return None


@contextlib.contextmanager
def _without_its_model(agent: Any) -> Iterator[Any]:
    """The agent's own instructions are set aside too, which leaves those of its toolsets.

    It gives the model that stands in, which version 1 must also be passed if the agent has none.
    """

    async def stop(messages: Any, offer: Any) -> Any:
        raise _Asked(offer)

    model = import_module("pydantic_ai.models.function").FunctionModel(stop, profile=_profile())
    with agent.override(model=model, instructions=[]):
        yield model


def _profile() -> Any:
    """How the library prepares definitions for Claude, for which it needs the anthropic package."""
    with contextlib.suppress(ImportError):
        provider = import_module("pydantic_ai.providers.anthropic").AnthropicProvider
        return object.__new__(provider).model_profile(MODEL)  # version 1 asks an instance, and that would need a key
    return None


async def _offer(agent: Any, context: Any) -> Any:
    messages = import_module("pydantic_ai.messages")
    history = [messages.ModelRequest([messages.UserPromptPart("")]), messages.ModelResponse([messages.TextPart(".")])]
    try:
        with _without_its_model(agent) as model:
            await agent.run("", model=model, message_history=history, deps=context, infer_name=False)
    except _Asked as asked:
        return asked.args[0]
    raise ToolError("The agent's run ended before it offered any tool. List its toolsets in its place")


def _claude_of(agent: Any) -> str:
    """The model decides which version of a native tool the library sends."""
    name = str(getattr(agent.model, "model_name", agent.model)).removeprefix("anthropic:")
    return name if name.startswith("claude-") else MODEL


def _native_definitions(offer: Any, model: str) -> tuple[dict[str, Json], list[LeftOut]]:
    """By name, the API's own tools that stand for the agent's native ones, such as web search."""
    parameters = getattr(offer, "model_request_parameters", None)
    tools = getattr(parameters, "native_tools", None) or getattr(parameters, "builtin_tools", ())  # as in version 1
    if not (kinds := [tool.kind for tool in tools if tool.kind != "tool_search"]):
        return {}, []
    try:
        request = main_thread.result(_request_to_claude(parameters, model))
    except (ImportError, import_module("pydantic_ai").UserError) as error:
        return {}, [LeftOut(f"its native tools ({', '.join(kinds)}) were left out: {error}")]
    typed = (dict(entry) for entry in request.get("tools") or () if entry.get("type", "custom") != "custom")
    entries = {entry["name"]: entry for entry in typed if "name" in entry and "tool_search" not in entry["type"]}
    servers = [server["name"] for server in request.get("mcp_servers") or ()]
    return entries, [LeftOut(f"its MCP server {name} was left out. Add that to mcp_config.json") for name in servers]


async def _request_to_claude(parameters: Any, name: str) -> Any:
    """What the library would give Anthropic's client, which here sends nothing."""

    async def stop(**request: Any) -> Any:
        raise _Asked(request)

    client = import_module("anthropic").AsyncAnthropic(api_key="unused")
    client.beta.messages.create = stop
    provider = import_module("pydantic_ai.providers.anthropic").AnthropicProvider(anthropic_client=client)
    model = import_module("pydantic_ai.models.anthropic").AnthropicModel(name, provider=provider)
    prompt = import_module("pydantic_ai.messages").ModelRequest.user_text_prompt(".")
    try:
        await model.request([prompt], None, parameters)
    except _Asked as asked:
        return asked.args[0]
    return {}


def _definition(given: Any) -> Json:
    flags = {name: True for name in ("strict", "defer_loading") if getattr(given, name, None)}
    schema = given.parameters_json_schema
    return {"name": given.name, "description": given.description or "", "input_schema": schema, **flags}


def _call(agent: Any, given: Any, arguments: Json, *, project: Project, takes_context: bool) -> Message:
    with project.naming_the_setting(takes_context=takes_context):
        parts = main_thread.result(_answer(agent, given, arguments, project.context))
    items, is_error = [], False
    for part in parts:
        if part.part_kind == "tool-return":
            items += _returned(part)
            is_error = getattr(part, "outcome", "success") != "success"
        elif part.part_kind == "retry-prompt":
            items, is_error = [part.model_response()], True
        elif part.part_kind == "user-prompt":
            items += [part.content] if isinstance(part.content, str) else part.content
    return {"content": [_block(item) for item in items], "is_error": is_error}


def _returned(part: Any) -> list[Any]:
    if not hasattr(part, "content_items"):  # in version 1, files follow in a prompt
        return [part.model_response_str()]
    return list(part.content_items(mode="str", **base.taken_by(part.content_items, wrap_if_error=False)))


async def _answer(agent: Any, given: Any, arguments: Json, context: Any) -> Any:
    """Resumes a run at a reply that makes the call, and gives the parts of the request that would answer it."""
    library, messages, call_id = import_module("pydantic_ai"), import_module("pydantic_ai.messages"), base.call_id()
    before = [messages.UserPromptPart("")]
    if getattr(given, "defer_loading", False):
        before.append(messages.ToolAvailabilityDeltaPart(tools_added=[given.name]))
    call = messages.ToolCallPart(given.name, arguments, call_id)
    history = [messages.ModelRequest(before), messages.ModelResponse([call])]
    approved = library.DeferredToolResults(approvals={call_id: True})  # the app has asked the user by now
    with _without_its_model(agent) as model:
        async with agent.iter(
            model=model, message_history=history, deferred_tool_results=approved, deps=context, infer_name=False
        ) as run:
            async for node in run:
                if agent.is_model_request_node(node):
                    return node.request.parts
    raise ToolError(f"{given.name} deferred its call, so its result would come from outside the agent.")


def _block(item: Any) -> Json:
    match getattr(item, "kind", None):
        case "binary":
            return base.base64_block(base64.b64encode(item.data).decode())
        case "image-url":
            return base.url_block(item.url)
        case "document-url":
            return base.url_block(item.url, "document")
        case "text-content":
            return toolkit.text(item.content)
    return toolkit.text(item) if isinstance(item, str) else {"type": type(item).__name__}


def _decorate(function: Any) -> Any:
    return import_module("pydantic_ai").Tool(function)


def _warm_up() -> None:
    import_module("pydantic_ai.models.function")
    import_module("pydantic_ai").Agent(tools=[base.sample])
    _profile()


LIBRARY = Library(_tools_in, _warm_up, decorate=_decorate, parts_of=_parts_of, context_type="RunContext")
