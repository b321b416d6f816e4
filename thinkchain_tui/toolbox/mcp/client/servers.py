"""The configured MCP servers, as one source of tools."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.events import Alert, ClaimsChanged, Emit, ToolsChanged
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.client.connection import Connection, RemoteTool, Status, Surroundings
from thinkchain_tui.toolbox.mcp.client.definitions import alias
from thinkchain_tui.toolbox.mcp.client.server_log import ServerLog
from thinkchain_tui.toolbox.mcp.config.config_file import FILE_NAME, ConfigFile
from thinkchain_tui.toolbox.mcp.config.entries import Address, Entry
from thinkchain_tui.toolbox.mcp.config.expansion import Expansion
from thinkchain_tui.toolbox.tool import BUILT_IN, PROJECT, Fault, Tool
from thinkchain_tui.toolbox.user_prompts import UserPrompts


@dataclass(frozen=True, slots=True)
class ServerState:
    name: str
    source: str
    description: str
    status: Status
    detail: str
    """One line: the cause, or the number of tools."""
    target: str
    """Its command line or URL, as written and with secrets masked."""
    path: Path


class Servers:
    def __init__(
        self,
        paths: Paths,
        settings: Callable[[], Settings],
        consents: Consents,
        environment: Environment,
        user_prompts: Callable[[], UserPrompts],
        emit: Emit,
    ) -> None:
        self._files = [ConfigFile(source, path) for source, path in paths.layers(FILE_NAME).items()]
        self.places = [file.path for file in self._files]
        self.tools: list[Tool] = []
        self.faults: list[Fault] = []
        self.claims: list[Claim] = []
        self.states: list[ServerState] = []
        self.connections: dict[str, Connection] = {}
        """Of the servers that are on and trusted, failed ones included."""
        self._settings, self._consents, self._environment, self._emit = settings, consents, environment, emit
        self._surroundings = Surroundings(paths, environment.for_children, user_prompts, emit, self._publish)
        self._entries: dict[str, Entry] = {}
        self._stopping: list[Connection] = []

    def sync(self) -> None:
        """Read the files again, and start or stop in the background the servers whose entries changed."""
        for file in self._files:
            file.read()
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
            self._emit(ClaimsChanged())

    async def update(self) -> None:
        """Nothing waits for a server that is connecting: its tools join when it has."""

    async def settled(self) -> None:
        """Wait until every server that is on has connected or failed."""
        while waiting := [each for each in self.connections.values() if not each.settled.is_set()]:
            await waiting[0].settled.wait()

    async def close(self) -> None:
        """Stop every server, for good."""
        self._files = []
        for name in list(self.connections):
            self._stop(name)
        if tasks := [each.task for each in self._stopping if each.task]:
            await asyncio.wait(tasks)

    def state(self, name: str) -> ServerState:
        if state := next((state for state in self.states if state.name == name), None):
            return state
        raise UserError(f"There is no MCP server named {name}. The servers are: {', '.join(self._entries) or 'none'}.")

    def log(self, name: str) -> str:
        self.state(name)
        return self.connections[name].log.text if name in self.connections else ""

    def reconnect(self, name: str) -> None:
        if (state := self.state(name)).status in ("off", "untrusted"):
            remedy = f"/switch {name} turns it on" if state.status == "off" else "/trust shows what it would run"
            raise UserError(f"The MCP server {name} is {state.status}. {remedy}.")
        self._stop(name)
        self.sync()

    def connected(self, name: str) -> Connection:
        if (state := self.state(name)).status != "connected":
            raise UserError(f"The MCP server {name} is not connected: {state.detail or state.status}.")
        return self.connections[name]

    def _chosen(self) -> dict[str, Entry]:
        """The strongest entry of each name. An untrusted one hides nothing but a shipped entry that is off."""
        chosen: dict[str, Entry] = {}
        for entry in (entry for file in self._files for entry in file.entries.values()):
            held = chosen.get(entry.name)
            is_idle = held is None or (held.source == BUILT_IN and not self._is_on(held) and self._is_on(entry))
            if is_idle or self._may_run(entry):
                chosen[entry.name] = entry
        strongest_first = [file.source for file in reversed(self._files)]
        return dict(sorted(chosen.items(), key=lambda item: strongest_first.index(item[1].source)))

    def _is_on(self, entry: Entry) -> bool:
        return self._settings().servers.get(entry.name, entry.enabled)

    def _may_run(self, entry: Entry) -> bool:
        return entry.source != PROJECT or self._consents.allows(entry.claim)

    def _keep_running(self, entry: Entry) -> None:
        if entry.fault:
            return self._stop(entry.name)
        expansion = Expansion(self._surroundings.paths, self._environment.for_children(), self._consents.trusted)
        try:
            address = expansion.address(entry)
        except ConfigError as error:
            entry, address = replace(entry, fault=str(error)), Address()
        if (present := self.connections.get(entry.name)) and (present.entry, present.address) == (entry, address):
            return None
        self._stop(entry.name)
        log = ServerLog([*self._environment.secrets(), *expansion.secrets(address)])
        self.connections[entry.name] = connection = Connection(entry, address, log, self._surroundings)
        if entry.fault:
            return connection.fail(entry.fault)
        return connection.start([each.task for each in self._stopping if each.task and each.entry.name == entry.name])

    def _stop(self, name: str) -> None:
        self._stopping = [each for each in self._stopping if each.task and not each.task.done()]
        with contextlib.suppress(KeyError):
            self._stopping.append(self.connections.pop(name))
            self._stopping[-1].stop()

    def _publish(self) -> None:
        tools: dict[str, Tool] = {}
        faults = [fault for file in self._files for fault in file.faults]
        for server, connection in sorted(self.connections.items()):
            source, entry = f"mcp:{server}", connection.entry
            for each in connection.definitions:
                name = alias(server, each.name, self.connections)
                if each.fault:
                    faults.append(Fault(name, source, f"it is switched off, since {each.fault}"))
                    continue
                spec, read_only = ToolSpec(name, each.description, each.schema), entry.trusted and each.claims_read_only
                tools.setdefault(
                    name, Tool(spec, source, RemoteTool(connection, each), server, read_only, entry.timeout)
                )
        before, known = (self.tools, self.faults, self.states), self.faults
        self.tools, self.faults = list(tools.values()), faults
        self.states = [self._state_of(entry) for entry in self._entries.values()]
        for fault in faults:
            if fault not in known:
                self._emit(Alert("warning", str(fault)))
        if before != (self.tools, self.faults, self.states):
            self._emit(ToolsChanged())

    def _state_of(self, entry: Entry) -> ServerState:
        status: Status
        if connection := self.connections.get(entry.name):
            count = sum(tool.source == f"mcp:{entry.name}" for tool in self.tools)
            status, detail = connection.status, connection.cause
            detail = plural(count, "tool") if status == "connected" else detail
        elif not self._is_on(entry):
            status, detail = "off", ""
        elif entry.fault:
            status, detail = "failed", entry.fault
        elif self._may_run(entry):
            status, detail = "connecting", ""
        else:
            status, detail = "untrusted", "this folder's entry waits for your trust"
        return ServerState(entry.name, entry.source, entry.description, status, detail, entry.target, entry.path)
