"""The SDK's client, speaking plain data. Importing this module takes a second: do it off the main thread."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

import anyio
import httpx2
from anyio.abc import ObjectSendStream
from mcp import Client, ConnectionClosedError, MCPError, SessionNotFoundError, types
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from thinkchain_tui import __version__
from thinkchain_tui.config.paths import APP
from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client import server_requests
from thinkchain_tui.toolbox.mcp.client.definitions import Definition, Listing, define
from thinkchain_tui.toolbox.mcp.client.peer import Lost, NotDelivered, Peer
from thinkchain_tui.toolbox.mcp.client.transports import Route, explained, routes
from thinkchain_tui.toolbox.mcp.internals import (
    SessionMessage,
    header_fault,
    keep_every_tool,
    set_log_level,
    tools_as_sent,
)

PAGE_LIMIT = 100
ITEM_LIMIT = 1000
RELIST_PAUSE = 0.2
LOG_LEVEL: types.LoggingLevel = "debug"
LOG_LEVEL_WAIT = 2
REJECTED = -1
"""The protocol's error code for a request that the user refuses."""
LIST_CHANGES = (types.ToolListChangedNotification, types.PromptListChangedNotification)


@contextlib.asynccontextmanager
async def open_session(peer: Peer) -> AsyncIterator["Session"]:
    causes: list[str] = []
    async with contextlib.AsyncExitStack() as stack:
        workspace = await stack.enter_async_context(peer.place())
        for route in routes(peer, stack.enter_context(contextlib.ExitStack()), workspace):
            if causes:  # if the probe was not what ended it, it will write the same again
                peer.log.drop_latest()
            peer.log.note(f"connecting over {route.label}: {peer.entry.target}")
            session = Session(peer, route)
            try:
                await stack.enter_async_context(session.client)
            except Exception as error:
                causes.append(explained(error, route.link.cause))
                if route.link.may_speak_otherwise:
                    continue
                break
            if session.client.protocol_version not in MODERN_PROTOCOL_VERSIONS:
                peer.log.drop_probe_noise()
            peer.log.note(f"connected with protocol {session.client.protocol_version}")
            await session.ask_for_logs()
            yield session
            return
    raise Lost(causes[0] if peer.address.url else causes[-1])


class Session:
    """One conversation with a server, from its handshake to its end."""

    def __init__(self, peer: Peer, route: Route) -> None:
        self._peer, self._link = peer, route.link
        self._has_ended = False
        self._news = asyncio.Event()
        self.client = Client(
            self._watched(route.streams),
            mode="legacy" if route.legacy else "auto",
            client_info=types.Implementation(name=APP, version=__version__),
            message_handler=self._hear,
            log_level=LOG_LEVEL,
            elicitation_callback=self._callback(server_requests.elicit, types.ElicitResult),
            elicitation_capabilities=types.ElicitationCapability(form=types.FormElicitationCapability()),
            sampling_callback=self._callback(server_requests.sample, types.CreateMessageResult),
            list_roots_callback=self._callback(server_requests.roots, types.ListRootsResult),
            middleware=[keep_every_tool],
            validate_tool_results=False,
            cache=None,
        )

    async def ask_for_logs(self) -> None:
        """Sets the log level on the older protocols. On the new one, every request carries it."""
        if self.client.server_capabilities.logging is not None and not self._is_modern:
            with contextlib.suppress(MCPError, ValueError), anyio.move_on_after(LOG_LEVEL_WAIT):
                await set_log_level(self.client, LOG_LEVEL)

    async def list_all(self) -> Listing:
        client, offers = self.client, self.client.server_capabilities
        tools = [] if offers.tools is None else await self._pages(client.list_tools, "tools")
        if len(tools) > ITEM_LIMIT:
            raise Lost(f"it lists more than the limit of {ITEM_LIMIT:,} tools")
        prompts = [] if offers.prompts is None else await self._if_supported(client.list_prompts, "prompts")
        definitions = await asyncio.to_thread(lambda: list(map(self._define, tools)))
        name = f"{info.name} {info.version}, on " if (info := client.server_info) else ""
        return Listing(definitions, prompts, client.instructions or "", f"{name}protocol {client.protocol_version}")

    async def follow(self, listed: Callable[[Listing], None]) -> None:
        """Keeps the lists current until the connection ends, and then raises."""
        async with asyncio.TaskGroup() as group:
            group.create_task(self._subscribe())
            while await self._news.wait() and not self._has_ended:
                self._news.clear()
                try:
                    async with self._peer.timed():
                        listed(await self.list_all())
                except NotDelivered:
                    raise
                except UserError as error:
                    self._peer.log.note(f"its new list could not be read: {error}")
                await asyncio.sleep(RELIST_PAUSE)  # some servers announce a change whenever they are asked
            raise Lost(self._link.cause or "it closed the connection")

    async def call(self, name: str, arguments: Json, progress: Callable[[str, float | None], None]) -> Json:
        async def report(progress_made: float, total: float | None, message: str | None) -> None:
            count = f"{progress_made:g} of {total:g}" if total else f"{progress_made:g}"
            progress(well_formed(message or count), progress_made / total if total else None)

        on_progress: Any = report
        try:
            return await self._answer(self.client.call_tool(name, arguments, progress_callback=on_progress))
        finally:
            await self._link.catch_up()

    async def resources(self) -> list[Json]:
        """Lists the resources, and then the templates."""
        if self.client.server_capabilities.resources is None:
            return []
        templates = await self._if_supported(self.client.list_resource_templates, "resourceTemplates")
        plain = await (self._if_supported if templates else self._pages)(self.client.list_resources, "resources")
        return [*plain[:ITEM_LIMIT], *templates]

    async def read(self, uri: str) -> list[Json]:
        return list((await self._answer(self.client.read_resource(uri)))["contents"])

    async def prompt(self, name: str, arguments: dict[str, str]) -> list[Json]:
        return list((await self._answer(self.client.get_prompt(name, arguments)))["messages"])

    @property
    def _is_modern(self) -> bool:
        return self.client.protocol_version in MODERN_PROTOCOL_VERSIONS

    def _define(self, listed: Any) -> Definition:
        """On the web, the new protocol forbids offering a tool whose arguments cannot become the headers it names."""
        definition = define(listed)
        if not definition.fault and self._peer.address.url and self._is_modern and (fault := header_fault(listed)):
            return Definition(definition.name, fault=f"its schema breaks the protocol: {fault}")
        return definition

    async def _if_supported(self, fetch: Callable[..., Awaitable[BaseModel]], key: str) -> list[Json]:
        try:
            return (await self._pages(fetch, key))[:ITEM_LIMIT]
        except Lost:
            raise
        except UserError as error:
            self._peer.log.note(f"its {key} could not be listed: {error}")
            return []

    async def _pages(self, fetch: Callable[..., Awaitable[BaseModel]], key: str) -> list[Any]:
        """Reads a whole list. An empty cursor is valid, but some servers mean the end by it, and refuse or restart."""
        pages: dict[str | None, list[Any]] = {}
        cursor = None
        while cursor not in pages and len(pages) < PAGE_LIMIT and sum(map(len, pages.values())) <= ITEM_LIMIT:
            try:
                page = await self._answer(fetch(cursor=cursor))
            except UserError as error:
                if cursor != "" or isinstance(error, Lost):
                    raise
                break
            items = tools_as_sent(page) if key == "tools" else page[key]
            pages[cursor], cursor = [] if items in pages.values() else items, page.get("nextCursor")
        if cursor not in pages and cursor != "":
            self._peer.log.note(f"its {key} were read only up to the limit of {ITEM_LIMIT:,}, in {PAGE_LIMIT} pages")
        return [item for items in pages.values() for item in items]

    async def _answer(self, request: Awaitable[BaseModel]) -> Json:
        try:
            return _plain(await request)
        except (SessionNotFoundError, ConnectionClosedError) as error:
            raise self._loss(error) from None
        except Exception as error:  # whatever a server sends, it costs this request alone
            cause = ": ".join(filter(None, (self._link.cause, explained(error))))
            raise UserError(self._peer.log.redacted(cause)) from None

    def _loss(self, error: MCPError) -> Lost:
        if isinstance(error, SessionNotFoundError):
            return NotDelivered("it has forgotten the session")
        is_unsent = isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout)
        return (NotDelivered if is_unsent else Lost)(explained(error, self._link.cause))

    async def _subscribe(self) -> None:
        """Listens for changes, which the new protocol sends only to a client that does."""
        offers = self.client.server_capabilities
        tools, prompts = (bool(each and each.list_changed) for each in (offers.tools, offers.prompts))
        while (tools or prompts) and self._is_modern:
            try:
                async with self.client.listen(tools_list_changed=tools, prompts_list_changed=prompts) as changes:
                    self._news.set()  # for what changed before we listened
                    async for _ in changes:
                        self._news.set()
            except ConnectionClosedError as error:
                if isinstance(loss := self._loss(error), NotDelivered):
                    raise loss from None
            except MCPError as error:
                self._peer.log.note(f"it will not announce changes: {error}")
                return
            except RuntimeError:
                self._peer.log.note("its stream of changes broke off")
            await asyncio.sleep(1)

    async def _hear(self, message: object) -> None:
        if isinstance(message, LIST_CHANGES):
            self._news.set()

    def _callback(self, answer: Callable[[Peer, Json], Awaitable[Json]], result: type[BaseModel]) -> Any:
        """Wraps one of our answers as the SDK wants it."""

        async def callback(context: object, request: BaseModel | None = None) -> BaseModel:
            try:
                return result.model_validate(await answer(self._peer, _plain(request) if request else {}))
            except UserError as error:
                return types.ErrorData(code=REJECTED, message=str(error))

        return callback

    @contextlib.asynccontextmanager
    async def _watched(self, transport: AbstractAsyncContextManager[Any]) -> AsyncIterator[Any]:
        """Records what passes, and notices an end between calls, of which the SDK says nothing."""

        async def relay() -> None:
            with inbox, contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for item in reading:
                    if isinstance(item, SessionMessage):
                        _record(self._peer, item, is_ours=False)
                    await inbox.send(item)
            self._has_ended = True
            self._news.set()

        inbox, messages = anyio.create_memory_object_stream[Any]()
        with inbox, messages, contextlib.ExitStack() as ending:
            ending.callback(self._peer.wire.end_session)
            async with transport as (reading, writing), anyio.create_task_group() as group:
                group.start_soon(relay)
                yield messages, _Recorded(self._peer, writing)
                group.cancel_scope.cancel()


class _Recorded(ObjectSendStream[SessionMessage]):
    """Records each message on its way to the server."""

    def __init__(self, peer: Peer, stream: ObjectSendStream[SessionMessage]) -> None:
        self._peer, self._stream = peer, stream

    async def send(self, item: SessionMessage) -> None:
        _record(self._peer, item, is_ours=True)
        await self._stream.send(item)

    async def aclose(self) -> None:
        await self._stream.aclose()


def _record(peer: Peer, item: SessionMessage, *, is_ours: bool) -> None:
    """Adds a message to the wire log. A log message is written here too, before the answer that follows it."""
    message = item.message.model_dump(by_alias=True, exclude_unset=True)
    peer.wire.record(message, is_ours=is_ours)
    match message:
        case {"method": "notifications/message", "params": {"level": level, "data": data}}:
            peer.log.write(f"{level}: {as_text(data)}\n")


def _plain(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
