"""Servers of the mcp and fastmcp packages. A client in the same process calls them, so that their lifespans run."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from thinkchain_tui.worker.channel import Message
from thinkchain_tui.worker.main_thread import main_thread
from thinkchain_tui.worker.shapes.base import Json, Library, LoadedTool, has

open_sessions: list["Session"] = []


class Session:
    """A connection to one server. A task of its own holds it open, since it must end in the task where it began."""

    def __init__(self, connect: Callable[[], Any]) -> None:
        self._client: Any = None
        contextvars.Context().run(main_thread.result, self._open(connect))
        open_sessions.append(self)

    def definitions(self) -> list[Json]:
        listed = main_thread.result(self._client.list_tools())
        tools = list(getattr(listed, "tools", listed))
        while cursor := getattr(listed, "next_cursor", None):
            listed = main_thread.result(self._client.list_tools(cursor=cursor))
            tools += listed.tools
        return [_json(tool) for tool in tools]

    def call(self, name: str, arguments: Json) -> Message:
        call = getattr(self._client, "call_tool_mcp", self._client.call_tool)
        with _logged_errors(name) as errors:
            result = _json(main_thread.result(call(name, arguments)))
        return {"mcp": result, "cause": errors[-1] if errors and result.get("isError") else None}

    def close(self) -> None:
        open_sessions.remove(self)
        main_thread.result(self._close())

    async def _open(self, connect: Callable[[], Any]) -> None:
        import asyncio

        opened, self._closing = asyncio.get_running_loop().create_future(), asyncio.Event()

        async def hold() -> None:
            async with connect() as self._client:
                opened.set_result(None)
                await self._closing.wait()

        self._holder = asyncio.create_task(hold())
        await asyncio.wait([opened, self._holder], return_when=asyncio.FIRST_COMPLETED)
        if self._holder.done():
            self._holder.result()

    async def _close(self) -> None:
        self._closing.set()
        await self._holder


def connect(server: Any) -> Any:
    """A client of the mcp package's server, as a context manager."""
    if client := getattr(import_module("mcp"), "Client", None):
        return client(server)
    memory = import_module("mcp.shared.memory")  # version 1
    return memory.create_connected_server_and_client_session(getattr(server, "_mcp_server", server))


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


def _json(model: Any) -> Json:
    return dict(model.model_dump(mode="json", by_alias=True, exclude_none=True))


def _served(server: Any, client: Callable[[Any], Any]) -> Iterator[LoadedTool]:
    session, traits = Session(partial(client, server)), {"instructions": server.instructions or ""}
    for each in session.definitions():
        yield LoadedTool(each["name"], each.copy, partial(session.call, each["name"]), traits=traits)


def _in_mcp(value: Any) -> Iterator[LoadedTool]:
    if has(value, "list_tools", "add_tool") or has(value, "create_initialization_options"):
        yield from _served(value, connect)


def _in_fastmcp(value: Any) -> Iterator[LoadedTool]:
    if has(value, "add_tool", "instructions"):
        yield from _served(value, import_module("fastmcp").Client)


def _warm_up_fastmcp() -> None:
    def sample(text: str) -> str:
        return text

    library = import_module("fastmcp")
    server = library.FastMCP("sample")
    server.tool(sample)
    library.Client(server)


MCP = Library(_in_mcp)
FASTMCP = Library(_in_fastmcp, _warm_up_fastmcp)
