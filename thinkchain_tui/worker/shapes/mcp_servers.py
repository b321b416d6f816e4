"""Servers of the mcp and fastmcp packages. A client in the same process calls them, so that their lifespans run."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui.toolkit import Context, current_context
from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.project import Project
from thinkchain_tui.worker.resources import hold
from thinkchain_tui.worker.shapes.base import Json, Library, LoadedTool, has, sample, taken_by


class InProcessSession:
    """A connection to one server. `connect` takes the function that answers the server's forms."""

    def __init__(self, connect: Callable[[Any], Any]) -> None:
        self._calls: list[Context] = []
        self._client = hold(connect(self._elicit))

    def definitions(self) -> list[Json]:
        listed = main_thread.result(self._client.list_tools())
        tools = list(getattr(listed, "tools", listed))
        while cursor := getattr(listed, "next_cursor", None):
            listed = main_thread.result(self._client.list_tools(cursor=cursor))
            tools += listed.tools
        return [as_json(tool) for tool in tools]

    def call(self, name: str, arguments: Json) -> Message:
        call = getattr(self._client, "call_tool_mcp", self._client.call_tool)
        self._calls.append(context := current_context.get())
        try:
            with _logged_errors(name) as errors:
                result = as_json(main_thread.result(call(name, arguments)))
        finally:
            self._calls.remove(context)
        return {"mcp": result, "cause": errors[-1] if errors and result.get("isError") else None}

    async def _elicit(self, request: Any) -> Json:
        import asyncio

        form = as_json(request)
        if not (self._calls and "requestedSchema" in form):
            return {"action": "decline"}
        asking = partial(self._calls[-1].request, "elicit", message=form["message"], schema=form["requestedSchema"])
        return dict(await asyncio.to_thread(asking))


def connect(server: Any, elicit: Any = None, mode: str = "legacy") -> Any:
    """A client of the mcp package's server, as a context manager."""

    async def callback(context: Any, request: Any) -> Any:
        return import_module("mcp.types").ElicitResult(**await elicit(request))

    if client := getattr(import_module("mcp"), "Client", None):
        return client(server, mode=mode, elicitation_callback=elicit and callback)
    session = import_module("mcp.shared.memory").create_connected_server_and_client_session  # version 1
    return session(getattr(server, "_mcp_server", server), **taken_by(session, elicitation_callback=callback))


def _connect_fastmcp(server: Any, elicit: Any, mode: str) -> Any:
    async def handler(message: str, response_type: Any, request: Any, context: Any) -> Any:
        return import_module("fastmcp.client.elicitation").ElicitResult(**await elicit(request))

    client = import_module("fastmcp").Client
    return client(server, **taken_by(client.__init__, mode=mode, elicitation_handler=handler))


@contextlib.contextmanager
def _logged_errors(name: str) -> Iterator[list[BaseException]]:
    """A server turns a tool's exception into a message. Its log is where the exception itself can be had."""
    import logging

    errors: list[BaseException] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.exc_info and (error := record.exc_info[1]) and repr(name) in record.getMessage():
                errors.append(error)

    loggers, collector = [logging.getLogger(each) for each in ("mcp", "fastmcp")], Collector()
    for logger in loggers:
        logger.addHandler(collector)
    try:
        yield errors
    finally:
        for logger in loggers:
            logger.removeHandler(collector)


def as_json(model: Any) -> Json:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_none=True))


def _served(server: Any, client: Callable[..., Any], project: Project) -> Iterator[LoadedTool]:
    # `ctx.elicit` and session state need the older protocol, and InputRequiredResult needs the newer one.
    mode = "auto" if project.mentions("InputRequiredResult") else "legacy"
    session, traits = InProcessSession(partial(client, server, mode=mode)), {"instructions": server.instructions or ""}
    for each in session.definitions():
        yield LoadedTool(each["name"], each.copy, partial(session.call, each["name"]), traits=traits)


def _in_mcp(value: Any, project: Project) -> Iterator[LoadedTool]:
    if has(value, "list_tools", "add_tool") or has(value, "create_initialization_options"):
        yield from _served(value, connect, project)


def _in_fastmcp(value: Any, project: Project) -> Iterator[LoadedTool]:
    if has(value, "add_tool", "instructions"):
        yield from _served(value, _connect_fastmcp, project)


def _mounted_in(server: Any) -> Iterator[Any]:
    """The servers behind a FastMCP's providers, which may each be wrapped to add a namespace."""
    for provider in server.providers if has(server, "providers") else ():
        while has(provider, "_inner"):
            provider = provider._inner
        if has(provider, "server"):
            yield provider.server


def _warm_up_fastmcp() -> None:
    library = import_module("fastmcp")
    server = library.FastMCP("sample")
    server.tool(sample)
    library.Client(server)


MCP = Library(_in_mcp)
FASTMCP = Library(_in_fastmcp, _warm_up_fastmcp, parts_of=_mounted_in)
