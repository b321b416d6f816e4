"""What a connection shares with its sessions and their transports, and the ways in which they fail."""

import contextlib
from collections.abc import AsyncIterator

from thinkchain_tui.config.redaction import Redactor
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.app_services import AppServices
from thinkchain_tui.toolbox.mcp.client.server_log import ServerLog
from thinkchain_tui.toolbox.mcp.client.waiters import Waiters
from thinkchain_tui.toolbox.mcp.client.wire_log import WireLog
from thinkchain_tui.toolbox.mcp.config.entries import Address, ServerEntry
from thinkchain_tui.toolbox.workspace import Workspace

DEFAULT_TIMEOUT = 60


class Lost(UserError):
    """The connection has ended, or never began."""


class NotDelivered(Lost):
    """The server never took the request, so it is safe to send again in a new session."""


class Peer:
    """The server at the other end: how to reach it, what it has said, and who waits for it. It outlasts restarts."""

    def __init__(
        self, entry: ServerEntry, address: Address, app: AppServices, *, secrets: Redactor, run: Workspace | None = None
    ) -> None:
        """`run` is the isolated workspace whose own copy of the server this is."""
        self.entry, self.address, self.app, self._run = entry, address, app, run
        self.folder = run.folder if run else app.paths.project
        """The working folder of the runs that use the server."""
        self.log = ServerLog(secrets)
        self.wire = WireLog(self.log.redacted)
        self.waiters = Waiters()

    def place(self) -> contextlib.AbstractAsyncContextManager[Workspace | None]:
        """The sandbox to start it in, if the app needs it only for its definitions."""
        loading = self.app.sandboxes.loading
        if self._run or not loading or self.is_shared_under(loading):
            return contextlib.nullcontext()
        return self.app.sandboxes.to_load(self.entry.name, was_built=bool(self.address.build))

    def is_shared_under(self, access: Access) -> bool:
        return self.entry.is_shared or self.entry.name in access.shared_servers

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
