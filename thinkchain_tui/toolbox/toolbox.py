"""Every source of tools, with the processes and servers behind them."""

from collections.abc import Callable

from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.events import Emit
from thinkchain_tui.core.model_traits import ModelTraits
from thinkchain_tui.toolbox.mcp.client.servers import Servers
from thinkchain_tui.toolbox.processes.workers import Workers
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.sandbox.provider import Sandboxes
from thinkchain_tui.toolbox.sources.authoring import Author
from thinkchain_tui.toolbox.sources.folders import ToolFolders
from thinkchain_tui.toolbox.sources.project import ProjectSources
from thinkchain_tui.toolbox.user_prompts import UserPrompts


class Toolbox:
    """Its `registry` joins the sources, in their order of precedence."""

    def __init__(
        self,
        paths: Paths,
        consents: Consents,
        environment: Environment,
        emit: Emit,
        *,
        settings: Callable[[], Settings],
        user_prompts: Callable[[], UserPrompts],
        model_traits: Callable[[Settings], ModelTraits],
        untrusted: Callable[[], list[Claim]],
        sandboxes: Sandboxes,
    ) -> None:
        self.sandboxes = sandboxes
        self.workers = Workers(paths, environment, sandboxes, emit)
        self.sources = ProjectSources(paths, settings, consents, environment, self.workers, emit)
        self.folders = ToolFolders(paths, settings, consents, environment, self.workers, emit)
        self.file_sources = (self.sources, self.folders)
        self.servers = Servers(paths, settings, consents, environment, user_prompts, emit, sandboxes)
        self.registry = Registry(
            [*self.file_sources, self.servers],
            settings,
            redacted=lambda text: environment.redactor.redacted(text),
            model_traits=model_traits,
        )
        self.author = Author(paths.project / "tools", self.folders, self.registry, consents, untrusted)

    @property
    def is_loading(self) -> bool:
        return any(source.is_loading for source in self.file_sources)

    async def scan(self, *, afresh: bool = False) -> None:
        for source in self.file_sources:
            await source.scan(afresh=afresh)

    def imported(self) -> set[str]:
        """The top-level modules and folders that the project's tools import."""
        return self.sources.imported() | self.folders.imported()
