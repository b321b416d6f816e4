"""Reads a suite's `[variant.NAME]` tables."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from thinkchain_tui.config import settings
from thinkchain_tui.config.validation import suggestion
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.suite_tables import VariantTable
from thinkchain_tui.lab.report.results import BASELINE
from thinkchain_tui.lab.run.variants import SHARED, Variant
from thinkchain_tui.toolbox.api_fields import FIELDS, refusal_of


def read_variant(
    name: str, table: VariantTable, specs: Mapping[str, ToolSpec] | None, text_of: Callable[[str], str]
) -> Variant:
    """`text_of` reads a file that the suite names. With an agent there are no `specs` until it sends them."""
    if name.strip().lower() == BASELINE:
        raise UserError(f"{BASELINE} is the project as it stands. Give this variant another name.")
    extras: dict[str, Json] = {}
    for key in FIELDS:
        for tool, value in getattr(table, key).items():
            extras.setdefault(tool, {})[key] = list(value) if isinstance(value, tuple) else value
    values = dict(_settings(table.model_extra or {}, text_of))
    variant = Variant(name, values, table.tools, dict(_descriptions(table.descriptions)), extras)
    if specs is None:
        return variant
    if unknown := sorted(variant.redefined.union(variant.tools, values.get("guidance", ())) - specs.keys()):
        raise UserError(f"there is no tool named {unknown[0]}. {suggestion(unknown[0], list(specs))}")
    for tool, _, parameter in (key.partition(".") for key in variant.descriptions):
        if parameter and parameter not in (known := specs[tool].input_schema.get("properties", {})):
            raise UserError(f"descriptions: {tool} has no parameter {parameter}. It has: {', '.join(known) or 'none'}.")
    for tool in variant.redefined:
        if fault := refusal_of(variant.redefine(specs[tool])):
            raise UserError(f"{tool}: {fault}.")
    return variant


def _settings(written: Json, text_of: Callable[[str], str]) -> Iterator[tuple[str, Any]]:
    for key, value in written.items():
        name = settings.canonical("thinking" if key == "effort" else key)
        if name in SHARED:
            raise UserError(f"{name} is the same for every run. Evaluate twice, and compare with --against.")
        if name == "system_prompt_file":
            yield "system_prompt", text_of(settings.parse(name, value))
        elif not isinstance(getattr(settings.Settings(), name), dict):
            yield name, settings.parse(name, value)
        elif isinstance(value, dict):
            yield name, {entry: settings.parse(name, each) for entry, each in value.items()}
        else:
            raise UserError(f"{name} must be a table.")


def _descriptions(written: Json) -> Iterator[tuple[str, str]]:
    """TOML reads an unquoted `tool.parameter` as a table within the table."""
    for key, value in written.items():
        for name, text in (
            ((f"{key}.{inner}", each) for inner, each in value.items()) if isinstance(value, dict) else [(key, value)]
        ):
            if not isinstance(text, str):
                raise UserError(f"descriptions: {name} must be text in quotes.")
            yield name, text
