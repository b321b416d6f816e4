"""Evaluations of tool search, examples and server tools."""

import json

import pytest

from tests.lab.conftest import shown
from tests.support.api import Reply, call, finds, say, search, server_result
from tests.support.shop import REFUND, REFUNDS, follow, outcomes, prompt_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.text import report_blocks

TASKS = {f"task {n}": REFUNDS | {"order": "exact", "stop": "first_call"} for n in range(12)}


def billed(request, blocks):
    """Charges for the definitions that the model sees from the start."""
    seen = [tool for tool in request.tools.values() if not tool.get("defer_loading")]
    return Reply(blocks, usage={"input_tokens": len(json.dumps(seen)) // 4})


async def test_the_cost_of_tool_search_comes_as_a_verdict_with_the_tokens_saved(shop, api):
    def model(request):
        if not request.tools["refund"].get("defer_loading"):
            return billed(request, REFUND)
        ways = [[*finds("refund"), *REFUND], [*finds(), say("No tool.")], [*finds("refund"), say("No need.")]]
        return billed(request, ways[min(int(prompt_of(request).split()[1]), 2)])

    api.otherwise = model
    report = await shop.evaluate(TASKS, '[variant.searched]\ndefer = ["*"]')

    failures = {run.task: run.failures for run in report.runs if run.variant == "searched"}
    assert failures["task 0"] == ()
    assert failures["task 1"] == ("refund is deferred, and was never found; no call was made",)
    assert failures["task 2"] == ("refund was found by a search, and not chosen; no call was made",)
    verdict = shown(report_blocks(report.findings)).partition("against baseline:")[2]
    assert "worse" in verdict and "saves" in verdict


async def test_the_worth_of_examples_comes_as_a_verdict_with_the_tokens_added(shop, api):
    api.otherwise = lambda request: billed(
        request, REFUND if "input_examples" in request.tools["refund"] else [call("refund", id=2)]
    )
    report = await shop.evaluate(TASKS, "[variant.shown]\ninput_examples.refund = [{id = 7}]")

    verdict = shown(report_blocks(report.findings)).partition("against baseline:")[2]
    assert "better" in verdict and "adds" in verdict


async def test_a_task_can_require_or_forbid_a_server_tool_and_the_judge_gets_none(shop, api):
    def model(request):
        if not request.tools:
            return [say('{"reason": "It did.", "passed": true}')]
        return follow(request, [use := search(), server_result(use, []), say("Nothing.")])

    api.otherwise = model
    shop.project.write(shop.project.paths.settings, 'server_tools = ["web_search"]')
    tasks = {
        "wants": {"calls": [{"tool": "web_search"}], "judge": ["It searched."], "tools": ["web_search"]},
        "forbids": {"never": ["web_search"]},
    }

    assert outcomes(await shop.evaluate(tasks)) == {
        "wants": ("passed", ""),
        "forbids": ("failed", "web_search was called in step 1, and must never be"),
    }
    assert sorted(len(request.tools) for request in api.requests) == [0, 1, 4]


@pytest.mark.parametrize(
    ("task", "head", "fault"),
    [
        (REFUNDS, "[variant.v]\nstrict.refund = true", "refund: strict: at the root, the object is open"),
        (REFUNDS, "[variant.v]\ninput_examples.refund = [{id = 'x'}]", "example 1 does not fit"),
        (REFUNDS | {"mocks": [{"tool": "web_fetch", "result": "x"}]}, "", "cannot be mocked"),
    ],
)
async def test_a_suite_that_asks_for_what_the_api_cannot_do_is_refused(shop, task, head, fault):
    with pytest.raises(UserError, match=fault):
        await shop.evaluate({"one": task}, head)
