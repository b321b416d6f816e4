import pytest

from tests.support.shop import REFUNDS, follow
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.suites import read_suite

FAULTS = [
    (
        {"calls": [], "nevr": []},
        "",
        "evals/tasks.jsonl, line 2, task odd: nevr is not a known key. Did you mean never?",
    ),
    ({"never": ["delete_ordr"]}, "", "task odd: never: There is no tool named delete_ordr. Did you mean delete_order?"),
    ({}, "", "task odd: it checks nothing"),
    ({"answer": {}}, "", "task odd: it checks nothing"),
    ({"id": "fine", "calls": []}, "", "another task has this id"),
    ({"prompt": "a", "turns": ["b"], "calls": []}, "", "task odd: give prompt or turns, not both"),
    (
        {"calls": [{"tool": "refund", "arguments": {"idd": 1}}]},
        "",
        "calls: refund has no parameter idd. Did you mean id?",
    ),
    (
        {**REFUNDS, "mocks": {"tool": "delete_order", "arguments": {"rush": "true"}, "result": "gone"}},
        "",
        "task odd: mocks: no call can match, since delete_order's schema refuses this. rush: ",
    ),
    ({"calls": [{"tool": "refund", "where": {"id": {"minimun": 1}}}]}, "", "minimun, for id, .* Did you mean minimum?"),
    ({"calls": [{"tool": "refund", "where": {"note": {"items": {"enun": [1]}}}}]}, "", "enun, for note, .* enum?"),
    ({"answer": {"contains": " "}}, "", "task odd, answer: contains"),
    ({"calls": [{"tool": "refund", "where": {"id": 1}}]}, "", "calls 1: where must give id a schema"),
    ({"answer": {"regex": "("}}, "", "task odd, answer: regex is not a valid pattern"),
    ({"check": "checks.py:absent"}, "", "task odd, checks.py:absent: checks.py has no function absent"),
    ({"check": "other.py:f"}, "", "check: there is no file other.py"),
    ({"tools": ["get_order"], **REFUNDS}, "", "task odd: calls: refund is not on offer"),
    ({"tools": [{"name": "a b", "input_schema": {}}], "calls": []}, "", "task odd: tools: a b: the name"),
    ({"order": "first", **REFUNDS}, "", "order must be 'in_order', 'any' or 'exact'"),
    ({"order": "exact", "never": "refund"}, "", "task odd: order says how calls are matched"),
    (REFUNDS, '[[prompt]]\ntext = "a"\nexpect = "refund"', "belongs in a file for trials"),
    (REFUNDS, "repeats = 0", "evals/shop.toml: repeats must be a number from 1 to 200"),
    (REFUNDS, '[variant.a]\ndescriptions = {refnd = "x"}', "variant a: there is no tool named refnd"),
    (REFUNDS, '[variant.a]\ndescriptions = {refund.size = "x"}', "refund has no parameter size"),
    (REFUNDS, '[variant.a]\nmodle = "opus"', "variant a: There is no setting called modle"),
    (REFUNDS, '[variant.a]\nbase_url = "http://127.0.0.1:9"', "base_url is the same for every run"),
    (REFUNDS, 'shared_servers = ["db"]', "shared_servers: There is no MCP server named db"),
]


async def test_a_faulty_suite_is_refused_by_file_task_and_key_before_any_request(shop, api):
    for task, head, said in FAULTS:
        with pytest.raises(UserError, match=said):
            await shop.evaluate({"fine": REFUNDS, "odd": task}, head)
    with pytest.raises(UserError, match="Two variants would be named model=haiku"):
        await shop.evaluate({"fine": REFUNDS}, vary=("model=haiku,haiku",))
    shop.project.write("evals/tasks.jsonl", '\n{"id": "a",\n')
    with pytest.raises(UserError, match=r"tasks\.jsonl, line 2 is not JSON: .* The line is '{\"id"):
        await shop.plan()
    assert not api.requests


async def test_a_suite_reads_the_same_however_an_editor_saved_it(shop, project):
    suite = 'Tasks-File = "more.jsonl"\ncalls = []\n\n[[task]]\nID = 1\nprompt = """Où\nça?"""\n'
    more = '{"id": "b", "prompt": "Привет", "never": null}\n\n'
    bench, read = await project.open(), []
    for encoding, line_end in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]:
        project.write("evals/shop.toml", suite.replace("\n", line_end).encode(encoding))
        project.write("evals/more.jsonl", more.replace("\n", line_end).encode(encoding))
        read.append([(task.id, task.prompt, task.expected) for task in read_suite(bench.shared, shop.path).tasks])
    assert read == [[("1", "Où\nça?", ()), ("b", "Привет", ())]] * 3


async def test_an_untrusted_suite_runs_no_code_and_reads_no_file(shop, project):
    shop.bench = await project.open(trust=False)
    for key in ('check = "checks.py:crashes"', 'system_prompt_file = "checks.py"', 'workspace = "start"'):
        project.write("evals/shop.toml", f'[[task]]\nid = "a"\nprompt = "a"\ncalls = []\n{key}')
        with pytest.raises(UserError, match="only in a trusted folder"):
            await shop.plan()


async def test_a_variant_overlays_settings_switches_and_descriptions_over_the_task_s(shop, api):
    api.otherwise = follow
    shop.project.write("evals/system.md", "FROM-A-FILE")
    head = '[variant.other]\nmodel = "haiku"\nsystem_prompt_file = "system.md"\ntools = {delete_order = false}\n'
    head += 'descriptions = {refund = "NEW", "refund.id" = "NUMBER"}'
    await shop.evaluate({"one": {"calls": [], "system_prompt": "OWN"}}, head, jobs=1)
    first, second = api.requests
    assert (first.body["system"], second.body["system"], second.body["model"]) == (
        "OWN",
        "FROM-A-FILE",
        "claude-haiku-5-5",
    )
    assert list(second.tools) == ["get_order", "refund"] and len(first.tools) == 3
    assert second.tools["refund"]["description"] == "NEW" and "NUMBER" in str(second.tools["refund"])
    assert "NUMBER" not in str([first.tools, second.tools["get_order"], shop.bench.toolset.by_name["refund"].spec])


async def test_a_task_that_cannot_pass_is_warned_of_but_a_default_or_an_unmentioned_argument_is_not(shop, project):
    properties = {
        "id": {"type": "integer"},
        "size": {"$ref": "#/$defs/size"},
        "note": {"type": "string", "default": None},
    }
    schema = {"type": "object", "properties": properties, "required": ["id"], "$defs": {"size": {"enum": ["S"]}}}
    bench, tools = await project.open(), [{"name": "order", "description": "Orders.", "input_schema": schema}]
    shop.write({"one": {"tools": tools, "calls": [{"tool": "order", "arguments": {"note": None, "size": "S"}}]}})
    assert read_suite(bench.shared, shop.path).tasks[0].expected == ("order",) and not project.alerts
    shop.write({"one": {"tools": tools, "calls": [{"tool": "order", "arguments": {"size": "s"}}]}})
    read_suite(bench.shared, shop.path)
    (warning,) = project.alerts
    assert "1 task cannot pass. Task one, calls: " in warning and "size: 's' is not one of" in warning
