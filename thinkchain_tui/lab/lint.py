"""Flaws in a definition that the API lets through, but that cost the model a right choice or a right call."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from thinkchain_tui.lab.parameters import arguments_read
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.workbench.bench import Workbench

ALIKE = 0.8
"""Two descriptions are near duplicates when they have this share of all their words in common."""
TWINS_SHOWN = 3


class Lint:
    """Of the tools as they are when it is made."""

    def __init__(self, bench: Workbench) -> None:
        self.tools, self._files = bench.registry.tools, bench.folders.files
        stale = (tool.stale for tool in self.tools.values() if tool.stale)
        self.faults = list(dict.fromkeys([*bench.registry.faults, *stale]))
        """What does not load. An invalid schema is among these."""
        self._found: dict[str, list[str]] = {}
        self._users: defaultdict[str, list[Tool]] = defaultdict(list)
        for tool in bench.registry.switched_on:
            for word in _words(tool.spec.description):
                self._users[word].append(tool)

    def findings(self, name: str) -> list[str]:
        if name not in self._found and (tool := self.tools.get(name)):
            self._found[name] = list(self._examine(tool))
        return self._found.get(name, [])

    def _examine(self, tool: Tool) -> Iterator[str]:
        schema = tool.spec.input_schema
        declared = schema.get("properties", {})
        if not tool.spec.description.strip():
            yield "It has no description, and the model chooses by that."
        for name in _undescribed(schema):
            yield f"The parameter {name} has no description."
        for name in schema.get("required", ()):
            if name not in declared:
                yield f"{name} is required, but is not among the schema's properties."
        if tool.path in self._files and tool.path and tool.line and not tool.stale:
            for name in arguments_read(self._files[tool.path].snapshot.source).get(tool.line, ()):
                if name not in declared:
                    yield f"execute reads {name}, which the schema does not declare, so the model will not send it."
        if twins := list(itertools.islice(self._twins(tool), TWINS_SHOWN)):
            yield f"Its description is nearly that of {', '.join(twins)}. Say when to use each."

    def _twins(self, tool: Tool) -> Iterator[str]:
        words, seen = _words(tool.spec.description), {tool.name}
        # A twin lacks only a few of these words, so it must have one of the rarest.
        rarest = sorted(words, key=lambda word: (len(self._users[word]), word))[: round(len(words) * (1 - ALIKE)) + 1]
        for other in (other for word in rarest for other in self._users[word] if other.name not in seen):
            seen.add(other.name)
            theirs = _words(other.spec.description)
            if len(words & theirs) >= ALIKE * len(words | theirs):
                yield other.name


@functools.lru_cache(maxsize=4096)
def _words(description: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in re.findall(r"\w+", description.lower()))


def _undescribed(schema: object, within: str = "") -> Iterator[str]:
    """A described parameter may explain its own members, so only those of the others are examined."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    for name, parameter in properties.items() if isinstance(properties, dict) else ():
        if not isinstance(parameter, dict):
            yield within + name
        elif not (str(parameter.get("description") or "").strip() or "$ref" in parameter):
            yield within + name
            yield from _undescribed(parameter.get("items", parameter), f"{within}{name}.")
