"""The one way to ask for the current tools, whichever sources they come from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.model_traits import ModelTraits
from thinkchain_tui.toolbox.tool import Fault, Tool, ToolSource
from thinkchain_tui.toolbox.toolset import Overlay, Toolset


@dataclass(frozen=True, slots=True)
class Registry:
    """Joins the tools of some sources. Of two tools with one name, the one from the earlier source wins."""

    sources: Sequence[ToolSource]
    settings: Callable[[], Settings]
    redacted: Callable[[str], str]
    overlay: Overlay = field(default_factory=Overlay)
    model_traits: Callable[[Settings], ModelTraits] = lambda settings: ModelTraits()

    async def current(self) -> Toolset:
        """The tools once every save so far has loaded, even one that the watcher has not seen yet."""
        for source in self.sources:
            await source.update()
        return self.loaded

    @property
    def loaded(self) -> Toolset:
        """The tools that have loaded so far, for a view that cannot wait."""
        tools: dict[str, Tool] = {}
        for source in self.sources:
            for tool in source.tools:
                if tools.setdefault(tool.name, tool) is not tool and tool.aliases:  # it takes its server's prefix
                    tools.setdefault(tool.aliases[0], tool.named(tool.aliases[0]))
        faults = [fault for source in self.sources for fault in source.faults]
        settings, overlay = self.settings(), self.overlay
        return Toolset(
            overlay.over(tools),
            faults,
            settings,
            only=overlay.only,
            model_traits=self.model_traits(settings),
            without_server=overlay.without_server,
            redacted=self.redacted,
        )


@dataclass(frozen=True, slots=True)
class FrozenSource:
    """Tools as they were at one moment. Each runner holds its own version of the code, so no save reaches them."""

    tools: Sequence[Tool]
    faults: Sequence[Fault]
    claims: Sequence[Claim] = ()

    async def update(self) -> None:
        pass
