"""Fills in the defaults that a tool's schema gives for what a call left out, at any depth."""

from collections.abc import Iterator
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.schemas import argument_fault, referenced

NESTED_DEFAULTS = 3
"""A default may lack fields that have defaults in turn, and in a recursive schema that has no end."""


def with_defaults(arguments: Json, schema: Json) -> Json:
    filled: Json = _filled(arguments, schema, root=schema, depth=0)
    return filled


def _filled(value: Any, schema: Any, *, root: Json, depth: int) -> Any:
    if not isinstance(value, dict | list):
        return value
    for part in list(_parts(schema, value, root=root)):
        if isinstance(value, list):
            value = [
                _filled(item, _item_schema(part, index), root=root, depth=depth) for index, item in enumerate(value)
            ]
        else:
            value = _filled_object(value, part, root=root, depth=depth)
    return value


def _filled_object(value: Json, schema: Json, *, root: Json, depth: int) -> Json:
    properties = schema.get("properties") or {}
    others = schema.get("additionalProperties")
    filled = {name: _filled(each, properties.get(name, others), root=root, depth=depth) for name, each in value.items()}
    for name, inner in properties.items():
        if name in value or depth == NESTED_DEFAULTS:
            continue
        if defaults := [part["default"] for part in _parts(inner, None, root=root) if "default" in part]:
            filled[name] = _filled(defaults[0], inner, root=root, depth=depth + 1)
    return filled


def _item_schema(schema: Json, index: int) -> Any:
    first = schema.get("prefixItems") or ()
    return first[index] if index < len(first) else schema.get("items")


def _parts(schema: Any, value: Any, *, root: Json) -> Iterator[Json]:
    """The schema, and those that it refers to or combines. Of alternatives, the first that the value fits."""
    waiting, seen = [schema], set[int]()
    while waiting:
        part = waiting.pop(0)
        if not isinstance(part, dict) or id(part) in seen:
            continue
        seen.add(id(part))
        yield part
        waiting += [referenced(part.get("$ref"), root), *part.get("allOf", ())]
        if value is not None:
            options = (*part.get("anyOf", ()), *part.get("oneOf", ()))
            waiting.append(next((option for option in options if _fits(value, option, root)), None))


def _fits(value: Any, schema: Any, root: Json) -> bool:
    definitions: Json = {key: root[key] for key in ("$defs", "definitions") if key in root}
    return not argument_fault({**definitions, "properties": {"value": schema}}, {"value": value})
