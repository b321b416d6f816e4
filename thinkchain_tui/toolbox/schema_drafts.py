"""Converts the older drafts of JSON Schema to draft 2020-12, the only one that the API takes."""

import re
from collections.abc import Callable
from typing import Any

from thinkchain_tui.core.journal.records import Json

DEPTH_LIMIT = 64
HOLD_SCHEMAS = frozenset(
    {
        *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"),
        *("additionalProperties", "unevaluatedProperties", "propertyNames"),
        *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
    }
)
HOLD_NAMED_SCHEMAS = frozenset(
    ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies")
)


def to_draft_2020(schema: Json) -> Json:
    """The same rules in today's keywords. A schema that uses no older form is returned as it is."""
    converted: Json = map_schemas(_converted, schema)
    return schema if converted == schema else {key: value for key, value in converted.items() if key != "$schema"}


def map_schemas(change: Callable[[Json], Json], schema: Any, depth: int = 0) -> Any:
    """A copy with `change` applied to every subschema. Data, such as a default, and malformed parts are left alone."""
    if depth > DEPTH_LIMIT:
        return schema
    if isinstance(schema, list):
        return [map_schemas(change, each, depth + 1) for each in schema]
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for key in schema.keys() & HOLD_SCHEMAS:
        copy[key] = map_schemas(change, schema[key], depth + 1)
    for key in schema.keys() & HOLD_NAMED_SCHEMAS:
        if isinstance(schema[key], dict):
            copy[key] = {name: map_schemas(change, each, depth + 1) for name, each in schema[key].items()}
    return change(copy)


def _converted(schema: Json) -> Json:
    if isinstance(schema.get("items"), list):  # a tuple
        if members := schema.pop("items"):
            schema["prefixItems"] = members
        if "additionalItems" in schema:
            schema["items"] = schema.pop("additionalItems")
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(schema.get(flag), bool) and schema.pop(flag) and bound in schema:
            schema[flag] = schema.pop(bound)
    if isinstance(schema.get("dependencies"), dict):
        for name, needs in schema.pop("dependencies").items():
            key = "dependentRequired" if isinstance(needs, list) else "dependentSchemas"
            schema[key] = {**schema[key], name: needs} if isinstance(schema.get(key), dict) else {name: needs}
    if isinstance(schema.get("$id"), str) and re.fullmatch(r"#.+", schema["$id"]):
        anchor = schema.pop("$id")[1:]
        schema |= {} if anchor.startswith("/") else {"$anchor": anchor}
    if isinstance(schema.get("$ref"), str):  # zod points into a tuple for a type that it has written once
        schema["$ref"] = re.sub(r"/items/(?=\d+(/|$))", "/prefixItems/", schema["$ref"])
    return schema
