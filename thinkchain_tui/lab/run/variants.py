"""A variant: a value that overlays a run's settings and definitions, and changes no file and no shared object."""

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from thinkchain_tui.config import settings
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.results import BASELINE
from thinkchain_tui.toolbox.toolset import Overlay, Toolset
from thinkchain_tui.workbench.run import Run

LONGEST_CHANGE = 300
SHARED = ("base_url", "provider", "python", "sources", "read_only", "servers", "spending_cap", "theme", "keys", "bell")
"""Settings that belong to the app or to what all runs share."""
AXES = {"model": "model", "effort": "thinking", "thinking": "thinking", "think-first": "think_first"}
"""What --vary takes. Any other axis is a tool, to be switched on and off."""


@dataclass(frozen=True, slots=True)
class Variant:
    name: str = BASELINE
    settings: Mapping[str, Any] = field(default_factory=dict)
    tools: Mapping[str, bool] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """By `tool` or `tool.parameter`."""
    extras: Mapping[str, Json] = field(default_factory=dict)
    """By tool, other fields of its definition. One that is false or empty is taken out."""
    axes: Mapping[str, str] = field(default_factory=dict)
    """The values of --vary, as the user wrote them."""

    @property
    def redefined(self) -> set[str]:
        return self._overlay.redefined

    @property
    def _overlay(self) -> Overlay:
        return Overlay(descriptions=self.descriptions, extras=self.extras)

    @property
    def changes(self) -> tuple[str, ...]:
        """Each thing that it changes, for the reader of a report."""
        values = {**self.settings, **{f"the description of {key}": text for key, text in self.descriptions.items()}}
        values |= {f"{key} of {tool}": value for tool, extras in self.extras.items() for key, value in extras.items()}
        changes = [f"{name} to {json.dumps(value, ensure_ascii=False)}" for name, value in values.items()]
        changes += [f"{tool} to {'on' if is_on else 'off'}" for tool, is_on in self.tools.items()]
        return tuple(one_line(change, LONGEST_CHANGE) for change in changes)

    def applied_to(self, run: Run) -> Run:
        base, values = run.settings, {**self.settings, "tools": self.tools}
        values |= {name: {**getattr(base, name), **each} for name, each in values.items() if isinstance(each, Mapping)}
        overlay = replace(
            run.overlay,
            only=run.overlay.only and [name for name in run.overlay.only if self.tools.get(name, True)],
            descriptions={**run.overlay.descriptions, **self.descriptions},
            extras={**run.overlay.extras, **self.extras},
        )
        return replace(run, overlay=overlay).with_settings(replace(base, **values))

    def redefine(self, spec: ToolSpec) -> ToolSpec:
        return self._overlay.redefine(spec)


def varied(variants: Sequence[Variant], axes: Sequence[str], tools: Toolset | None) -> list[Variant]:
    """Each variant in every combination of axes such as `model=sonnet,haiku`. An agent's tools are not yet known."""
    found = []
    for variant, *chosen in itertools.product(variants, *(_axis(axis, tools) for axis in axes)):
        values = {key: value for each in chosen for key, value in each.settings.items()}
        switches = {key: value for each in chosen for key, value in each.tools.items()}
        if len(values) + len(switches) < len(chosen):
            raise ConfigError("Two axes vary the same thing. Join their values with a comma.")
        written = {axis: value for each in chosen for axis, value in each.axes.items()}
        words = [f"{axis}={value}" for axis, value in written.items()]
        name = " ".join(words if words and variant.name == BASELINE else [variant.name, *words])
        values, switches = {**variant.settings, **values}, {**variant.tools, **switches}
        found.append(replace(variant, name=name, axes=written, settings=values, tools=switches))
    return found


def _axis(axis: str, tools: Toolset | None) -> list[Variant]:
    name, _, listed = (part.strip() for part in axis.partition("="))
    if not (values := [value.strip() for value in listed.split(",") if value.strip()]):
        raise ConfigError(f"Write NAME=VALUE,VALUE, such as effort=low,high, not {axis!r}.")
    if key := AXES.get(name.lower().replace("_", "-")):
        return [Variant(settings={key: settings.parse(key, value)}, axes={name: value}) for value in values]
    if tools and name not in tools.by_name:
        raise ConfigError(f"Cannot vary {name}. Give {', '.join(AXES)}, or the name of a tool.")
    return [Variant(tools={name: settings.parse("tools", value)}, axes={name: value}) for value in values]
