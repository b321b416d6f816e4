"""One running server: a task that owns its session, and what the rest of the app may know of it."""

import asyncio
import contextlib
import importlib
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.definitions import Definition
from thinkchain_tui.toolbox.mcp.client.server_log import ServerLog
from thinkchain_tui.toolbox.mcp.config.entries import Address, Entry
from thinkchain_tui.toolbox.mcp.contents import outcome_of
from thinkchain_tui.toolbox.tool import Host, Outcome
from thinkchain_tui.toolbox.user_prompts import UserPrompts
from thinkchain_tui.toolbox.workspace import Workspace

if TYPE_CHECKING:
    from thinkchain_tui.toolbox.mcp.client.session import Session

DEFAULT_TIMEOUT = 60
FAREWELL = 3
"""Seconds that a server gets to end its session."""
Status = Literal["off", "untrusted", "connecting", "connected", "failed"]


class Lost(UserError):
    """The connection has ended, or never began."""


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What every connection draws on."""

    paths: Paths
    variables: Callable[[], dict[str, str]]
    user_prompts: Callable[[], UserPrompts]
    emit: Emit
    changed: Callable[[], None]


class Connection:
    def __init__(self, entry: Entry, address: Address, log: ServerLog, surroundings: Surroundings) -> None:
        self.entry, self.address, self.log, self.surroundings = entry, address, log, surroundings
        self.status: Status = "connecting"
        self.cause = ""
        self.definitions: list[Definition] = []
        self.prompts: list[Json] = []
        self.settled = asyncio.Event()
        self.task: asyncio.Task[None] | None = None
        self._seconds = entry.timeout or DEFAULT_TIMEOUT
        self._is_ending = False
        self._session: Session | None = None
        self._clocks: list[Callable[[], AbstractContextManager[None]]] = []
        self._questions: set[asyncio.Task[Json | None]] = set()

    def start(self, after: Sequence[asyncio.Task[None]]) -> None:
        """`after` are its earlier runs, which may still hold a port or a lock."""
        self.task = asyncio.create_task(self._run(after))
        self.task.add_done_callback(lambda _: self.settled.set())

    def stop(self) -> None:
        self._end("off", "it was switched off or restarted")

    def fail(self, cause: str) -> None:
        if self.status in ("connecting", "connected"):
            self._end("failed", one_line(self.log.redacted(cause), 400).rstrip("."))
            self.log.note(f"failed: {self.cause}")
            self.surroundings.changed()
            self.surroundings.emit(Alert("error", self._exit_message()))

    def listed(self, definitions: list[Definition], prompts: list[Json]) -> None:
        if self.status in ("connecting", "connected"):
            self.status, self.definitions, self.prompts = "connected", definitions, prompts
            self.surroundings.changed()
            self.settled.set()

    async def call(self, definition: Definition, arguments: Json, host: Host) -> Outcome:
        theirs = {definition.renamed.get(name, name): value for name, value in arguments.items()}
        with self._waiting(host.without_deadline):
            async with self._talking() as session:
                return outcome_of(await session.call(definition.name, theirs, host.progress))

    @contextlib.asynccontextmanager
    async def asking(self) -> AsyncIterator["Session"]:
        """For requests other than calls, which have no clock of their own."""
        async with self.timed(), self._talking() as session:
            yield session

    async def elicit(self, message: str, schema: Json) -> Json | None:
        user_prompts = self.surroundings.user_prompts()
        question = asyncio.create_task(user_prompts.fill_in(f"The MCP server {self.entry.name} asks", message, schema))
        self._questions.add(question)
        try:
            with self.without_deadline():
                await asyncio.wait([question])
            return None if question.cancelled() else question.result()
        finally:
            question.cancel()
            self._questions.discard(question)

    @contextlib.contextmanager
    def without_deadline(self) -> Iterator[None]:
        """Stops the clock of everything that waits on this server: the protocol does not say which of them asked."""
        with contextlib.ExitStack() as stack:
            for pause in self._clocks:
                stack.enter_context(pause())
            yield

    async def _run(self, after: Sequence[asyncio.Task[None]]) -> None:
        await asyncio.to_thread(importlib.import_module, "thinkchain_tui.toolbox.mcp.client.session")  # takes a second
        from thinkchain_tui.toolbox.mcp.client.session import open_session
        from thinkchain_tui.toolbox.mcp.client.transports import explained

        if after:
            await asyncio.wait(after)
        try:
            async with contextlib.AsyncExitStack() as stack:
                try:
                    async with self.timed():
                        self._session = session = await stack.enter_async_context(open_session(self))
                        await session.list_all()
                    await session.follow()
                except Exception as error:  # say so now, since stopping the server may take a while
                    self.fail(explained(error))
        except Exception as error:
            self.fail(explained(error))

    @contextlib.asynccontextmanager
    async def _talking(self) -> AsyncIterator["Session"]:
        if self._session is None or self.status != "connected" or self.task is None:
            raise UserError(self._exit_message())
        try:
            yield self._session
        except Lost as error:
            if self.status == "connected":  # the owner may be about to learn the real cause
                await asyncio.wait([self.task], timeout=1)
            raise UserError(f"{self._exit_message(str(error))} The outcome is unknown.") from None

    @contextlib.asynccontextmanager
    async def timed(self) -> AsyncIterator[None]:
        @contextlib.contextmanager
        def pause() -> Iterator[None]:
            with contextlib.suppress(RuntimeError):  # the wait may be over already
                clock.reschedule(None)
            try:
                yield
            finally:
                with contextlib.suppress(RuntimeError):
                    clock.reschedule(asyncio.get_running_loop().time() + self._seconds)

        try:
            async with asyncio.timeout(self._seconds) as clock:
                with self._waiting(pause):
                    yield
        except TimeoutError:
            silence = f"it gave no answer within its timeout of {self._seconds:g} seconds"
            raise Lost(self.log.with_last_words(silence)) from None

    @contextlib.contextmanager
    def _waiting(self, pause: Callable[[], AbstractContextManager[None]]) -> Iterator[None]:
        self._clocks.append(pause)
        try:
            yield
        finally:
            self._clocks.remove(pause)
            for question in () if self._clocks else self._questions:
                question.cancel()

    def _end(self, status: Status, cause: str) -> None:
        self.status, self.cause, self.definitions, self.prompts = status, cause, [], []
        self.settled.set()
        if self.task and not self.task.done():
            if self.task is not asyncio.current_task() and not self._is_ending:
                self.task.cancel()
            self._is_ending = True
            asyncio.get_running_loop().call_later(FAREWELL, self.task.cancel)

    def _exit_message(self, otherwise: str = "it is not connected") -> str:
        name = self.entry.name
        return f"The MCP server {name} failed: {self.cause or otherwise}. /reconnect {name} tries again."


@dataclass(frozen=True, slots=True)
class RemoteTool:
    """The runner of one of a server's tools."""

    connection: Connection
    definition: Definition

    async def call(self, name: str, arguments: Json, host: Host) -> Outcome:
        return await self.connection.call(self.definition, arguments, host)

    async def preview(self, name: str, arguments: Json) -> list[Json]:
        return []

    def within(self, workspace: Workspace) -> "RemoteTool":
        return self
