"""Checking a definition before the API sees it, and arguments before the tool does."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.values import is_deeper_than
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.patterns import matches

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
PROPERTY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
UNIONS = ("oneOf", "anyOf", "allOf")
DEFINITION_LIMIT = 256_000
DEPTH_LIMIT = 64
COMPLAINTS_SHOWN = 5


def definition_fault(spec: ToolSpec) -> str:
    """Why the API would refuse this tool, and with it the whole request. Empty if it would not."""
    import jsonschema

    schema: Any = spec.input_schema
    if not NAME.fullmatch(spec.name):
        return f"the name {spec.name!r} must be 1 to 64 letters, digits, _ or -"
    if not isinstance(spec.description, str):
        return "description must be text"
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return 'input_schema must be a dict with "type": "object"'
    if unions := [word for word in UNIONS if word in schema]:
        return f"the API takes no {unions[0]} at the root of input_schema: move it into a property"
    if is_deeper_than(schema, DEPTH_LIMIT):
        return f"input_schema is nested more than {DEPTH_LIMIT} levels deep"
    if len(json.dumps(schema)) + len(spec.description) > DEFINITION_LIMIT:
        return f"the description and schema are longer than {DEFINITION_LIMIT:,} characters"
    try:
        _validator_class(schema).check_schema(schema, format_checker=None)
    except jsonschema.SchemaError as error:
        return f"input_schema is not valid at {error.json_path}: {error.message[:200]}"
    if odd := [key for key in schema.get("properties", ()) if not PROPERTY.fullmatch(key)]:
        return f"the parameter name {odd[0]!r} must be 1 to 64 letters, digits, _, . or -"
    return ""


def argument_fault(schema: Json, arguments: Json) -> str:
    """What is wrong with the arguments, in words that let the model try again. Empty if nothing is."""
    import jsonschema
    import referencing

    # An empty registry, so that a $ref is never fetched.
    validator = _with_safe_patterns(_validator_class(schema))(schema, registry=referencing.Registry())
    try:
        errors = [jsonschema.exceptions.best_match([error]) for error in validator.iter_errors(arguments)]
    except (referencing.exceptions.Unresolvable, re.error, RecursionError, UserError) as error:
        return f"the tool's schema cannot be applied: {error}"
    complaints = (f"{error.json_path.removeprefix('$').lstrip('.')}: {_brief(error.message)}" for error in errors)
    return "; ".join([complaint.removeprefix(": ") for complaint in complaints][:COMPLAINTS_SHOWN])


def _validator_class(schema: Json) -> Any:
    import jsonschema

    if not isinstance(schema.get("$schema"), str):
        return jsonschema.Draft202012Validator
    return jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)


@functools.cache
def _with_safe_patterns(validator_class: Any) -> Any:
    import jsonschema

    def pattern(validator: Any, wanted: str, instance: Any, schema: Json) -> Iterator[jsonschema.ValidationError]:
        if isinstance(instance, str) and not matches(wanted, instance):
            yield jsonschema.ValidationError(f"{instance!r} does not match {wanted!r}")

    return jsonschema.validators.extend(validator_class, {"pattern": pattern})  # type: ignore[no-untyped-call]


def _brief(message: str) -> str:
    return message if len(message) <= 300 else f"{message[:150]} … {message[-150:]}"
