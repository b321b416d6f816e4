"""The optional fields of a definition: what is sent, what is left out, and what notices a change."""

import json
import typing

import pytest
from anthropic.types.beta import BetaToolUnionParam

from tests.lab.conftest import shown
from tests.support.api import call, say, think
from tests.support.commands import perform
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.request.cache_marks import with_valid_marks
from thinkchain_tui.lab.cases.case import fingerprint
from thinkchain_tui.lab.lint.findings import Lint
from thinkchain_tui.lab.retry import retry
from thinkchain_tui.lab.steps import find_step
from thinkchain_tui.toolbox.api_fields import field_faults
from thinkchain_tui.toolbox.api_types import API_TYPES

SHORT, LONG = {"type": "ephemeral"}, {"type": "ephemeral", "ttl": "1h"}
CODE = ["code_execution_20260120"]


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


def define(project, *entries):
    tools = [{"description": f"Does {entry['name']}.", "input_schema": closed(), **entry} for entry in entries]
    project.write("tools.json", json.dumps(tools))
    project.write("thinkchain.toml", 'builtin_tools = false\nsources = ["tools.json"]')


@pytest.mark.parametrize(
    ("parameter", "fault"),
    [
        ({"type": "object"}, 'at properties.x, the object is open: add "additionalProperties": false'),
        ({"type": "array", "items": {"type": "integer", "minimum": 1}}, "at properties.x.items, minimum is not"),
        ({"type": "array", "minItems": 2}, "minItems may only be 0 or 1"),
        ({"oneOf": [{"type": "string"}]}, "write anyOf"),
        ({"type": "string", "anyOf": [{"const": "a"}]}, "anyOf stands beside type"),
        ({"allOf": [{"anyOf": [{"const": 1}]}, {"type": "integer"}]}, "merge the parts"),
        ({"type": "array", "prefixItems": [{"type": "number"}]}, "prefixItems is not supported: use items"),
        ({"type": "string", "nullable": True}, 'add "null" to the type'),
        ({"type": "string", "x-widget": "slider"}, "x-widget is not supported"),
        ({"enum": [[1]]}, "plain values"),
        ({"$ref": "other.json"}, "outside the schema"),
        ({"$ref": "#"}, "refers to itself"),
        ({"type": "string", "format": "phone"}, "the format phone"),
        ({"type": "string", "pattern": "a(?=b)"}, "lookaround"),
        ({"type": "string", "pattern": r"(a)\1"}, "backreference"),
        ({"type": "string", "pattern": r"\\b[(?=]\d+", "format": "uuid", "default": {"minimum": 1}}, ""),
        (closed(minimum={"type": ["integer", "null"]}, again={"$ref": "#/properties/x/properties/minimum"}), ""),
    ],
)
def test_strict_mode_takes_only_part_of_json_schema(parameter, fault):
    found = field_faults(ToolSpec("tool", "", closed(x=parameter), {"strict": True})).get("strict", "")
    assert fault in found and bool(found) == bool(fault)


async def test_a_field_that_the_api_would_refuse_is_left_out_named_once_and_fails_no_request(api, project):
    faulty = {
        "open": ({"strict": True, "input_schema": {"type": "object"}}, "strict"),
        "unfit": ({"input_examples": [{}, {"extra": 1}]}, "input_examples"),
        "wordy": ({"defer_loading": "yes"}, "defer_loading"),
        "stranger": ({"allowed_callers": ["code"]}, "allowed_callers"),
        "both": ({"strict": True, "allowed_callers": CODE}, "strict"),
        "tool_search_tool_bm25": ({"type": "tool_search_tool_bm25_20251119", "defer_loading": True}, "defer_loading"),
        "cached": ({"defer_loading": True, "cache_control": {"type": "ephemeral"}}, "cache_control"),
        "marked": ({"cache_control": True}, "cache_control"),
        "titled": ({"title": "Titled"}, "title"),
    }
    good = {"name": "good", "strict": True, "input_examples": [{}]}
    define(project, good, *({"name": name, **fields} for name, (fields, _) in faulty.items()))
    api.otherwise = [say("Fine.")]
    bench = await project.open()

    assert [await bench.send("go"), await bench.send("again")] == ["done", "done"]

    sent, lint = api.requests[0].tools, Lint(bench.shared, bench.toolset)
    assert good.items() <= sent["good"].items() and not lint.findings("good")
    for name, (_, field) in faulty.items():
        assert field not in sent[name] and f"sent without {field}" in lint.findings(name)[0]
        assert sum(alert.startswith(f"{name}: ") for alert in project.alerts) == 1
    assert "example 2 does not fit" in lint.findings("unfit")[0]


async def test_a_definition_that_no_request_could_hold_costs_no_other_tool(api, project):
    endless = {"name": "endless", "input_schema": closed(x={"maximum": float("inf")})}
    cached = [{"name": name, "cache_control": {"type": "ephemeral"}, "strict": None} for name in "abc"]
    cached[1]["eager_input_streaming"] = "yes"
    define(project, endless, {"name": "foreign", "type": "function"}, *cached)
    api.otherwise = [say("Fine.")]
    bench = await project.open()

    assert await bench.send("go") == "done"

    sent, faults = api.requests[0].tools, {fault.name: fault.message for fault in bench.toolset.faults}
    assert {name: "cache_control" in tool for name, tool in sent.items()} == {"a": True, "b": True, "c": False}
    assert "strict" not in sent["a"] and sent["b"]["eager_input_streaming"] is True
    assert "infinity" in faults["endless"] and "remove type" in faults["foreign"]


async def test_a_faulty_entry_for_one_of_the_apis_own_tools_is_named_and_never_sent(api, project):
    faulty = {
        "web_search": ({"type": "web_search_20250305", "alowed_domains": ["a.example"]}, "write allowed_domains"),
        "web_fetch": ({"type": "web_fetch_20250910", "max_uses": "5"}, "max_uses must be a whole number"),
        "shell": ({"type": "bash_20250124"}, "must have the name bash"),
        "computer": ({"type": "computer_20250124", "display_width_px": 800}, "needs display_height_px"),
    }
    sound = [
        {"name": "str_replace_based_edit_tool", "type": "text_editor_20250728", "max_characters": 900},
        {"name": "memory", "type": "memory_20990101", "shelves": 3},
    ]
    define(project, *sound, *({"name": name, **entry} for name, (entry, _) in faulty.items()))
    api.otherwise = [say("Fine.")]
    bench = await project.open()

    assert await bench.send("go") == "done" and api.requests[0].tools == {each["name"]: each for each in sound}
    faults = {fault.name: fault.message for fault in bench.toolset.faults}
    assert all(complaint in faults[name] for name, (_, complaint) in faulty.items())


def test_the_apis_own_types_have_the_names_and_options_that_the_sdk_gives_them():
    hints = [typing.get_type_hints(each) for each in typing.get_args(BetaToolUnionParam)]
    in_sdk = {kind: keys for keys in hints for kind in typing.get_args(keys["type"])}
    for kind, known in API_TYPES.items():
        assert typing.get_args(in_sdk[kind]["name"]) == (known.name,) and known.options.keys() <= in_sdk[kind].keys()


@pytest.mark.parametrize(
    ("schema", "fitting", "limit"),
    [
        (closed(), 20, "20 strict tools"),
        (closed(a={}, b={}, c={}), 8, "24 optional parameters"),
        (closed(a={"type": ["string", "null"]}) | {"required": ["a"]}, 16, "16 union types"),
    ],
)
async def test_tools_past_a_limit_of_the_request_go_without_strict_on_earlier_models(project, schema, fitting, limit):
    define(project, *({"name": f"t{n:02}", "strict": True, "input_schema": schema} for n in range(21)))
    bench, newest = await project.open(model="claude-sonnet-5-5"), await project.open(model="claude-sonnet-5-6")

    assert sum("strict" in spec.extras for spec in bench.toolset.offer().setup.tools.values()) == fitting
    assert limit in Lint(bench.shared, bench.toolset).findings("t20")[0]
    assert all("strict" in spec.extras for spec in newest.toolset.offer().setup.tools.values())


async def test_edits_of_a_cached_tool_add_no_cache_marks(api, project):
    api.otherwise = [think("Hm."), say("Done.")]
    define(project, {"name": "look"})
    bench = await project.open()
    for version in range(4):
        define(project, {"name": "look", "description": f"Version {version}.", "cache_control": SHORT})
        assert await bench.send("go") == "done"

    last = api.requests[-1]
    assert last.tools["look"]["description"] == "Version 3." and not last.dropped
    assert json.dumps(last.body).count("cache_control") == 2


async def test_a_short_cache_mark_before_a_long_one_is_left_out_and_named(project):
    define(project, {"name": "look", "cache_control": SHORT}, {"name": "find", "cache_control": LONG})
    bench = await project.open()

    assert [spec.extras.get("cache_control") for spec in bench.toolset.offer().setup.tools.values()] == [None, LONG]
    assert "may not come before" in Lint(bench.shared, bench.toolset).findings("look")[0]


def test_marks_that_a_saved_conversation_holds_are_put_right_too():
    tools = [{"name": "a", "cache_control": SHORT}, {"name": "b", "cache_control": LONG}]
    tools += [{"name": "c", "cache_control": LONG, "defer_loading": True}]
    assert [tool.get("cache_control") for tool in with_valid_marks(tools)] == [None, LONG, None]


async def test_the_projects_own_entry_for_a_server_tool_wins_and_a_plain_tool_cannot_take_its_name(project):
    own = {"type": "web_search_20260318", "name": "web_search", "max_uses": 2}
    define(project, own, {"name": "web_fetch"})
    bench = await project.open(server_tools="Web-Search, web_fetch", defer="web_s*, nothing_*")

    sent, lint = bench.toolset.offer().setup.tools, Lint(bench.shared, bench.toolset)
    assert sent["web_search"].entry == own and not sent["web_fetch"].is_custom
    assert not lint.findings("web_search") and "Rename it" in lint.findings("web_fetch")[0]
    assert lint.unused_patterns == ["defer: nothing_* matches no tool."]


async def test_a_class_may_give_tuples_and_a_slip_is_named(project):
    project.tool("mine", "pass", input_examples=({"text": "a"},), allowed_callers="direct")
    bench = await project.open()

    assert bench.toolset.offer().setup.tools["mine"].extras == {"input_examples": [{"text": "a"}]}
    assert (
        "allowed_callers, which the API would refuse: it must be a list"
        in Lint(bench.shared, bench.toolset).findings("mine")[0]
    )


async def test_a_saved_field_reaches_the_model_shows_in_a_retry_and_makes_a_case_stale(api, project):
    project.tool("mine", "return 'ok'", read_only=True)
    api.otherwise = lambda request: [say("Done.")] if request.results else [think("Hm."), call("mine")]
    bench = await project.open()
    await bench.send("go")
    await perform(bench, "pin", "once")

    project.tool("mine", "return 'ok'", read_only=True, input_examples=[{"text": "a"}], allowed_callers=["direct"])
    again = await retry(bench, find_step(bench))
    await again.task

    assert api.requests[-1].tools["mine"]["input_examples"] == [{"text": "a"}]
    assert [(each.subject, each.before, each.after) for each in again.differences] == [
        ("mine: input_examples", "", '{"text": "a"}'),
        ("mine: allowed_callers", "unset", '["direct"]'),
    ]
    assert "once stale" in shown(await perform(bench, "test"))


def test_a_definition_without_these_fields_keeps_the_fingerprint_that_the_first_release_gave_it():
    extras = {"strict": False, "eager_input_streaming": False}
    assert fingerprint(ToolSpec("tool", "Does it.", {"type": "object"}, extras)) == "c3abf9608645"
