"""The tools of a conversation that was held elsewhere: its definitions, with the project's code where there is any."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.tool import AGENT, BUILT_IN, DEFINITION, Fault, NoCode, Tool


@dataclass(frozen=True, slots=True)
class ImportedTools:
    """A source of tools that stands in the place of the project's."""

    project: Registry
    specs: Sequence[ToolSpec]
    names: Collection[str]
    """All that the conversation has defined or called."""
    is_watched: bool
    claims: Sequence[Claim] = ()

    @property
    def tools(self) -> list[Tool]:
        """A watched agent's definitions are the only ones. A file's come last, so a tool of the project's wins."""
        if self.is_watched:
            own = self.project.loaded.by_name
            return [_agents_tool(spec, own.get(spec.name)) for spec in self.specs]
        ours = [self._as_known(tool) for source in self.project.sources for tool in source.tools]
        return [*ours, *(Tool(spec, DEFINITION, NoCode()) for spec in self.specs)]

    @property
    def faults(self) -> list[Fault]:
        return [] if self.is_watched else [fault for source in self.project.sources for fault in source.faults]

    async def update(self) -> None:
        await self.project.current()

    def _as_known(self, tool: Tool) -> Tool:
        """With or without its server's prefix, as the conversation has it.

        A tool that the user has switched off keeps its name, since the switch goes by that.
        """
        known = [name for name in tool.aliases if name in self.names]
        if not known or tool.name in known or self.project.settings().tools.get(tool.name) is False:
            return tool
        return tool.named(known[0])


def _agents_tool(spec: ToolSpec, own: Tool | None) -> Tool:
    """Where the project lists its code too, cases and /run can use that."""
    if own is None or own.source == BUILT_IN:
        return Tool(spec, AGENT, NoCode())
    return replace(own, spec=spec, source=AGENT, guidance="", instructions="", thought_argument="", reloaded=None)
