"""Schemas in older drafts, and rules that only a tool's own server can apply."""

import pytest

from tests.support.api import call, say
from tests.support.reading import statuses
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.toolbox import patterns
from thinkchain_tui.toolbox.mcp.client.definitions import define
from thinkchain_tui.toolbox.schema_drafts import to_draft_2020
from thinkchain_tui.toolbox.schemas import argument_fault, definition_fault
from thinkchain_tui.toolbox.toolset import Overlay

NUMBER, TEXT = {"type": "number"}, {"type": "string"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
PAIR = {"type": "array", "items": [NUMBER, TEXT], "additionalItems": False}
SLOW = "^(a|aa)+$"


def takes(**properties):
    return {"type": "object", "properties": properties}


@pytest.mark.parametrize("declared", [{}, DRAFT_7], ids=["undeclared", "declared"])
@pytest.mark.parametrize(
    ("old", "good", "bad"),
    [
        (PAIR, [1, "a"], [1, "a", 2]),
        ({"anyOf": [{"type": "array", "items": PAIR}]}, [[1, "a"]], [["a", 1]]),
        ({"items": [], "additionalItems": NUMBER}, [1], ["a"]),
        ({"items": [NUMBER, {"$ref": "#/properties/x/items/0"}]}, [1, 2], [1, "a"]),
        ({"minimum": 0, "exclusiveMinimum": True}, 1, 0),
        ({"maximum": 5, "exclusiveMaximum": False}, 5, 6),
        ({"dependencies": {"a": ["b"], "c": {"required": ["d"]}}}, {"a": 1, "b": 1}, {"c": 1}),
        ({"definitions": {"n": {"$id": "#n", **NUMBER}}, "items": {"$ref": "#n"}}, [1], ["a"]),
    ],
)
def test_an_older_form_is_converted_and_means_the_same(old, good, bad, declared):
    schema = takes(x=old) | declared

    assert definition_fault(ToolSpec("t", "", schema)) == ""
    assert "$schema" not in to_draft_2020(schema)
    assert not argument_fault(schema, {"x": good}) and argument_fault(schema, {"x": bad})


def test_data_and_names_that_only_look_like_older_forms_are_left_alone():
    schema = takes(items={"default": {"items": [1]}}, dependencies=TEXT, exclusiveMinimum=True) | DRAFT_7

    assert to_draft_2020(schema) is schema


async def test_a_tuple_is_converted_whichever_source_it_comes_from(api, project):
    schema, sent = takes(at=PAIR) | DRAFT_7, takes(at={"type": "array", "prefixItems": [NUMBER, TEXT], "items": False})
    project.tool("mine", "return 'ran'", input_schema=schema)
    api.script([call("mine", at=[1, "a"]), call("mine", at=["a"])], [say("Done.")])
    bench = await project.open()

    assert await bench.send("go") == "done"

    assert (api.requests[0].tools["mine"]["input_schema"], statuses(bench)) == (sent, ["ok", "invalid"])
    assert Overlay({"t": ToolSpec("t", "", schema)}).over({})["t"].spec.input_schema == sent
    assert define({"name": "t", "inputSchema": takes(at=PAIR)}).fault == ""


@pytest.mark.parametrize(
    "rule",
    [
        {"$ref": "#/$defs/Missing"},
        {"$ref": "other.json#/Area"},
        {"pattern": r"^[\u{20}-\u{7e}]+$"},
        {"pattern": "^[^]*[c]$"},
        {"not": {"$ref": "#/$defs/Missing"}},
        {"oneOf": [{"pattern": r"\u{61}"}, {"pattern": r"\u{7a}"}]},
    ],
)
def test_a_rule_that_cannot_be_applied_is_left_to_the_server_and_the_rest_still_holds(rule):
    schema = takes(x=rule, count=NUMBER)

    assert argument_fault(schema, {"x": "abc", "count": 1}) == ""
    assert argument_fault(schema, {"x": "abc", "count": "one"}) == "count: 'one' is not of type 'number'"


def test_patterns_for_keys_are_applied_unless_they_cannot_be_read():
    def fault(pattern, arguments):
        return argument_fault({"patternProperties": {pattern: NUMBER}, "additionalProperties": False}, arguments)

    assert fault(r"^\p{L}+$", {"é": 1}) == fault(r"^\u{61}$", {"a": 1}) == ""
    assert "not of type 'number'" in fault("^a", {"a": "x"}) and "'b' was unexpected" in fault("^a", {"b": 1})


@pytest.mark.parametrize("first", [{}, {"additionalProperties": False}, {"unevaluatedProperties": False}])
def test_a_slow_pattern_for_keys_is_stopped(first, monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.02)
    schema = takes(inner={"$ref": "#"}) | first | {"patternProperties": {SLOW: {}}} | DRAFT_7

    assert f"/{SLOW}/ took over" in argument_fault(schema, {"inner": {"a" * 200 + "!": 1}})


@pytest.mark.parametrize(
    ("number", "step", "fits"),
    [(19.99, 0.01, True), (0.3, 0.1, True), (10**400, 0.5, True), (19.995, 0.01, False), (7, 2, False)],
    ids=["cents", "tenths", "huge", "half a cent", "odd"],
)
def test_a_multiple_is_judged_in_decimal(number, step, fits):
    assert bool(argument_fault(takes(x={"multipleOf": step}), {"x": number})) != fits
