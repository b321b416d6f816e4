"""Our tools as an MCP server, on either protocol."""

import asyncio
import contextlib
import os
import threading
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

from mcp import MCPError, types
from mcp.server import NotificationOptions, Server, ServerRequestContext
from mcp.server.models import InitializationOptions
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from thinkchain_tui import __version__
from thinkchain_tui.config.paths import APP
from thinkchain_tui.core.events import CallUpdated, Emit, Event
from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.toolbox.mcp.server.offers import answer, listed
from thinkchain_tui.toolbox.tool import Tool

SESSIONS_KEPT = 1000
Context = ServerRequestContext[Any]


class ToolServer(Server[Any]):
    """Lists some tools, passes their calls on, and tells clients when the list changes."""

    def __init__(
        self,
        tools: Callable[[], Sequence[Tool]],
        call: Callable[[str, Json, Emit], Awaitable[Result]],
        guidance: str,
    ) -> None:
        self._tools, self._call = tools, call
        self._bus = InMemorySubscriptionBus()
        self._older_clients: deque[ServerSession] = deque(maxlen=SESSIONS_KEPT)
        self._announced = self._listing()
        self._notices: set[asyncio.Future[None]] = set()
        super().__init__(
            APP,
            version=__version__,
            instructions=guidance or None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_subscriptions_listen=ListenHandler(self._bus),
        )
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._welcome)

    def create_initialization_options(self, *given: Any, **named: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    def announce_changes(self) -> None:
        if (listing := self._listing()) != self._announced:
            self._announced = listing
            self._notify(self._bus.publish(ToolsListChanged()))
            for session in self._older_clients:
                self._notify(session.send_tool_list_changed())

    async def run_on_stdio(self) -> None:
        lines: Any = _input_lines()
        async with stdio_server(stdin=lines) as (reading, writing):
            await self.run(reading, writing, self.create_initialization_options())

    def _listing(self, protocol: str = MODERN_PROTOCOL_VERSIONS[-1]) -> list[Json]:
        return [listed(tool, protocol) for tool in self._tools()]

    async def _welcome(self, context: Context, params: types.NotificationParams) -> None:
        self._older_clients.append(context.session)

    async def _list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate({"tools": self._listing(context.protocol_version)})

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in (tool.name for tool in self._tools()):
            raise MCPError(types.INVALID_PARAMS, f"There is no tool named {params.name} on offer.")
        reached = 0.0
        reports = []

        def report(event: Event) -> None:
            nonlocal reached
            if isinstance(event, CallUpdated) and (event.progress or event.fraction):
                reached = max(reached + 1e-6, event.fraction or 0)  # the protocol wants it to rise every time
                total = None if event.fraction is None else max(reached, 1)
                reports.append(self._notify(context.session.report_progress(reached, total, event.progress)))

        result = await self._call(params.name, params.arguments or {}, report)
        await asyncio.gather(*reports, return_exceptions=True)
        return answer(result, takes_any_json=context.protocol_version in MODERN_PROTOCOL_VERSIONS)

    def _notify(self, sending: Awaitable[None]) -> asyncio.Future[None]:
        self._notices.add(notice := asyncio.ensure_future(sending))
        notice.add_done_callback(self._notices.discard)
        return notice


async def _input_lines() -> AsyncIterator[str]:
    """Reads stdin. The SDK does so in a thread that cannot be left behind, so a signal would wait for a line."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            with contextlib.suppress(OSError), os.fdopen(os.dup(0), "rb") as file:
                for line in file:
                    loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line.decode(errors="replace")
