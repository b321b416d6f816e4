"""Offers a server's tools under the names that an imported conversation knows them by."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.toolbox.tool import Fault, Tool, ToolSource


@dataclass(frozen=True, slots=True)
class Aliased:
    """A source whose tools gain or lose their server's prefix, wherever that gives one of `names`."""

    source: ToolSource
    names: Collection[str]
    settings: Callable[[], Settings]

    @property
    def tools(self) -> Sequence[Tool]:
        return list(map(self._as_known, self.source.tools))

    @property
    def faults(self) -> Sequence[Fault]:
        return self.source.faults

    @property
    def claims(self) -> Sequence[Claim]:
        return self.source.claims

    async def update(self) -> None:
        await self.source.update()

    def _as_known(self, tool: Tool) -> Tool:
        """A tool that the user has switched off keeps its name, since the switch goes by that."""
        known = [name for name in tool.aliases if name in self.names]
        if not known or tool.name in known or self.settings().tools.get(tool.name) is False:
            return tool
        return tool.named(known[0])
