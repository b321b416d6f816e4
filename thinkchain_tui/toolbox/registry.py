"""Every tool under one name each, and which of them are on."""

from collections.abc import Callable, Sequence

from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.loop.ports import Offer
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.tool import Fault, Provider, Tool


class Registry:
    def __init__(self, providers: Sequence[Provider], settings: Callable[[], Settings]) -> None:
        self._providers, self._settings = providers, settings
        self.breakpoints: set[str] = set()
        """The tools whose calls pause for the user."""

    @property
    def tools(self) -> dict[str, Tool]:
        tools: dict[str, Tool] = {}
        for provider in self._providers:
            for tool in provider.tools:
                tools.setdefault(tool.name, tool)
        return tools

    @property
    def faults(self) -> list[Fault]:
        """Of what offers no tool at all. A stale tool carries its own."""
        return [fault for provider in self._providers for fault in provider.faults]

    @property
    def switched_on(self) -> list[Tool]:
        return [tool for tool in self.tools.values() if self.is_on(tool)]

    def is_on(self, tool: Tool) -> bool:
        return self._settings().tools.get(tool.name, tool.on_by_default)

    def require(self, name: str) -> Tool:
        import difflib

        if tool := self.tools.get(name):
            return tool
        if fault := next((fault for fault in self.faults if fault.name == name), None):
            raise UserError(f"{name} failed to load. {fault}")
        close = difflib.get_close_matches(name, self.tools, n=1)
        raise UserError(f"There is no tool named {name}." + (f" Did you mean {close[0]}?" if close else ""))

    def guidance(self, tool: Tool) -> str:
        return self._settings().guidance.get(tool.name, tool.guidance).strip()

    def offer(self, tools: Sequence[Tool] | None = None, system: str | None = None) -> Offer:
        """By default, the tools that are on, under the user's system prompt and those tools' guidance."""
        tools = self.switched_on if tools is None else tools
        paragraphs = [self._settings().system_prompt if system is None else system, *map(self.guidance, tools)]
        return Offer(
            Setup("\n\n".join(filter(str.strip, paragraphs)), {tool.name: tool.spec for tool in tools}),
            {tool.name: tool.thought_argument for tool in tools if tool.thought_argument},
        )
