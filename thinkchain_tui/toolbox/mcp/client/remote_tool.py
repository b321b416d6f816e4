"""The runner of one of a server's tools, in the shared server or in an isolated run's own."""

import asyncio
from dataclasses import dataclass, replace

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import warning_blocks
from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.connection import ServerConnection
from thinkchain_tui.toolbox.mcp.client.definitions import Definition
from thinkchain_tui.toolbox.mcp.client.peer import Peer
from thinkchain_tui.toolbox.mcp.client.sandboxed import sandboxed
from thinkchain_tui.toolbox.mcp.contents import outcome_of
from thinkchain_tui.toolbox.tool import Host, Outcome
from thinkchain_tui.toolbox.workspace import Workspace

SHARING = "If it cannot run twice at once or in the sandbox, name it under `shared_servers`."


@dataclass(frozen=True, slots=True)
class RemoteTool:
    """Sends a tool's calls to its server."""

    connection: ServerConnection
    definition: Definition
    version: bytes | None
    """Of the source files that the definition came from."""
    workspace: Workspace | None = None
    """The isolated workspace whose own copy of the server takes the calls."""

    async def call(self, name: str, arguments: Json, host: Host) -> Outcome:
        theirs = {self.definition.renamed.get(key, key): value for key, value in arguments.items()}
        result = await (await self._server(host)).call(self.definition.name, theirs, host)
        outcome = outcome_of(result)
        if self.definition.output_schema is None:
            return outcome
        if not (fault := await asyncio.to_thread(self.definition.output_fault, result)):
            return outcome
        peer = self.connection.peer
        warning = peer.log.redacted(f"{name} broke its outputSchema: {fault}.")
        peer.app.emit(Alert("warning", warning))
        shown = outcome.display or [toolkit.text(text_of(outcome.content))]
        return replace(outcome, display=[*warning_blocks(warning), *shown])

    async def preview(self, name: str, arguments: Json) -> list[Json]:
        return []

    def within(self, workspace: Workspace) -> "RemoteTool":
        assert workspace.isolation
        is_shared = self.connection.peer.is_shared_under(workspace.isolation.access)
        return self if is_shared else replace(self, workspace=workspace)

    async def _server(self, host: Host) -> ServerConnection:
        if not (workspace := self.workspace):
            return self.connection
        name, sources = self.connection.peer.entry.name, self.connection.sources
        copy = workspace.own(("mcp", name), lambda: self._copy_in(workspace))
        if copy.task is None:
            copy.start()
            if sources and await sources.version() != self.version:
                workspace.spoiled = (
                    f"The MCP server {name} was saved after these runs began, and cannot be started as it was."
                )
        if workspace.spoiled:
            raise UserError(workspace.spoiled)
        with host.starting():
            await copy.settled.wait()
        if copy.status == "failed":
            workspace.note_fault(f"The run's own MCP server {name} is not running: {copy.cause}. {SHARING}")
        return copy

    def _copy_in(self, workspace: Workspace) -> ServerConnection:
        """Its failures are news to its own run alone."""
        peer, isolation = self.connection.peer, workspace.isolation
        assert isolation
        address = sandboxed(peer.address, workspace.folder, isolation)
        quiet = replace(peer.app, emit=lambda event: None)
        return ServerConnection(Peer(peer.entry, address, quiet, secrets=peer.log.secrets, run=workspace))
