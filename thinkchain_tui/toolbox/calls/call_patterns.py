"""What a call should look like: its tool, and its arguments by value or by JSON Schema."""

import json
from dataclasses import dataclass, field
from typing import Any

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.defaults import with_defaults
from thinkchain_tui.toolbox.patterns import matches
from thinkchain_tui.toolbox.schemas import argument_fault

IMPLIED_TYPES = {
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "string": ("pattern", "minLength", "maxLength"),
    "array": ("items", "prefixItems", "contains", "minItems", "maxItems", "uniqueItems"),
    "object": ("properties", "required", "patternProperties", "additionalProperties", "minProperties", "maxProperties"),
}
"""In JSON Schema a bound holds only for its own type, so "99" would pass `maximum = 20`. Nobody means that."""
ABOUT_VALUES = ("$schema", "$defs", "definitions", "properties")
"""The keywords of a tool's schema that hold for each argument, whichever others are given."""


@dataclass(frozen=True, slots=True)
class CallPattern:
    """A tool, and what some of a call's arguments must be. Arguments that it does not mention may be anything."""

    tool: str
    arguments: Json = field(default_factory=dict)
    where: dict[str, Json] = field(default_factory=dict)
    error: bool = False
    """Whether the call is to end in an error."""

    def mismatches(self, given: Json, spec: ToolSpec | None) -> list[str]:
        """How a call of this tool differs. An argument that was left out counts as its default in the schema."""
        schema = spec.input_schema if spec else {}
        values = with_defaults(given, schema) if self.arguments or self.where else given
        exact = with_defaults(self.arguments, schema) if self.arguments else {}
        wanted = [
            (name, shown(value), name in values and same(values[name], exact[name]))
            for name, value in self.arguments.items()
        ]
        wanted += [
            (name, described(bounds), name in values and _fits(values[name], bounds))
            for name, bounds in self.where.items()
        ]
        return [
            f"{name} was {shown(values[name]) if name in values else 'left out'}, expected {expected}"
            for name, expected, holds in wanted
            if not holds
        ]

    def schema_fault(self, spec: ToolSpec) -> str:
        """Why the tool's schema refuses one of these values, so that no call could match. It is empty if none is."""
        defaults = with_defaults({}, spec.input_schema)
        values = {
            name: value
            for name, value in self.arguments.items()
            if not (name in defaults and same(defaults[name], value))
        }
        schema = {key: each for key, each in spec.input_schema.items() if key in ABOUT_VALUES}
        return argument_fault(schema, values) if values else ""


def same(first: Any, second: Any) -> bool:
    """Equality as JSON has it: 1 is 1.0, but it is not true."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same, first, second))
    return isinstance(first, bool) == isinstance(second, bool) and bool(first == second)


def shown(value: Any) -> str:
    return one_line(json.dumps(value, ensure_ascii=False), 120)


def search(pattern: str, text: str) -> bool:
    try:
        return matches(pattern, text)
    except UserError as error:
        raise UserError(f"Could not be graded: {error}.") from error


def _fits(value: Any, schema: Json) -> bool:
    rest = {key: each for key, each in _as_meant(schema).items() if key != "pattern"}
    if "pattern" in schema and isinstance(value, str) and not search(schema["pattern"], value):
        return False
    return not argument_fault({"type": "object", "properties": {"value": rest}}, {"value": value})


def _as_meant(schema: Any) -> Any:
    """The schema in which, at any depth, a bound implies its type and a field that has bounds must be there."""
    if not isinstance(schema, dict):
        return schema
    meant: Json = {}
    if kinds := [kind for kind, keywords in IMPLIED_TYPES.items() if schema.keys() & keywords]:
        meant["type"] = kinds
    if "properties" in schema:
        meant["required"] = [name for name, each in schema["properties"].items() if each is not False]
    for key, each in schema.items():
        if key in ("properties", "patternProperties"):
            meant[key] = {name: _as_meant(inner) for name, inner in each.items()}
        elif key in ("prefixItems", "allOf", "anyOf", "oneOf"):
            meant[key] = [_as_meant(inner) for inner in each]
        elif key in ("items", "contains", "additionalProperties", "then", "else"):
            meant[key] = _as_meant(each)
        else:  # under `not` or `if`, an implied type would let more values pass
            meant[key] = each
    return meant


def described(schema: Json) -> str:
    match {key: value for key, value in schema.items() if key != "type"}:
        case {"minimum": least, "maximum": most, **rest} if not rest:
            return f"{least} to {most}"
        case {"minimum": least, **rest} if not rest:
            return f"at least {least}"
        case {"maximum": most, **rest} if not rest:
            return f"at most {most}"
        case {"pattern": pattern, **rest} if not rest:
            return f"text that matches /{pattern}/"
        case {"enum": options, **rest} if not rest:
            return f"one of {shown(options)}"
    return f"a value that fits {shown(schema)}"
