"""Every source of tools, with the processes and servers behind them."""

import asyncio
from collections.abc import Callable

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.model_traits import ModelTraits
from thinkchain_tui.toolbox.app_services import AppServices
from thinkchain_tui.toolbox.mcp.client.servers import Servers
from thinkchain_tui.toolbox.processes.workers import Workers
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.sources.authoring import Author
from thinkchain_tui.toolbox.sources.folders import ToolFolders
from thinkchain_tui.toolbox.sources.project import ProjectSources


class Toolbox:
    """Its `registry` joins the sources, in their order of precedence."""

    def __init__(
        self, app: AppServices, *, model_traits: Callable[[Settings], ModelTraits], untrusted: Callable[[], list[Claim]]
    ) -> None:
        self.sandboxes = app.sandboxes
        self.workers = Workers(app)
        self.sources = ProjectSources(app, self.workers)
        self.folders = ToolFolders(app, self.workers)
        self.file_sources = (self.sources, self.folders)
        self.servers = Servers(app)
        self.registry = Registry(
            [*self.file_sources, self.servers],
            app.settings,
            redacted=lambda text: app.environment.redactor.redacted(text),
            model_traits=model_traits,
        )
        self.author = Author(app.paths.project / "tools", self.folders, self.registry, app.consents, untrusted)

    @property
    def is_loading(self) -> bool:
        return any(source.is_loading for source in self.file_sources)

    async def scan(self, *, afresh: bool = False) -> None:
        for source in self.file_sources:
            await source.scan(afresh=afresh)

    async def close(self) -> None:
        await asyncio.gather(self.sources.close(), self.folders.close(), self.servers.close())
        await self.sandboxes.close()

    def imported(self) -> set[str]:
        """The top-level modules and folders that the project's tools import."""
        return self.sources.imported() | self.folders.imported()
