"""The tools as they stand at one moment, and the overlay by which a run changes them for itself."""

import dataclasses
import difflib
import fnmatch
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.loop.ports import Offer
from thinkchain_tui.core.model_traits import ModelTraits
from thinkchain_tui.core.request.descriptions import described
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.api_fields import field_faults, over_limits, without_fields
from thinkchain_tui.toolbox.server_tools import server_tools_for
from thinkchain_tui.toolbox.tool import BUILT_IN, DEFINITION, Fault, NoCode, Tool


@dataclass(frozen=True, slots=True)
class Overlay:
    """Changes to the tools that hold for one run. The sources and their files stay as they are."""

    definitions: Mapping[str, ToolSpec] = field(default_factory=dict)
    """Each replaces the definition of that name, or else adds a tool that has no code."""
    only: Sequence[str] | None = None
    """The tools on offer, whatever the settings' switches say. A server tool must be named here too."""
    without_server: bool = False
    """If set, no server tool is sent, so every tool is loaded at once and is called directly."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """By `tool` or `tool.parameter`. The rest of the definition follows the tool's file."""
    extras: Mapping[str, Json] = field(default_factory=dict)
    """By tool, other fields of its definition. One that is false or empty is taken out."""

    @property
    def redefined(self) -> set[str]:
        return {key.partition(".")[0] for key in (*self.descriptions, *self.extras)}

    def redefine(self, spec: ToolSpec) -> ToolSpec:
        changed = self.extras.get(spec.name, {})
        extras = {key: value for key, value in (spec.extras | changed).items() if value or key not in changed}
        return dataclasses.replace(described(spec, self.descriptions), extras=extras)

    def over(self, tools: dict[str, Tool]) -> dict[str, Tool]:
        tools = tools | {
            name: dataclasses.replace(tools[name], spec=spec) if name in tools else Tool(spec, DEFINITION, NoCode())
            for name, spec in self.definitions.items()
        }
        redefined = (tools[name] for name in self.redefined if name in tools)
        return tools | {tool.name: dataclasses.replace(tool, spec=self.redefine(tool.spec)) for tool in redefined}


@dataclass(frozen=True, slots=True)
class Toolset:
    """Every tool under one name each, and which of them are on."""

    by_name: dict[str, Tool]
    faults: list[Fault]
    """Of what offers no tool at all. A stale tool carries its own."""
    settings: Settings
    only: Sequence[str] | None = None
    model_traits: ModelTraits = field(default_factory=ModelTraits)
    without_server: bool = False
    redacted: Callable[[str], str] = str

    @property
    def switched_on(self) -> list[Tool]:
        return [tool for tool in self.by_name.values() if self.is_on(tool)]

    def is_on(self, tool: Tool) -> bool:
        if self.only is not None:
            return tool.name in self.only
        # A model with thinking of its own may decline a request that asks for its reasoning in an argument.
        is_redundant = self.model_traits.thinks and bool(tool.thought_argument)
        is_wanted = tool.source != BUILT_IN or (self.settings.builtin_tools and not is_redundant)
        return self.settings.tools.get(tool.name, tool.on_by_default and is_wanted)

    def require(self, name: str) -> Tool:
        if tool := self.by_name.get(name):
            return tool
        if fault := next((fault for fault in self.faults if fault.name == name), None):
            raise UserError(f"{name} failed to load. {fault}")
        close = difflib.get_close_matches(name, self.by_name, n=1)
        raise UserError(f"There is no tool named {name}." + (f" Did you mean {close[0]}?" if close else ""))

    def guidance(self, tool: Tool) -> str:
        return self.settings.guidance.get(tool.name, tool.guidance).strip()

    def definition(self, tool: Tool) -> ToolSpec:
        """The tool as it is sent: deferred if the settings say so, and without any field that the API would refuse."""
        spec = self._wanted(tool)
        return without_fields(spec, field_faults(spec))

    def corrections(self, tool: Tool) -> list[str]:
        """A sentence for each field that `definition` leaves out."""
        return [_left_out(field, why) for field, why in field_faults(self._wanted(tool)).items()]

    def offer(self, tools: Sequence[Tool] | None = None, system: str | None = None) -> Offer:
        """What a request shows: by default the tools that are on, with their guidance and their instructions."""
        tools = self.switched_on if tools is None else tools
        prompt = self.settings.system_prompt if system is None else system
        added = [*map(self.guidance, tools), *dict.fromkeys(tool.instructions for tool in tools)]
        # An imported prompt may hold them already.
        paragraphs = [prompt, *(each for each in added if f"\n\n{each}\n\n" not in f"\n\n{prompt}\n\n")]
        specs, corrections = self._sent(tools)
        return Offer(
            Setup(self.redacted("\n\n".join(filter(str.strip, paragraphs))), specs),
            {tool.name: tool.thought_argument for tool in tools if tool.thought_argument},
            corrections,
        )

    def _wanted(self, tool: Tool) -> ToolSpec:
        spec = tool.spec
        if self.without_server:
            return without_fields(spec, ("defer_loading", "allowed_callers"))
        if spec.is_custom and any(matches(spec.name, each) for each in self.settings.defer):
            return dataclasses.replace(spec, extras=spec.extras | {"defer_loading": True})
        return spec

    def _sent(self, tools: Sequence[Tool]) -> tuple[dict[str, ToolSpec], dict[str, list[str]]]:
        """The request's definitions, within the API's limits and with its server tools, and what that changed."""
        specs = {tool.name: self.definition(tool) for tool in tools if tool.spec.is_custom or not self.without_server}
        corrections = {tool.name: found for tool in tools if (found := self.corrections(tool))}
        for name, key, why in list(over_limits(specs.values(), self.model_traits.strict_limits)):
            specs[name] = without_fields(specs[name], [key])
            corrections.setdefault(name, []).append(_left_out(key, why))
        wanted = () if self.without_server else self.settings.server_tools if self.only is None else self.only
        if self.only is not None:  # there a name means the project's tool, if it has one
            wanted = [name for name in wanted if name not in self.by_name]
        for spec in server_tools_for(specs.values(), wanted, self.settings.tool_search):
            if spec.name in specs:
                corrections[spec.name] = ["It is not sent, since the API's own tool has this name. Rename it."]
            specs[spec.name] = spec
        return specs, corrections


def matches(name: str, pattern: str) -> bool:
    """Whether a pattern such as `mcp_github_*` covers the tool's name, in any letter case."""
    return fnmatch.fnmatchcase(name.lower(), pattern.lower())


def _left_out(key: str, why: str) -> str:
    return f"It is sent without {key}, which the API would refuse: {why}."
