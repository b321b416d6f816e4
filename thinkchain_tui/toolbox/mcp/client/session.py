"""The SDK's client, speaking plain data. Importing this module takes a second: do it off the main thread."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

import anyio
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import methods
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from thinkchain_tui import __version__
from thinkchain_tui.config.paths import APP
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.connection import Connection, Lost
from thinkchain_tui.toolbox.mcp.client.definitions import define
from thinkchain_tui.toolbox.mcp.client.transports import Route, explained, routes

PAGE_LIMIT = 100
ITEM_LIMIT = 1000
RELIST_PAUSE = 0.2
LIST_CHANGES = (types.ToolListChangedNotification, types.PromptListChangedNotification)


@contextlib.asynccontextmanager
async def open_session(connection: Connection) -> AsyncIterator["Session"]:
    causes = []
    async with contextlib.AsyncExitStack() as stack:
        for route in routes(connection, stack.enter_context(contextlib.ExitStack())):
            connection.log.note(f"connecting over {route.label}: {connection.entry.target}")
            session = Session(connection, route)
            try:
                await stack.enter_async_context(session.client)
            except Exception as error:
                causes.append(explained(error, route.link.cause))
                if route.link.may_speak_otherwise:
                    continue
                break
            connection.log.note(f"connected with protocol {session.client.protocol_version}")
            yield session
            return
    raise Lost(causes[0])


class Session:
    def __init__(self, connection: Connection, route: Route) -> None:
        self._connection, self._link = connection, route.link
        self._has_ended = False
        self._news = asyncio.Event()
        self._listed_tools: list[Any] = []
        self.client = Client(
            self._watched(route.streams),
            mode="legacy" if route.legacy else "auto",
            client_info=types.Implementation(name=APP, version=__version__),
            message_handler=self._hear,
            elicitation_callback=self._elicit,
            elicitation_capabilities=types.ElicitationCapability(form=types.FormElicitationCapability()),
            middleware=[self._keep_every_tool],
            validate_tool_results=False,
            cache=None,
        )

    async def list_all(self) -> None:
        offers, self._listed_tools = self.client.server_capabilities, []
        prompts: list[Json] = []
        if offers.tools is not None:
            await self._pages(self.client.list_tools, "tools")
        if offers.prompts is not None:
            try:
                prompts = await self._pages(self.client.list_prompts, "prompts")
            except Lost:
                raise
            except UserError as error:
                self._connection.log.note(f"its prompts could not be listed: {error}")
        if len(self._listed_tools) > ITEM_LIMIT:
            raise Lost(f"it lists more than the limit of {ITEM_LIMIT:,} tools")
        self._connection.listed(await asyncio.to_thread(lambda: list(map(define, self._listed_tools))), prompts)

    async def follow(self) -> None:
        """Keep the lists current until the connection ends, and then raise."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._subscribe())
            while await self._news.wait() and not self._has_ended:
                self._news.clear()
                try:
                    async with self._connection.timed():
                        await self.list_all()
                except UserError as error:
                    self._connection.log.note(f"its new list could not be read: {error}")
                await asyncio.sleep(RELIST_PAUSE)  # some servers announce a change whenever they are asked
            raise Lost(self._link.cause or "it closed the connection")

    async def call(self, name: str, arguments: Json, progress: Callable[[str, float | None], None]) -> Json:
        async def report(progress_made: float, total: float | None, message: str | None) -> None:
            count = f"{progress_made:g} of {total:g}" if total else f"{progress_made:g}"
            progress(well_formed(message or count), progress_made / total if total else None)

        on_progress: Any = report
        return await self._answer(self.client.call_tool(name, arguments, progress_callback=on_progress))

    async def resources(self) -> list[Json]:
        offered = self.client.server_capabilities.resources is not None
        return await self._pages(self.client.list_resources, "resources") if offered else []

    async def read(self, uri: str) -> list[Json]:
        return list((await self._answer(self.client.read_resource(uri)))["contents"])

    async def prompt(self, name: str, arguments: dict[str, str]) -> list[Json]:
        return list((await self._answer(self.client.get_prompt(name, arguments)))["messages"])

    async def _pages(self, fetch: Callable[..., Awaitable[BaseModel]], key: str) -> list[Json]:
        items: list[Json] = []
        cursors: list[str | None] = [None]
        for _ in range(PAGE_LIMIT):
            page = await self._answer(fetch(cursor=cursors[-1]))
            items += page[key]
            if len(items) > ITEM_LIMIT or (cursor := page.get("nextCursor") or None) in cursors:
                break
            cursors.append(cursor)
        else:
            self._connection.log.note(f"only the first {PAGE_LIMIT} pages of its {key} were read")
        return items[:ITEM_LIMIT]

    async def _answer(self, request: Awaitable[BaseModel]) -> Json:
        try:
            return (await request).model_dump(mode="json", by_alias=True, exclude_none=True)
        except SessionNotFoundError:
            self._connection.fail("it has forgotten the session, as it would after a restart")
            raise Lost from None
        except ConnectionClosedError as error:
            raise Lost(explained(error, self._link.cause)) from None
        except Exception as error:  # whatever a server sends, it costs this request alone
            cause = ": ".join(filter(None, (self._link.cause, explained(error))))
            raise UserError(self._connection.log.redacted(cause)) from None

    async def _keep_every_tool(self, message: Any, call_next: Callable[[Any], Awaitable[Json]]) -> Json:
        """The SDK refuses a whole list for one odd schema. We take the list as it came, and pass on what it accepts."""
        result = await call_next(message)
        if message.method != "tools/list" or not isinstance(tools := result.get("tools"), list):
            return result
        self._listed_tools += tools
        accepted = []
        for tool in tools:
            with contextlib.suppress(ValueError):
                methods.validate_server_result(message.method, self.client.protocol_version, result | {"tools": [tool]})
                accepted.append(tool)
        return result | {"tools": accepted}

    async def _subscribe(self) -> None:
        """On the new protocol, changes come only to a client that listens. They arrive in `_hear`."""
        offers = self.client.server_capabilities
        tools, prompts = (bool(each and each.list_changed) for each in (offers.tools, offers.prompts))
        while (tools or prompts) and self.client.protocol_version in MODERN_PROTOCOL_VERSIONS:
            try:
                async with self.client.listen(tools_list_changed=tools, prompts_list_changed=prompts) as changes:
                    self._news.set()  # for what changed before we listened
                    async for _ in changes:
                        self._news.set()
            except MCPError as error:
                self._connection.log.note(f"it will not announce changes: {error}")
                return
            except RuntimeError:
                self._connection.log.note("its stream of changes broke off")
            await asyncio.sleep(1)

    async def _hear(self, message: object) -> None:
        if isinstance(message, LIST_CHANGES):
            self._news.set()
        elif isinstance(message, types.LoggingMessageNotification):
            data = message.params.data
            self._connection.log.write(
                f"{message.params.level}: {data if isinstance(data, str) else json.dumps(data)}\n"
            )

    async def _elicit(self, context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        assert isinstance(params, types.ElicitRequestFormParams)  # the only mode that we declare
        values = await self._connection.elicit(params.message, dict(params.requested_schema))
        return types.ElicitResult(action="decline" if values is None else "accept", content=values)

    @contextlib.asynccontextmanager
    async def _watched(self, transport: AbstractAsyncContextManager[Any]) -> AsyncIterator[Any]:
        """The SDK does not say when a connection ends between calls."""

        async def relay() -> None:
            with inbox, contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for message in reading:
                    await inbox.send(message)
            self._has_ended = True
            self._news.set()

        inbox, messages = anyio.create_memory_object_stream[Any]()
        with inbox, messages:
            async with transport as (reading, writing), anyio.create_task_group() as group:
                group.start_soon(relay)
                yield messages, writing
                group.cancel_scope.cancel()
