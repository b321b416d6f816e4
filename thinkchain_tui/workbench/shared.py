"""What is costly and the same for all work: settings, trust, the API client, and the sources of tools."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thinkchain_tui.claude.connection import Connection
from thinkchain_tui.claude.service import Backend, Service
from thinkchain_tui.config.consents import Claim, Consents, Kind
from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.files import ConfigError, report_guess, toml_files
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.config.settings.preferences import Preferences, Scope
from thinkchain_tui.core.events import (
    Alert,
    Emit,
    Event,
    SettingsChanged,
    ThemesChanged,
)
from thinkchain_tui.core.journal.records import Options
from thinkchain_tui.core.model_traits import ModelTraits
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.store.catalogue import Catalogue
from thinkchain_tui.toolbox.calls.approval import Approver
from thinkchain_tui.toolbox.user_prompts import Nobody, UserPrompts
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.workbench.launch import Launch

if TYPE_CHECKING:
    from thinkchain_tui.toolbox.mcp.client.servers import Servers
    from thinkchain_tui.toolbox.registry import Registry
    from thinkchain_tui.toolbox.toolbox import Toolbox


class Shared:
    """The machinery that every run draws on.

    Building it reads a few small files. Slow work waits for `start`, so that a front end can draw first.
    """

    def __init__(self, paths: Paths, launch: Launch, backend: Callable[[], Backend] | None = None) -> None:
        self.paths, self.launch = paths, launch
        self.user_prompts: UserPrompts = Nobody(self.emit)
        self._has_own_backend = backend is not None
        self._listeners: list[Emit] = []
        self._unheard: list[Event] = []
        self._reported: dict[str, Sequence[str]] = {}
        self._watching: asyncio.Task[None] | None = None
        self._loop: asyncio.AbstractEventLoop | None = None
        self._thread = threading.get_ident()

        self.consents = Consents(paths.consents, paths.project, trust_all=launch.trust)
        report_guess.set(self.warn_once)
        self.preferences = Preferences(paths, self.consents, launch.settings)
        self.environment = Environment(paths, self.consents)
        self.approver = Approver(self.consents, lambda: self.user_prompts, self.emit, approve_all=launch.approve_all)
        self.service = Service(self._connection(), self.emit, backend)
        self.catalogue = Catalogue(paths)
        self.workspace = Workspace(paths.project)

    @cached_property
    def toolbox(self) -> Toolbox:
        """It is made on first use, since its modules would add a tenth to the wait for the first screen."""
        from thinkchain_tui.toolbox.access import Access
        from thinkchain_tui.toolbox.app_services import AppServices
        from thinkchain_tui.toolbox.sandbox.provider import Sandboxes
        from thinkchain_tui.toolbox.toolbox import Toolbox

        launch = self.launch
        loading = launch.loading if self.consents.trusted else launch.loading and Access()
        sandboxes = Sandboxes(self.paths, self.environment.for_children, is_enforced=launch.sandbox, loading=loading)
        app = AppServices(
            paths=self.paths,
            consents=self.consents,
            environment=self.environment,
            sandboxes=sandboxes,
            settings=lambda: self.settings,
            user_prompts=lambda: self.user_prompts,
            emit=self.emit,
        )
        return Toolbox(app, model_traits=self.model_traits, untrusted=self.untrusted)

    @property
    def tools(self) -> Registry:
        return self.toolbox.registry

    @property
    def servers(self) -> Servers:
        return self.toolbox.servers

    @property
    def has_started(self) -> bool:
        return self._loop is not None

    async def start(self) -> None:
        self._loop, self._thread = asyncio.get_running_loop(), threading.get_ident()
        self._report_file_faults()
        await self.toolbox.sandboxes.open()
        if self.launch.starts_servers:
            await self.servers.start()
        await self.toolbox.scan()

    async def load(self) -> None:
        """Start, and wait for every tool and server."""
        await self.start()
        await self.tools.current()
        if self.launch.loading:
            self.toolbox.sources.warm_up()
        await self.servers.settled()

    def watch(self) -> None:
        """From now on, follow saves of tools, themes, settings, permissions, .env and MCP configuration."""
        from thinkchain_tui.workbench.reloading import follow_saves

        self.servers.watch()
        self._watching = self._watching or asyncio.create_task(
            follow_saves(
                self.paths,
                self.preferences,
                self.toolbox.file_sources,
                self.servers.places,
                self.reload_files,
                self.emit,
            )
        )

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.wait([self._watching])
        await asyncio.gather(self.toolbox.close(), self.service.close())

    def listen(self, listener: Emit) -> Callable[[], None]:
        """Returns the function that stops it. The first listener also hears the alerts that came before it."""
        self._listeners.append(listener)
        while self._unheard:
            listener(self._unheard.pop(0))
        return lambda: self._listeners.remove(listener)

    def emit(self, event: Event) -> None:
        """Any thread may emit. Listeners always hear it on the event loop."""
        if self._loop and threading.get_ident() != self._thread:
            self._loop.call_soon_threadsafe(self.emit, event)
            return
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

    def warn_once(self, text: str) -> None:
        self.report_faults(text, [text])

    # Settings and trust

    @property
    def settings(self) -> Settings:
        return self.preferences.current

    @property
    def base_url(self) -> str:
        return self.service.connection.base_url

    def options(self, settings: Settings | None = None) -> tuple[Options, str]:
        """What a request would use, and a sentence if the model is retired or cannot follow the settings."""
        return self.service.options(settings or self.settings)

    def model_traits(self, settings: Settings) -> ModelTraits:
        thinking = self.options(settings)[0].thinking
        thinks = thinking is not None and thinking["type"] != "disabled"
        return ModelTraits(thinks, self.service.describe(settings.model).strict_limits)

    def configure(self, key: str, value: Any, *, entry: str | None = None, scope: Scope = "user") -> None:
        """Change a setting and save it. If the save is outranked, an alert says so."""
        if scope == "project" and not self.consents.trusted:
            if self.untrusted():
                raise ConfigError("The project's settings count only once this folder is trusted. See /trust.")
            self.consents.trust([], save=False)
        try:
            if note := self.preferences.set(key, value, entry=entry, scope=scope):
                self.emit(Alert("warning", note))
        finally:
            self.apply_settings()

    def apply_settings(self) -> None:
        self.environment.reload()
        self.toolbox.workers.follow_environment()
        self.service.follow(self._connection())
        self._report_file_faults()
        if self.launch.starts_servers:
            self.servers.sync()
        self.emit(SettingsChanged())

    @property
    def theme_folders(self) -> list[Path]:
        layers = self.paths.layers("themes")
        return [folder for source, folder in layers.items() if source != "project" or self.consents.trusted]

    def untrusted(self) -> list[Claim]:
        """What this folder would do that the user has not agreed to."""
        themes = self.paths.layers("themes").get("project")
        claims = [*(claim for source in self.tools.sources for claim in source.claims), *self.environment.claims]
        claims += self.preferences.project.claims
        claims += [Claim(f"adds the theme themes/{path.name}") for path in (toml_files(themes) if themes else ())]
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
        self.preferences.reload()
        self.apply_settings()
        self.emit(ThemesChanged())
        await self.toolbox.scan()

    def redacted(self, value: Any) -> Any:
        """The same JSON value, with no secret in it and nothing that UTF-8 cannot hold."""
        return well_formed(self.environment.redactor.redacted(value))

    # Tools

    async def refresh(self) -> None:
        """Load every tool again, whatever the cache says."""
        await self.reload_files()
        self.toolbox.workers.forget_packages()
        await self.toolbox.scan(afresh=True)
        await self.tools.current()

    async def reload_files(self) -> None:
        if self.consents.reload():
            await self._apply_trust()
        else:
            self.preferences.reload()
            self.apply_settings()

    def _connection(self) -> Connection:
        if self._has_own_backend:
            return Connection()
        return Connection.of(self.settings, self.preferences.flags.get("base_url", ""), self.environment.values)

    def _report_file_faults(self) -> None:
        self.report_faults("files", [*self.preferences.faults, *self.consents.faults, *self.environment.faults])
