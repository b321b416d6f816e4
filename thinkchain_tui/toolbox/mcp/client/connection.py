"""One running server: a task that owns its sessions, one after another, and what the rest of the app may know."""

import asyncio
import contextlib
import importlib
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypeVar

from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.build import BuildFailed, build
from thinkchain_tui.toolbox.mcp.client.definitions import Listing
from thinkchain_tui.toolbox.mcp.client.peer import Lost, NotDelivered, Peer
from thinkchain_tui.toolbox.mcp.client.source_files import SourceFiles
from thinkchain_tui.toolbox.tool import Fault, Host, Unanswered

if TYPE_CHECKING:
    from thinkchain_tui.toolbox.mcp.client.session import Session

T = TypeVar("T")
FAREWELL = 3
"""Seconds that a server gets to end its session."""
RETRY_PAUSES = (0, 0.5, 2)
"""Seconds before each attempt to reach a web server again."""
STEADY = 10
"""A session that has lasted so many seconds earns all those attempts anew."""
RESTART_WAIT = 10
"""Seconds that a request to the model waits for the new definitions of a server that was saved."""
HASTY_RESTARTS, SETTLING = 5, 5
"""After so many restarts in a row, each within so many seconds of a start, the next waits until the server is used."""
UNBUILT = b"unbuilt"
"""The version until a build succeeds. No source has it, so no isolated run starts from what an earlier build left."""
Status = Literal["off", "untrusted", "connecting", "connected", "failed"]


class ServerConnection:
    """Keeps one server running. Its tools stay on offer across a restart, and a call made meanwhile waits."""

    def __init__(
        self, peer: Peer, sources: SourceFiles | None = None, *, changed: Callable[[], None] = lambda: None
    ) -> None:
        """An isolated run's copy neither watches nor builds: it starts from what the project's own server built."""
        self.peer, self.sources, self._changed = peer, sources, changed
        self._builds = bool(sources and peer.address.build)
        self._failed_build: BuildFailed | None = None
        self.status: Status = "connecting"
        self.cause = ""
        self.listing = Listing()
        self.version: bytes | None = None
        """Of the source files that the server last started from."""
        self._started_from: bytes | None = None
        self.settled = asyncio.Event()
        self.task: asyncio.Task[None] | None = None
        self._session: Session | None = None
        self._serving: asyncio.Task[None] | None = None
        self._outdated = asyncio.Event()
        self._requests: set[asyncio.Future[None]] = set()
        self._connected_at: float | None = None
        self._saved_at: float | None = None
        """When the save came that the server is restarting for, until it has connected."""
        self._retries = 0
        self._settled_at = 0.0
        self._hasty_restarts = 0

    @property
    def fault(self) -> Fault | None:
        """Why it has failed. That of a build has the output, and the line that this names."""
        if self.status != "failed":
            return None
        fault = Fault(self.peer.entry.name, f"mcp:{self.peer.entry.name}", self.cause)
        failed = self._failed_build
        return replace(fault, path=failed.path, line=failed.line, traceback=failed.output) if failed else fault

    def start(self, after: Sequence[asyncio.Task[None]] = ()) -> None:
        """`after` are its earlier runs, which may still hold a port or a lock."""
        self.task = asyncio.create_task(self._run(after))
        self.task.add_done_callback(lambda _: self.stop())

    def stop(self) -> None:
        if self.status != "off":
            self.status, self.cause, self.listing = "off", "it was switched off or restarted", Listing()
            self.settled.set()
            if self.task:
                self.task.cancel()

    async def close(self) -> None:
        self.stop()
        if self.task:
            await asyncio.wait([self.task])

    def fail(self, cause: str) -> None:
        self.status, self.cause = "failed", one_line(self.peer.log.redacted(cause), 400).rstrip(".")
        if self._saved_at is None:  # after a bad save the tools stay, since the next one will fix it
            self.listing = Listing()
        self.peer.log.note(f"failed: {self.cause}")
        self._settled_at = time.monotonic()
        self.settled.set()
        self._changed()
        self.peer.app.emit(Alert("error", self._exit_message()))

    async def update(self) -> None:
        """Takes in a save that the watcher has not seen yet, and gives a restart a little time."""
        self._hasty_restarts = 0
        await self._restart_if_saved()
        if self._saved_at is not None and not self._requests:  # a running call may be the one that asks
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._saved_at + RESTART_WAIT - time.monotonic()):
                    await self.settled.wait()

    async def call(self, name: str, arguments: Json, host: Host) -> Json:
        """Calls a tool. What the server logs meanwhile becomes the call's prints."""

        async def send(session: "Session") -> Json:
            with self.peer.waiters.calling(host), self.peer.log.copied_to(host.printed):
                return await session.call(name, arguments, host.progress)

        return await self._request(send, host)

    async def ask(self, question: Callable[["Session"], Awaitable[T]]) -> T:
        """Makes a request other than a call, under the server's timeout."""

        async def send(session: "Session") -> T:
            async with self.peer.timed():
                return await question(session)

        return await self._request(send)

    async def _request(self, send: Callable[["Session"], Awaitable[T]], host: Host | None = None) -> T:
        for _ in range(2):
            try:
                session = await self._ready(host)
                with self._counting_request():
                    answer = await send(session)
            except NotDelivered as error:
                cause = str(error)
                if self.status == "connected" and session is self._session:
                    self._lost(cause)
            except Lost as error:
                if self.status == "connected" and self._serving and not self.peer.address.url:
                    await asyncio.wait([self._serving], timeout=1)  # it may be about to learn the real cause
                raise Unanswered(f"{self._exit_message(str(error))} The outcome is unknown.") from None
            else:
                self._retries = 0
                return answer
        raise UserError(self._exit_message(cause))

    async def _ready(self, host: Host | None) -> "Session":
        if host and self.status == "connecting":
            host.progress(f"waiting for the server {self.peer.entry.name} to start")
            with host.starting():
                await self._ready(None)
            host.progress("")
        while self.status == "connecting":
            await self.settled.wait()
        if self._session is None or self.status != "connected":
            raise UserError(self._exit_message())
        return self._session

    @contextlib.contextmanager
    def _counting_request(self) -> Iterator[None]:
        self._requests.add(ended := asyncio.get_running_loop().create_future())
        try:
            yield
        finally:
            self._requests.remove(ended)
            ended.set_result(None)

    async def _run(self, after: Sequence[asyncio.Task[None]]) -> None:
        await asyncio.to_thread(importlib.import_module, "thinkchain_tui.toolbox.mcp.client.session")  # takes a second
        if after:
            await asyncio.wait(after)
        async with asyncio.TaskGroup() as watcher:
            watcher.create_task(self._follow_saves())
            while True:
                self._started_from = await self.sources.mark_start() if self.sources else None
                self.version = UNBUILT if self._builds else self._started_from
                self._outdated.clear()
                await self._serve_until_outdated()
                await asyncio.sleep(RETRY_PAUSES[self._retries - 1] if self._retries else 0)

    async def _serve_until_outdated(self) -> None:
        async with asyncio.TaskGroup() as group:
            self._serving = serving = group.create_task(self._serve())
            try:
                await self._outdated.wait()
                if self._requests:
                    await asyncio.wait(self._requests)
                serving.cancel()
            finally:
                asyncio.get_running_loop().call_later(FAREWELL, serving.cancel)

    async def _serve(self) -> None:
        from thinkchain_tui.toolbox.mcp.client.session import open_session
        from thinkchain_tui.toolbox.mcp.client.transports import explained

        try:
            async with contextlib.AsyncExitStack() as stack:
                try:
                    await self._build()
                    async with self.peer.timed():
                        self._session = session = await stack.enter_async_context(open_session(self.peer))
                        listing = await session.list_all()
                    await self._restart_if_saved()  # while what it wrote itself can be told from a save
                    self._listed(listing)
                    await session.follow(self._listed)
                except Exception as error:  # say so now, since stopping the server may take a while
                    self._lost(explained(error))
        except Exception as error:
            self._lost(explained(error))

    async def _build(self) -> None:
        self._failed_build = None
        try:
            if self._builds:
                await build(self.peer)
                self.version = self._started_from
        except BuildFailed as error:
            self._failed_build = error
            raise

    @property
    def _is_current(self) -> bool:
        """Whether news of the present session still counts."""
        return self.status in ("connecting", "connected") and not self._outdated.is_set()

    def _listed(self, listing: Listing) -> None:
        if self._is_current:
            if self._saved_at is not None:
                self.peer.app.emit(Alert("info", f"Restarted the MCP server {self.peer.entry.name}."))
            if self.status == "connecting":
                self._connected_at = self._settled_at = time.monotonic()
                self._saved_at = None
                self._warn_of_unknown_tools(listing)
            self.status, self.listing = "connected", listing
            self._changed()
            self.settled.set()

    def _warn_of_unknown_tools(self, listing: Listing) -> None:
        """A misspelt name would leave on a tool that the user meant to switch off."""
        entry, known = self.peer.entry, {each.name for each in listing.definitions}
        for name in sorted({*entry.disabled_tools, *(entry.enabled_tools or ())} - known):
            text = f"The MCP server {entry.name} has no tool named {name!r}. Correct that name in {entry.path.name}."
            self.peer.app.emit(Alert("warning", text))

    def _lost(self, cause: str) -> None:
        """A web server that has worked gets a new session. Any other loss is a failure."""
        if not self._is_current:
            return
        if self.peer.address.url and self._connected_at is not None:
            if self.status == "connected" and time.monotonic() - self._connected_at > STEADY:
                self._retries = 0
            if self._retries < len(RETRY_PAUSES):
                self._retries += 1
                self._restart(f"starting a new session, since {cause}")
                return
        self.fail(cause)

    def _restart(self, reason: str) -> None:
        self.peer.log.note(reason)
        self.status, self.cause = "connecting", ""
        self.settled.clear()
        self._outdated.set()
        self._changed()

    async def _follow_saves(self) -> None:
        if self.sources:
            await self.peer.app.follows_saves.wait()
            try:
                async for _ in self.sources.saves():
                    await self._restart_if_saved()
            except (OSError, RuntimeError) as error:
                self.peer.log.note(
                    f"saves will be noticed only before a request or a call, since watching failed: {error}"
                )

    async def _restart_if_saved(self) -> None:
        if self.sources is None or self.version is None:
            return
        has_saves = await self.sources.has_saves(lambda: self.status == "connecting")
        if not has_saves or self.status == "off" or self._outdated.is_set():
            return
        is_hasty = self.status == "connecting" or time.monotonic() - self._settled_at < SETTLING
        self._hasty_restarts = self._hasty_restarts + 1 if is_hasty else 0
        if self._hasty_restarts <= HASTY_RESTARTS:
            self._saved_at, self._retries = time.monotonic(), 0
            self._restart("restarting, since its source was saved")
        elif self._hasty_restarts == HASTY_RESTARTS + 1:
            self.peer.log.note("its source changes after every start, so it will restart when it is next used")

    def _exit_message(self, otherwise: str = "it is not connected") -> str:
        name = self.peer.entry.name
        if self.status in ("connecting", "connected"):
            return f"The MCP server {name} did not answer: {otherwise.rstrip('.')}."
        if self.sources is None:
            return f"The MCP server {name} failed: {self.cause}."
        remedy = "The next save" if self._saved_at is not None else f"/reconnect {name}"
        return f"The MCP server {name} failed: {self.cause}. {remedy} tries again."
