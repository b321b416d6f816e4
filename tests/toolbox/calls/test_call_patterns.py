import pytest

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.toolbox.calls.call_patterns import CallPattern

PARCEL = {"type": "object", "properties": {"to": {"type": "string"}, "rush": {"default": False}, "kg": {"default": 99}}}
REFERENCE = {"$ref": "#/$defs/Parcel"}
SCHEMA = {
    "type": "object",
    "$defs": {"Parcel": PARCEL, "Loop": {"properties": {"next": {"$ref": "#/$defs/Loop", "default": {}}}}},
    "properties": {
        "one": PARCEL,
        "maybe": {"anyOf": [{"type": "null"}, REFERENCE]},
        "many": {"type": "array", "items": REFERENCE},
        "loop": {"$ref": "#/$defs/Loop"},
    },
}
SHIP, OSLO = ToolSpec("ship", "", SCHEMA), {"to": "Oslo"}
LIGHT = {"properties": {"kg": {"maximum": 20}}}


@pytest.mark.parametrize("name, nest", [("one", dict), ("maybe", dict), ("many", lambda parcel: [parcel])])
def test_a_nested_field_that_is_left_out_counts_as_its_default(name, nest):
    def matches(expected, given):
        return not CallPattern("ship", {name: nest(OSLO | expected)}).mismatches({name: nest(OSLO | given)}, SHIP)

    assert matches({"rush": False}, {}) and matches({}, {"rush": False}) and matches({}, {})
    assert not matches({"rush": True}, {}) and not matches({}, {"rush": True})


def test_defaults_that_hold_themselves_come_to_an_end():
    assert not CallPattern("ship", {"loop": {}}).mismatches({"loop": {}}, SHIP)


@pytest.mark.parametrize(
    "where, given, fits",
    [
        ({"one": LIGHT}, {"one": {"kg": 5}}, True),
        ({"one": LIGHT}, {"one": {"kg": "99"}}, False),
        ({"one": LIGHT}, {"one": {}}, False),
        ({"other": LIGHT}, {"other": {}}, False),
        ({"other": LIGHT | {"required": []}}, {"other": {}}, True),
        ({"many": {"items": LIGHT}}, {"many": [{"kg": 5}, {"kg": "99"}]}, False),
        ({"other": {"anyOf": [{"maximum": 1}, {"minimum": 5}]}}, {"other": "3"}, False),
        ({"other": {"not": {"maximum": 20}}}, {"other": "5"}, False),
        ({"one": {"properties": {"rush": {"const": False}}}}, {"one": {}}, True),
    ],
)
def test_a_nested_bound_holds_as_one_at_the_top_does(where, given, fits):
    assert (not CallPattern("ship", where=where).mismatches(given, SHIP)) == fits
