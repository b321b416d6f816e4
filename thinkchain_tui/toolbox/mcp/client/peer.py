"""What a connection shares with its sessions and their transports, and the ways in which they fail."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.redaction import Redactor
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.events import Emit
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.server_log import ServerLog
from thinkchain_tui.toolbox.mcp.client.waiters import Waiters
from thinkchain_tui.toolbox.mcp.client.wire_log import WireLog
from thinkchain_tui.toolbox.mcp.config.entries import Address, ServerEntry
from thinkchain_tui.toolbox.sandbox.provider import Sandboxes
from thinkchain_tui.toolbox.user_prompts import UserPrompts
from thinkchain_tui.toolbox.workspace import Workspace

DEFAULT_TIMEOUT = 60


class Lost(UserError):
    """The connection has ended, or never began."""


class NotDelivered(Lost):
    """The server never took the request, so it is safe to send again in a new session."""


@dataclass(frozen=True, slots=True)
class AppServices:
    """The parts of the app that every connection draws on."""

    paths: Paths
    folder: Path
    """The working folder of the runs that use the server."""
    settings: Callable[[], Settings]
    variables: Callable[[], dict[str, str]]
    user_prompts: Callable[[], UserPrompts]
    emit: Emit
    changed: Callable[[], None]
    follows_saves: asyncio.Event
    sandboxes: Sandboxes | None


@dataclass(frozen=True, slots=True)
class Peer:
    """The server at the other end: how to reach it, what it has said, and who waits for it. It outlasts restarts."""

    entry: ServerEntry
    address: Address
    surroundings: AppServices
    log: ServerLog
    wire: WireLog
    waiters: Waiters

    @classmethod
    def of(cls, entry: ServerEntry, address: Address, surroundings: AppServices, secrets: Redactor) -> "Peer":
        log = ServerLog(secrets)
        return cls(entry, address, surroundings, log, WireLog(log.redacted), Waiters())

    def place(self) -> contextlib.AbstractAsyncContextManager[Workspace | None]:
        """The sandbox to start it in, if the app needs it only for its definitions."""
        sandboxes, name = self.surroundings.sandboxes, self.entry.name
        if not (sandboxes and sandboxes.loading) or self.entry.is_shared or name in sandboxes.loading.shared_servers:
            return contextlib.nullcontext()
        return sandboxes.to_load(name, was_built=bool(self.address.build))

    @contextlib.asynccontextmanager
    async def timed(self) -> AsyncIterator[None]:
        """Applies the entry's timeout to a start, or to a request that has no clock of its own."""
        seconds = self.entry.timeout or DEFAULT_TIMEOUT
        try:
            async with self.waiters.timeout(seconds):
                yield
        except TimeoutError:
            silence = f"it gave no answer within its timeout of {seconds:g} seconds"
            raise Lost(self.log.with_last_words(silence)) from None
