"""A file of prompts with the tool that each should draw, and the variants of the settings to try them under."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.config import settings
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.documents import Table, read_document
from thinkchain_tui.lab.probes import Probe, prompt_from_file
from thinkchain_tui.lab.samples import NO_TOOL
from thinkchain_tui.lab.sampling import DEFAULT_SAMPLES, MOST_SAMPLES
from thinkchain_tui.workbench.workbench import Workbench

AXES = {"model": "model", "effort": "thinking", "thinking": "thinking", "think-first": "think_first"}
"""Any other axis is a tool, to be switched on and off."""


@dataclass(frozen=True, slots=True)
class PromptFile:
    probes: list[tuple[str, Probe]]
    """Each with its prompt's text."""
    samples: int
    pass_rate: float


@dataclass(frozen=True, slots=True)
class Variant:
    values: dict[str, str]
    """By axis, as the user wrote them."""
    settings: Json
    tools: dict[str, bool]

    @property
    def label(self) -> str:
        return " ".join(f"{axis}={value}" for axis, value in self.values.items())

    @contextlib.contextmanager
    def in_force(self, bench: Workbench) -> Iterator[None]:
        preferences, flags = bench.shared.preferences, bench.shared.preferences.flags
        preferences.flags = flags | self.settings | {"tools": flags.get("tools", {}) | self.tools}
        preferences.reload()
        try:
            yield
        finally:
            preferences.flags = flags
            preferences.reload()


def read_prompts(bench: Workbench, path: Path) -> PromptFile:
    document = read_document(path, str(path), ("samples", "pass_rate", "prompt"))
    tables = document.tables("prompt", ("text", "expect"))
    if not tables:
        document.refuse("there is no prompt. Add a line [[prompt]], and under it text and expect.")
    texts = [table.required("text") for table in tables]
    return PromptFile(
        [
            (text, Probe(_expected(bench, each), (prompt_from_file(bench, text),)))
            for text, each in zip(texts, tables, strict=True)
        ],
        document.whole("samples", DEFAULT_SAMPLES, 1, MOST_SAMPLES),
        document.number("pass_rate", 0, 0, 1),
    )


def variants(bench: Workbench, axes: Sequence[str]) -> list[Variant]:
    """Every combination of axes such as `model=sonnet,haiku`."""
    found = []
    for chosen in itertools.product(*(_axis(bench, axis) for axis in axes)):
        merged = {key: value for each in chosen for key, value in each.settings.items()}
        tools = {key: value for each in chosen for key, value in each.tools.items()}
        if len(merged) + len(tools) < len(chosen):
            raise ConfigError("Two axes vary the same thing. Join their values with a comma.")
        found.append(Variant({axis: value for each in chosen for axis, value in each.values.items()}, merged, tools))
    return found


def _axis(bench: Workbench, axis: str) -> list[Variant]:
    name, _, listed = (part.strip() for part in axis.partition("="))
    if not (values := [value.strip() for value in listed.split(",") if value.strip()]):
        raise ConfigError(f"Write NAME=VALUE,VALUE, such as effort=low,high, not {axis!r}.")
    if key := AXES.get(name.lower().replace("_", "-")):
        return [Variant({name: value}, {key: settings.parse(key, value)}, {}) for value in values]
    if name not in bench.toolset.by_name:
        raise ConfigError(f"Cannot vary {name}. Give {', '.join(AXES)}, or the name of a tool.")
    return [Variant({name: value}, {}, {name: settings.parse("tools", value)}) for value in values]


def _expected(bench: Workbench, table: Table) -> tuple[str, ...]:
    if table.get("expect") is None:
        table.refuse('expect is missing. Give the name of a tool, or "none".')
    names = tuple(name.strip() for name in table.texts("expect"))
    if len(names) == 1 and names[0].lower() in ("none", NO_TOOL) and names[0] not in bench.toolset.by_name:
        return ()
    try:
        return tuple(bench.toolset.require(name).name for name in names)
    except UserError as error:
        table.refuse(str(error))
