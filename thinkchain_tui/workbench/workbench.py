"""The one object that a front end holds."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from thinkchain_tui.claude.models import retirement
from thinkchain_tui.claude.service import Backend, Service, connect
from thinkchain_tui.claude.thinking import choose_options
from thinkchain_tui.config import settings as schema
from thinkchain_tui.config.consents import Claim, Consents, Kind
from thinkchain_tui.config.environment import BASE_URL, KEY, Environment
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.preferences import Preferences
from thinkchain_tui.config.secrets import redacted
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.events import Alert, BranchChanged, Changed, Emit, Ending, Event
from thinkchain_tui.core.journal.records import Analysis, Json, Options, Prompt, Record, Reply, Result, Undo, usage_of
from thinkchain_tui.core.loop.compaction import compact
from thinkchain_tui.core.loop.side_threads import ScratchThread
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.catalogue import Catalogue, copies_of
from thinkchain_tui.store.checkpoints import Checkpoints
from thinkchain_tui.toolbox.calls.approval import Approvals
from thinkchain_tui.toolbox.calls.dispatch import Dispatcher
from thinkchain_tui.toolbox.calls.running import Caller, Services
from thinkchain_tui.toolbox.mcp.client.servers import Servers
from thinkchain_tui.toolbox.processes.workers import Workers
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.sources.authoring import Author
from thinkchain_tui.toolbox.sources.folders import ToolFolders
from thinkchain_tui.toolbox.user_prompts import Nobody, UserPrompts
from thinkchain_tui.workbench.attachments import attachments_in, unattached
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.turns import ToolAccess, Turns


class Workbench:
    """Building one reads a few small files. Slow work waits for `start`, so that a front end can draw first."""

    def __init__(self, paths: Paths, launch: Launch, backend: Callable[[], Backend] | None = None) -> None:
        self.paths, self.launch = paths, launch
        self.person: UserPrompts = Nobody(self.emit)
        self.attached: list[Json] = []
        """Attachments that go with the next prompt."""
        self._listeners: list[Emit] = []
        self._unheard: list[Event] = []
        self._reported: dict[str, Sequence[str]] = {}
        self._watching: asyncio.Task[None] | None = None

        def settings() -> Settings:
            return self.settings

        self.preferences = Preferences(paths.settings, launch.settings)
        self.consents = Consents(paths.consents, paths.project, trust_all=launch.trust)
        self.environment = Environment(paths, self.consents)
        self.service = Service(backend or (lambda: connect(self.environment.values, self.base_url)))
        self.model = self.service.model(settings)
        self.catalogue = Catalogue(paths)
        self.checkpoints = Checkpoints(lambda: copies_of(self.conversation.journal.path))
        self._workers = Workers(paths, self.environment)
        self.folders = ToolFolders(paths, self.consents, self._workers, self.emit)
        self.servers = Servers(paths, settings, self.consents, self.environment, lambda: self.person, self.emit)
        self.registry = Registry([self.folders, self.servers], settings)
        self.approvals = Approvals(
            paths, self.consents, lambda: self.person, self.emit, self.folders.imported, approve_all=launch.approve_all
        )
        self.turns = Turns(self.service, settings, lambda: self.conversation, self.tool_access)
        self.author = Author(paths.project / "tools", self.folders, self.registry, self.consents, self.untrusted)
        services = Services(paths.project, self.approvals, self.checkpoints, self.turns.consult, self.author.install)
        self.dispatcher = Dispatcher(self.registry, services, self.environment, settings, lambda: self.person)
        self._connection = self._connection_settings()
        self.conversation = self._conversation(launch.resume)

    async def __aenter__(self) -> Self:
        """For commands, which wait for every tool and server before they begin."""
        try:
            await self.start()
            await self.folders.settled()
            await self.servers.settled()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def start(self) -> None:
        self._report_file_faults()
        if self.launch.starts_servers:
            self.servers.sync()
        await self.folders.scan()

    def watch(self) -> None:
        """From now on, follow saves of tools, themes, settings, permissions, .env and MCP configuration."""
        from thinkchain_tui.workbench.reloading import follow_saves

        self._watching = self._watching or asyncio.create_task(
            follow_saves(self.paths, self.folders, self.servers.places, self._reload_files, self.emit)
        )

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching])
        await self.conversation.close()
        await asyncio.gather(self.folders.close(), self.servers.close(), self.service.close())

    def listen(self, listener: Emit) -> Callable[[], None]:
        """Returns the function that stops it. The first listener also hears the alerts that came before it."""
        self._listeners.append(listener)
        while self._unheard:
            listener(self._unheard.pop(0))
        return lambda: self._listeners.remove(listener)

    def emit(self, event: Event) -> None:
        if not self._listeners and isinstance(event, Alert):
            self._unheard.append(event)
        for listener in tuple(self._listeners):
            listener(event)

    def report_faults(self, topic: str, faults: Sequence[str]) -> None:
        """Warn of each that was not among the topic's faults last time."""
        for fault in faults:
            if fault not in self._reported.get(topic, ()):
                self.emit(Alert("warning", fault))
        self._reported[topic] = faults

    # Settings and trust

    @property
    def settings(self) -> Settings:
        return self.preferences.current

    @property
    def base_url(self) -> str:
        url = self.preferences.flags.get("base_url") or self.environment.values.get(BASE_URL) or self.settings.base_url
        try:
            return str(schema.parse("base_url", url))
        except ConfigError:
            raise ConfigError(f"{BASE_URL} must be a URL such as http://127.0.0.1:8080, not {url!r}.") from None

    def options(self) -> tuple[Options, str]:
        """What the next request would use, and a sentence if the model is retired or cannot follow the settings."""
        options, note = choose_options(self.settings, self.service.describe(self.settings.model))
        return options, retirement(options.model) or note

    def configure(self, key: str, value: Any, *, entry: str | None = None) -> None:
        try:
            self.preferences.set(key, value, entry=entry)
        finally:
            self.apply_settings()

    def apply_settings(self) -> None:
        self.environment.reload()
        self._workers.follow_environment()
        if (connection := self._connection_settings()) != self._connection:
            self._connection = connection
            self.service.reset()
        self._report_file_faults()
        if self.launch.starts_servers:
            self.servers.sync()
        self.emit(Changed("settings"))

    @property
    def theme_folders(self) -> list[Path]:
        layers = self.paths.layers("themes")
        return [folder for source, folder in layers.items() if source != "project" or self.consents.trusted]

    def untrusted(self) -> list[Claim]:
        """What this folder would do that the user has not agreed to."""
        themes = self.paths.layers("themes").get("project")
        claims = [*self.folders.claims, *self.servers.claims, *self.environment.claims]
        claims += [Claim(f"adds the theme themes/{path.name}") for path in (themes.glob("*.toml") if themes else ())]
        return [claim for claim in claims if not self.consents.allows(claim)]

    async def trust(self, claims: list[Claim]) -> None:
        try:
            self.consents.trust(claims)
        finally:
            await self._apply_trust()

    async def revoke(self, kind: Kind, name: str) -> None:
        try:
            self.consents.revoke(kind, name)
        finally:  # one that could not be saved is still revoked for this run
            await self._apply_trust()

    async def _apply_trust(self) -> None:
        self.apply_settings()
        self.emit(Changed("themes"))
        await self.folders.scan()

    # The conversation

    def send(self, text: str, attached: Sequence[Json] = ()) -> asyncio.Task[Ending]:
        """Begin a turn. If this raises, nothing was saved and the front end still holds the draft."""
        self.conversation.require_idle()
        self.conversation.save(self.prompt(text, [*self.attached, *attached]))
        self.attached = []
        for name in unattached(text, self.paths.project):
            self.emit(Alert("warning", f"@{name} is not a file, so nothing was attached for it."))
        return self.conversation.start("answering", lambda: self.turns.answer(think_first=self.settings.think_first))

    def prompt(self, text: str, attached: Sequence[Json] = ()) -> Prompt:
        if not text.strip() and not attached:
            raise UserError("The prompt is empty.")
        files = {each["name"]: each for each in (*attached, *attachments_in(text, self.paths.project))}
        text, attachments = well_formed(redacted([text, list(files.values())], self.environment.secrets()))
        return Prompt(text, tuple(attachments))

    def go_on(self) -> asyncio.Task[Ending]:
        """Pick up a turn that was stopped, with no new prompt."""
        if not self.conversation.history.awaits_reply:
            raise UserError("There is no unfinished turn to continue.")
        has_begun = any(isinstance(entry.record, Analysis | Reply) for entry in self.conversation.tree.last_turn)
        think_first = self.settings.think_first and not has_begun
        return self.conversation.start("answering", lambda: self.turns.answer(think_first=think_first))

    def compact(self, focus: str = "") -> asyncio.Task[Ending]:
        self.turns.check_spending()
        return self.conversation.start("compacting", lambda: compact(self.model, self.conversation, focus))

    def undo(self) -> None:
        self.conversation.require_idle()
        undone = self.checkpoints.undo(self.conversation.tree.branch)
        self.conversation.save(Undo(undone.turn, tuple(self.paths.short(Path(path)) for path in undone.paths)))

    def open_conversation(self, conversation_id: str | None) -> None:
        """Switch to a saved conversation, or with None to a new one."""
        self.conversation.require_idle()
        if conversation_id and self.catalogue.find(conversation_id).stem == self.conversation.journal.id:
            return
        previous = self.conversation
        self.conversation = self._conversation(conversation_id)
        previous.journal.close()
        self.attached = []
        self.emit(BranchChanged())

    @contextlib.contextmanager
    def unmoved(self) -> Iterator[None]:
        """Around a wait, for work that only makes sense if the conversation is afterwards as it was, and idle."""
        self.conversation.require_idle()
        conversation, head = self.conversation, self.conversation.tree.head
        yield
        if self.conversation is not conversation or conversation.tree.head != head:
            raise UserError("The conversation changed meanwhile, so nothing was sent. Try it again.")
        conversation.require_idle()

    # Tools

    def tool_access(self) -> ToolAccess:
        return ToolAccess(self.registry, self.folders, self.dispatcher)

    async def call(
        self, name: str, arguments: Json, caller: Caller = "hand", listener: Emit = lambda event: None
    ) -> Result:
        """Run a tool outside the conversation."""
        await self.folders.settled()
        return await self.dispatcher.call(name, arguments, caller, ScratchThread(listener, self._keep_expense))

    async def refresh(self) -> None:
        """Load every tool again, whatever the cache says."""
        await self._reload_files()
        await self.folders.scan(afresh=True)
        await self.folders.settled()

    async def _reload_files(self) -> None:
        self.preferences.reload()
        if self.consents.reload():
            await self._apply_trust()
        else:
            self.apply_settings()

    def _keep_expense(self, record: Record) -> None:
        if usage := usage_of(record):
            self.conversation.charge(usage)

    def _conversation(self, conversation_id: str | None) -> Conversation:
        journal, contents = self.catalogue.open(conversation_id)
        if contents.warning:
            self.emit(Alert("warning", contents.warning))
        return Conversation(journal, self.emit, contents.entries)

    def _connection_settings(self) -> tuple[object, ...]:
        variables = self.environment.values
        return self.settings.base_url, *(variables.get(name) for name in (KEY, BASE_URL, "ANTHROPIC_AUTH_TOKEN"))

    def _report_file_faults(self) -> None:
        self.report_faults("files", [*self.preferences.faults, *self.consents.faults, *self.environment.faults])
