"""The descriptions in a tool's definition, each by `tool` or `tool.parameter`."""

from collections.abc import Mapping
from dataclasses import replace

from thinkchain_tui.core.journal.records import Json, ToolSpec


def descriptions_of(spec: ToolSpec) -> dict[str, str]:
    parameters = {f"{spec.name}.{name}": str(each.get("description", "")) for name, each in _parameters(spec).items()}
    return {spec.name: spec.description, **parameters}


def described(spec: ToolSpec, descriptions: Mapping[str, str]) -> ToolSpec:
    """The same definition, with those of the descriptions that name it."""
    changed = {
        name: parameter | {"description": descriptions[key]}
        for name, parameter in _parameters(spec).items()
        if (key := f"{spec.name}.{name}") in descriptions
    }
    schema = spec.input_schema
    schema = schema | {"properties": schema["properties"] | changed} if changed else schema
    return replace(spec, description=descriptions.get(spec.name, spec.description), input_schema=schema)


def _parameters(spec: ToolSpec) -> dict[str, Json]:
    properties = spec.input_schema.get("properties")
    items = properties.items() if isinstance(properties, dict) else ()
    return {name: each for name, each in items if isinstance(each, dict)}
