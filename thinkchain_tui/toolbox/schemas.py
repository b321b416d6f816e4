"""Checking a definition before the API sees it, and arguments before the tool does."""

import functools
import itertools
import json
import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from thinkchain_tui import lazy
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.values import is_deeper_than
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.api_types import entry_fault
from thinkchain_tui.toolbox.patterns import is_readable, matches
from thinkchain_tui.toolbox.schema_drafts import DEPTH_LIMIT, map_schemas, to_draft_2020

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
PROPERTY = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
UNIONS = ("oneOf", "anyOf", "allOf")
DEFINITION_LIMIT = 256_000
COMPLAINTS_SHOWN = 5


def definition_fault(spec: ToolSpec) -> str:
    """Why the API would refuse this tool, and with it the whole request. Empty if it would not."""
    schema: Any = spec.input_schema
    if not NAME.fullmatch(spec.name):
        return f"the name {spec.name!r} must be 1 to 64 letters, digits, _ or -"
    if is_deeper_than(schema, DEPTH_LIMIT):
        return f"input_schema is nested more than {DEPTH_LIMIT} levels deep"
    try:
        json.dumps([schema, spec.extras], allow_nan=False)
    except ValueError:
        return "the definition holds NaN or an infinity, which JSON does not allow"
    if not spec.is_custom:  # it has no description or schema
        return entry_fault(spec)
    if not isinstance(spec.description, str):
        return "description must be text"
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return 'input_schema must be a dict with "type": "object"'
    if unions := [word for word in UNIONS if word in schema]:
        return f"the API takes no {unions[0]} at the root of input_schema: move it into a property"
    if len(json.dumps(schema)) + len(spec.description) > DEFINITION_LIMIT:
        return f"the description and schema are longer than {DEFINITION_LIMIT:,} characters"
    no_formats = lazy.jsonschema.FormatChecker(())  # or a pattern would have to be Python's
    try:
        lazy.jsonschema.Draft202012Validator.check_schema(to_draft_2020(schema), format_checker=no_formats)
    except lazy.jsonschema.SchemaError as error:
        return f"input_schema is not valid at {error.json_path}: {error.message[:200]}"
    if odd := [key for key in schema.get("properties", ()) if not PROPERTY.fullmatch(key)]:
        return f"the parameter name {odd[0]!r} must be 1 to 64 letters, digits, _, . or -"
    return ""


def argument_fault(schema: Json, arguments: Json) -> str:
    """What is wrong with the arguments, in words that let the model try again. Empty if nothing is."""
    try:
        found = itertools.islice(_validator(json.dumps(schema)).iter_errors(arguments), COMPLAINTS_SHOWN)
        errors = [lazy.jsonschema.exceptions.best_match([error]) for error in found]
    except lazy.referencing.exceptions.Unresolvable:
        return ""
    except (RecursionError, UserError) as error:
        return f"the tool's schema cannot be applied: {error}"
    complaints = (f"{error.json_path.removeprefix('$').lstrip('.')}: {_brief(error.message)}" for error in errors)
    return "; ".join(complaint.removeprefix(": ") for complaint in complaints)


def referenced(reference: object, root: Json) -> Any:
    """What a `$ref` leads to within the schema, or None."""
    if not isinstance(reference, str):
        return None
    resource = lazy.referencing.jsonschema.DRAFT202012.create_resource(root)
    try:
        return lazy.referencing.Registry().resolver_with_root(resource).lookup(reference).contents
    except (lazy.referencing.exceptions.Unresolvable, ValueError, TypeError):
        return None


@functools.lru_cache(maxsize=1024)
def _validator(schema: str) -> Any:
    # An empty registry, so that a $ref is never fetched.
    return _validator_class()(_checkable(to_draft_2020(json.loads(schema))), registry=lazy.referencing.Registry())


def _checkable(schema: Json) -> Any:
    """The schema without the rules that only the tool's own server can apply. It never refuses more than before."""
    is_partial = has_key_patterns = False

    def resolves(reference: str) -> bool:
        return isinstance(referenced(reference, schema), dict | bool)

    def pruned(part: Json) -> Json:
        nonlocal is_partial, has_key_patterns
        unknown = [
            key for key, known in (("$ref", resolves), ("pattern", is_readable)) if key in part and not known(part[key])
        ]
        if not all(map(is_readable, part.get("patternProperties", ()))):
            unknown += ["patternProperties", "additionalProperties"]
        is_partial, has_key_patterns = is_partial or bool(unknown), has_key_patterns or "patternProperties" in part
        return _without(part, "$schema", *unknown)  # a $schema would switch to a validator with no time limit

    def lenient(part: Json) -> Json:
        if is_partial:  # under these keywords, a rule that is missing could turn into a refusal
            part = _without(part, "not", "if", "maxContains", "unevaluatedItems", "unevaluatedProperties")
            if "oneOf" in part:
                part["allOf"] = [*part.get("allOf", ()), {"anyOf": part.pop("oneOf")}]
        return _without(part, "unevaluatedProperties") if has_key_patterns else part  # it has no time limit either

    return map_schemas(lenient, map_schemas(pruned, schema))


def _without(schema: Json, *keywords: str) -> Json:
    return {key: value for key, value in schema.items() if key not in keywords}


@functools.cache
def _validator_class() -> Any:
    """Draft 2020-12, with a time limit on every pattern, and numbers read as the decimals that were written."""
    usual = lazy.jsonschema.Draft202012Validator.VALIDATORS

    def pattern(validator: Any, wanted: str, instance: Any, schema: Json) -> Iterator[lazy.jsonschema.ValidationError]:
        if isinstance(instance, str) and not matches(wanted, instance):
            yield lazy.jsonschema.ValidationError(f"{instance!r} does not match {wanted!r}")

    def pattern_properties(validator: Any, patterns: Json, instance: Any, schema: Json) -> Iterator[Any]:
        for key, wanted in itertools.product(instance if isinstance(instance, dict) else (), patterns):
            if matches(wanted, key):
                yield from validator.descend(instance[key], patterns[wanted], path=key, schema_path=wanted)

    def additional_properties(validator: Any, allowed: Any, instance: Any, schema: Json) -> Any:
        if isinstance(instance, dict) and (patterns := schema.get("patternProperties")):
            instance = {key: instance[key] for key in instance if not any(matches(each, key) for each in patterns)}
            schema = _without(schema, "patternProperties")
        return usual["additionalProperties"](validator, allowed, instance, schema)

    def multiple_of(
        validator: Any, step: float, instance: Any, schema: Json
    ) -> Iterator[lazy.jsonschema.ValidationError]:
        if validator.is_type(instance, "number") and _as_written(instance) % _as_written(step):
            yield lazy.jsonschema.ValidationError(f"{instance!r} is not a multiple of {step}")

    own = {
        "pattern": pattern,
        "patternProperties": pattern_properties,
        "additionalProperties": additional_properties,
        "multipleOf": multiple_of,
    }
    return lazy.jsonschema.validators.extend(lazy.jsonschema.Draft202012Validator, own)  # type: ignore[no-untyped-call]


def _as_written(number: float) -> Fraction:
    """In binary, 19.99 is no multiple of 0.01."""
    return Fraction(repr(number) if isinstance(number, float) else number)


def _brief(message: str) -> str:
    return message if len(message) <= 300 else f"{message[:150]} … {message[-150:]}"
