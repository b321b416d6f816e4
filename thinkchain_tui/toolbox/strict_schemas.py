"""The part of JSON Schema that the API can enforce for a strict tool."""

import graphlib
import re
from collections.abc import Iterator
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.schema_drafts import HOLD_NAMED_SCHEMAS, HOLD_SCHEMAS

ALLOWED = frozenset(
    {
        *("type", "enum", "const", "anyOf", "allOf", "$ref", "$defs", "definitions", "$schema"),
        *("properties", "required", "additionalProperties", "items", "minItems", "pattern", "format"),
        *("title", "description", "default"),
    }
)
REMEDIES = {
    "oneOf": "write anyOf",
    "nullable": 'add "null" to the type instead',
    "prefixItems": "use items, or an object with a property for each place",
}
FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "uri", "ipv4", "ipv6", "uuid")
_PATTERN_TOKEN = re.compile(r"\[(?:\\.|[^\]\\])*\]|(\\[1-9bBk]|\(\?<?[=!])|\\.")
"""Group 1 is what the API refuses. The other branches step over classes and harmless escapes."""


def strict_faults(schema: Json) -> Iterator[str]:
    """Each thing in the schema that strict mode refuses, with its place and its remedy."""
    for path, part in subschemas(schema):
        place = ".".join(path) or "the root"
        yield from (f"at {place}, {fault}" for fault in _faults_of(part))
    if is_recursive(schema):
        yield "the schema refers to itself: write out the levels that you need"


def optional_parameters(schema: Json) -> int:
    parts = (part for _, part in subschemas(schema))
    return sum(name not in part.get("required", ()) for part in parts for name in part.get("properties", ()))


def union_parameters(schema: Json) -> int:
    return sum("anyOf" in part or isinstance(part.get("type"), list) for _, part in subschemas(schema))


def is_recursive(schema: Json) -> bool:
    references = {
        "/".join(("#", *path)) + "/": part["$ref"].rstrip("/") + "/"
        for path, part in subschemas(schema)
        if isinstance(part.get("$ref"), str)
    }
    reached = {
        target: {inner for place, inner in references.items() if place.startswith(target)}
        for target in set(references.values())
    }
    try:
        graphlib.TopologicalSorter(reached).prepare()
    except graphlib.CycleError:
        return True
    return False


def subschemas(schema: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    """The schema and every one within it, each with the keys that lead to it."""
    if isinstance(schema, list):
        for index, each in enumerate(schema):
            yield from subschemas(each, (*path, str(index)))
    elif isinstance(schema, dict):
        yield path, schema
        for key, value in schema.items():
            if key in HOLD_SCHEMAS:
                yield from subschemas(value, (*path, key))
            elif key in HOLD_NAMED_SCHEMAS and isinstance(value, dict):
                for name, each in value.items():
                    yield from subschemas(each, (*path, key, name))


def _faults_of(part: Json) -> Iterator[str]:
    kinds = part["type"] if isinstance(part.get("type"), list) else [part.get("type")]
    if ("object" in kinds or "properties" in part) and part.get("additionalProperties") is not False:
        yield 'the object is open: add "additionalProperties": false'
    for keyword in part:
        if keyword not in ALLOWED:
            yield f"{keyword} is not supported: {REMEDIES.get(keyword, 'say it in the description instead')}"
    if part.get("minItems", 0) not in (0, 1):
        yield "minItems may only be 0 or 1: say it in the description instead"
    if "anyOf" in part and part.keys() & {"type", "properties"}:
        yield "anyOf stands beside type or properties: move them into its branches"
    joined = [each for each in part.get("allOf", ()) if isinstance(each, dict)]
    if len(joined) > 1 and any(each.keys() & {"$ref", "anyOf", "allOf"} for each in joined):
        yield "a part of allOf holds $ref, anyOf or allOf: merge the parts into one schema"
    if any(isinstance(value, dict | list) for value in (*part.get("enum", ()), part.get("const"))):
        yield "enum or const holds an object or an array: list only plain values"
    if not str(part.get("$ref", "#")).startswith("#"):
        yield "$ref leads outside the schema: copy its target into $defs"
    if part.get("format", FORMATS[0]) not in FORMATS:
        yield f"the format {part['format']} is not supported: remove it, or use one of {', '.join(FORMATS)}"
    if any(_PATTERN_TOKEN.findall(str(part.get("pattern", "")))):
        yield "the pattern has a backreference, a lookaround or \\b: simplify it"
