"""Flaws in a definition: fields that the API would refuse, and what costs the model a right choice or call."""

from collections.abc import Iterator

from thinkchain_tui.lab.lint.parameters import arguments_read
from thinkchain_tui.lab.lint.similar_descriptions import find_similar
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.toolbox.toolset import Toolset, matches
from thinkchain_tui.workbench.shared import Shared


class Lint:
    """Examines the tools as they are when it is made."""

    def __init__(self, shared: Shared, toolset: Toolset) -> None:
        self._toolset = toolset
        self.tools = self._toolset.by_name
        self._corrections = self._toolset.offer().corrections
        self._code = {path: code for source in shared.toolbox.file_sources for path, code in source.contents.items()}
        stale = (tool.stale for tool in self.tools.values() if tool.stale)
        self.faults = list(dict.fromkeys([*toolset.faults, *stale]))
        """What does not load. An invalid schema is among these."""
        self._found: dict[str, list[str]] = {}
        self._similar = find_similar(
            tuple((tool.name, tool.spec.description) for tool in toolset.switched_on if tool.spec.is_custom)
        )

    @property
    def unused_patterns(self) -> list[str]:
        """A sentence for each pattern of `defer` that matches no tool."""
        unused = (each for each in self._toolset.settings.defer if not any(matches(name, each) for name in self.tools))
        return [f"defer: {pattern} matches no tool." for pattern in unused]

    def findings(self, name: str) -> list[str]:
        if name not in self._found and (tool := self.tools.get(name)):
            self._found[name] = list(self._examine(tool))
        return self._found.get(name, [])

    def _examine(self, tool: Tool) -> Iterator[str]:
        yield from self._corrections.get(tool.name) or self._toolset.corrections(tool)
        if not tool.spec.is_custom:
            return
        schema = tool.spec.input_schema
        declared = schema.get("properties", {})
        if not tool.spec.description.strip():
            yield "It has no description, and the model chooses by that."
        for name in _undescribed(schema):
            yield f"The parameter {name} has no description."
        for name in schema.get("required", ()):
            if name not in declared:
                yield f"{name} is required, but is not among the schema's properties."
        if tool.path in self._code and tool.path and tool.line and not tool.stale:
            for name in arguments_read(self._code[tool.path]).get(tool.line, ()):
                if name not in declared:
                    yield f"execute reads {name}, which the schema does not declare, so the model will not send it."
        if similar := self._similar.get(tool.name):
            yield f"Its description is nearly that of {', '.join(similar)}. Say when to use each."


def _undescribed(schema: object, within: str = "") -> Iterator[str]:
    """A described parameter may explain its own members, so only those of the others are examined."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for name, parameter in properties.items() if isinstance(properties, dict) else ():
        if not isinstance(parameter, dict):
            yield within + name
        elif not (str(parameter.get("description") or "").strip() or "$ref" in parameter):
            yield within + name
            yield from _undescribed(parameter.get("items", parameter), f"{within}{name}.")
