"""The configured MCP servers, as one source of tools."""

import asyncio
import contextlib
import importlib
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.redaction import Redactor
from thinkchain_tui.core.events import Alert, ClaimsChanged, ToolsChanged
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.app_services import AppServices
from thinkchain_tui.toolbox.mcp.client.connection import ServerConnection, Status
from thinkchain_tui.toolbox.mcp.client.definitions import Definition, alias, bare_name
from thinkchain_tui.toolbox.mcp.client.peer import Peer
from thinkchain_tui.toolbox.mcp.client.remote_tool import RemoteTool
from thinkchain_tui.toolbox.mcp.client.source_files import SourceFiles
from thinkchain_tui.toolbox.mcp.config.config_file import FILE_NAME, ConfigFile
from thinkchain_tui.toolbox.mcp.config.entries import Address, ServerEntry
from thinkchain_tui.toolbox.mcp.config.expansion import Expansion
from thinkchain_tui.toolbox.tool import BUILT_IN, PROJECT, Fault, Tool


@dataclass(frozen=True, slots=True)
class ServerState:
    """One server, as a list shows it."""

    name: str
    source: str
    description: str
    status: Status
    detail: str
    """One line: the cause, or the number of tools."""
    path: Path


class Servers:
    """Runs the servers that are on and trusted, and offers their tools."""

    def __init__(self, app: AppServices) -> None:
        self._app = app
        layers = app.paths.layers(FILE_NAME)
        self._files = [ConfigFile(source, path, app.paths.checks) for source, path in layers.items()]
        self.places = [file.path for file in self._files]
        self.tools: list[Tool] = []
        self.faults: list[Fault] = []
        self.claims: list[Claim] = []
        self.states: list[ServerState] = []
        self.connections: dict[str, ServerConnection] = {}
        """Of the servers that are on and trusted, failed ones included."""
        self._entries: dict[str, ServerEntry] = {}
        self._stopping: list[ServerConnection] = []

    async def start(self) -> None:
        """Makes the first `sync`, with its slow import kept off the thread that takes the keys."""
        if self._read_files():
            await asyncio.to_thread(importlib.import_module, "thinkchain_tui.toolbox.mcp.config.entry_model")
        self.sync()

    def sync(self) -> None:
        """Reads the files again, and starts or stops in the background the servers whose entries changed."""
        names = self._read_files()
        for file in self._files:
            file.check(names)
        self._entries = self._chosen()
        wanted = {name: entry for name, entry in self._entries.items() if self._is_on(entry) and self._may_run(entry)}
        for name in self.connections.keys() - wanted.keys():
            self._stop(name)
        for entry in wanted.values():
            self._keep_running(entry)
        self._publish()
        project = [entry for file in self._files if file.source == PROJECT for entry in file.entries.values()]
        if (claims := [entry.claim for entry in project if self._is_on(entry) and not entry.fault]) != self.claims:
            self.claims = claims
            self._app.emit(ClaimsChanged())

    async def update(self) -> None:
        """Takes in saves of the servers' sources. Nothing waits for a first start: its tools join when it is done."""
        for connection in list(self.connections.values()):
            await connection.update()

    def watch(self) -> None:
        """From now on, restarts a server as soon as its source is saved."""
        self._app.follows_saves.set()

    def is_shared(self, name: str) -> bool:
        """Says whether isolated runs can never have a copy of their own, since it is on the web."""
        return self.entry(name).is_shared

    def connecting_warnings(self) -> list[str]:
        """Says, for a prompt that is sent now, which servers are not ready."""
        return [
            f"The MCP server {name} is restarting, so calls of its tools will wait."
            if each.listing.definitions
            else f"The MCP server {name} is still connecting, so the model does not have its tools yet."
            for name, each in self.connections.items()
            if each.status == "connecting"
        ]

    async def settled(self) -> None:
        """Waits until every server that is on has connected or failed."""
        while waiting := [each for each in self.connections.values() if not each.settled.is_set()]:
            await waiting[0].settled.wait()

    async def close(self) -> None:
        """Stops every server, for good."""
        self._files = []
        for name in list(self.connections):
            self._stop(name)
        if tasks := [each.task for each in self._stopping if each.task]:
            await asyncio.wait(tasks)

    def state(self, name: str) -> ServerState:
        if state := next((state for state in self.states if state.name == name), None):
            return state
        raise UserError(f"There is no MCP server named {name}. The servers are: {', '.join(self._entries) or 'none'}.")

    def entry(self, name: str) -> ServerEntry:
        """Gives the entry in force in full, even that of a server that is off."""
        file = next(file for file in self._files if file.source == self.state(name).source)
        file.check([name])
        return file.entries[name]

    def log(self, name: str) -> str:
        self.state(name)
        return self.connections[name].peer.log.text if name in self.connections else ""

    def reconnect(self, name: str) -> None:
        if (state := self.state(name)).status in ("off", "untrusted"):
            remedy = f"/switch {name} turns it on" if state.status == "off" else "/trust shows what it would run"
            raise UserError(f"The MCP server {name} is {state.status}. {remedy}.")
        self._stop(name)
        self.sync()

    def connected(self, name: str) -> ServerConnection:
        if (state := self.state(name)).status != "connected":
            raise UserError(f"The MCP server {name} is not connected: {state.detail or state.status}.")
        return self.connections[name]

    def _read_files(self) -> set[str]:
        """Returns the names that are on in any of them."""
        for file in self._files:
            file.read()
        return {name for file in self._files for name, entry in file.entries.items() if self._is_on(entry)}

    def _chosen(self) -> dict[str, ServerEntry]:
        """Picks the strongest entry of each name. An untrusted one hides nothing but a shipped entry that is off."""
        chosen: dict[str, ServerEntry] = {}
        for entry in (entry for file in self._files for entry in file.entries.values()):
            held = chosen.get(entry.name)
            is_idle = held is None or (held.source == BUILT_IN and not self._is_on(held) and self._is_on(entry))
            if is_idle or self._may_run(entry):
                chosen[entry.name] = entry
        strongest_first = [file.source for file in reversed(self._files)]
        return dict(sorted(chosen.items(), key=lambda item: strongest_first.index(item[1].source)))

    def _is_on(self, entry: ServerEntry) -> bool:
        return self._app.settings().servers.get(entry.name, entry.enabled)

    def _may_run(self, entry: ServerEntry) -> bool:
        return entry.source != PROJECT or self._app.consents.allows(entry.claim)

    def _keep_running(self, entry: ServerEntry) -> None:
        if entry.fault:
            return self._stop(entry.name)
        app = self._app
        expansion = Expansion(app.paths, app.environment.for_children(), app.consents.trusted)
        try:
            entry, address = expansion.watched(entry), expansion.address(entry)
        except ConfigError as error:
            entry, address = replace(entry, fault=str(error)), Address()
        present = self.connections.get(entry.name)
        if present and present.peer.entry == entry and present.peer.address == address:
            return None
        self._stop(entry.name)
        for fault in filter(None, [entry.warning, *expansion.skipped]):
            self._warn(entry.name, fault.removesuffix("."))
        redactor = app.environment.redactor
        redactor.add(address.secrets)
        peer = Peer(entry, address, app, secrets=Redactor(expansion.secrets(address), redactor))
        sources = SourceFiles(entry, address, app.paths.project, partial(self._warn, entry.name))
        self.connections[entry.name] = connection = ServerConnection(peer, sources, changed=self._publish)
        if entry.fault:
            return connection.fail(entry.fault)
        earlier = [each.task for each in self._stopping if each.task and each.peer.entry.name == entry.name]
        return connection.start(earlier)

    def _warn(self, name: str, fault: str) -> None:
        self._app.emit(Alert("warning", f"The MCP server {name}: {fault}."))

    def _stop(self, name: str) -> None:
        self._stopping = [each for each in self._stopping if each.task and not each.task.done()]
        with contextlib.suppress(KeyError):
            self._stopping.append(self.connections.pop(name))
            self._stopping[-1].stop()

    def _publish(self) -> None:
        tools: dict[tuple[str, str], Tool] = {}
        redactor = self._app.environment.redactor
        faults = [fault for file in self._files for fault in file.faults]
        for server, connection in sorted(self.connections.items(), key=_prefixed_first):
            for each in connection.listing.definitions:
                if not connection.peer.entry.offers(each.name):
                    continue
                aliases = alias(server, each.name, self.connections), bare_name(each.name)
                name = aliases[0] if connection.peer.entry.prefix else aliases[1]
                if each.fault:
                    faults.append(Fault(name, f"mcp:{server}", f"it is switched off, since {each.fault}"))
                else:
                    tools.setdefault((server, name), replace(_tool(name, each, connection, redactor), aliases=aliases))
        before, known = (self.tools, self.faults, self.states), self.faults
        self.tools, self.faults = list(tools.values()), faults
        self.states = [self._state_of(entry) for entry in self._entries.values()]
        for fault in faults:
            if fault not in known:
                self._app.emit(Alert("warning", str(fault)))
        if before != (self.tools, self.faults, self.states):
            self._app.emit(ToolsChanged())

    def _state_of(self, entry: ServerEntry) -> ServerState:
        status: Status
        if connection := self.connections.get(entry.name):
            count = sum(tool.source == f"mcp:{entry.name}" for tool in self.tools)
            status, detail = connection.status, connection.cause
            if status == "connected":
                is_blind = connection.sources and connection.sources.found_nothing
                detail = plural(count, "tool") + (", no files watched" if is_blind else "")
        elif not self._is_on(entry):
            status, detail = "off", ""
        elif entry.fault:
            status, detail = "failed", entry.fault
        elif self._may_run(entry):
            status, detail = "connecting", ""
        else:
            status, detail = "untrusted", "this folder's entry waits for your trust"
        return ServerState(entry.name, entry.source, entry.description, status, detail, entry.path)


def _prefixed_first(item: tuple[str, ServerConnection]) -> tuple[bool, str]:
    """So that no tool's own name takes the name of another server's tool."""
    return not item[1].peer.entry.prefix, item[0]


def _tool(name: str, definition: Definition, connection: ServerConnection, redactor: Redactor) -> Tool:
    entry = connection.peer.entry
    source = f"mcp:{entry.name}"
    texts = (
        definition.description,
        definition.schema,
        connection.listing.instructions_for(entry.name, prefixed=entry.prefix),
    )
    description, schema, instructions = redactor.redacted(texts, shapes=False)
    return Tool(
        ToolSpec(name, description, schema),
        source,
        RemoteTool(connection, definition, connection.version),
        category=entry.name,
        read_only=entry.trusted and definition.annotations.get("readOnlyHint") is True,
        timeout=entry.timeout,
        version=(connection.version or b"").hex(),
        stale=connection.fault,
        instructions=instructions,
        output_schema=definition.output_schema,
        annotations=definition.annotations,
    )
