import pytest

from tests.support.api import call
from tests.support.rules import text_of
from tests.support.shop import DELETE, GET, REFUND, follow, outcomes, prompt_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.preflight import runners


def results(api):
    return [text_of(result) for result in api.requests[-1].results]


async def test_no_call_runs_of_a_reply_that_calls_a_forbidden_tool(shop, api):
    api.otherwise = lambda request: follow(request, GET + REFUND + DELETE, GET)
    task = {"turns": ["one", "two"], "never": "delete_order", "check": "checks.py:crashes", "judge": "Polite."}
    report = await shop.evaluate({"one": task})
    assert outcomes(report) == {"one": ("failed", 'delete_order {"id": 1} was called in step 1, and must never be')}
    assert [each.status for each in report.runs[0].calls] == ["denied"] * 3
    assert len(api.requests) == 1


@pytest.mark.parametrize("caller", ["think_first", "thinkingagent"])
async def test_a_forbidden_tool_is_not_reached_by_way_of_the_thinking_agent(shop, api, project, caller):
    def answer(request):
        return follow(request, [call("thinkingagent")] if "refund" in request.tools else [call("peek")])

    api.otherwise = answer
    project.tool("peek", "return 'REAL'", read_only=True)
    shop.bench = await project.open(think_first=caller == "think_first", agent_tools=True)
    report = await shop.evaluate({"one": {"tools": ["refund", "peek", "thinkingagent"], "never": "peek"}})
    assert outcomes(report) == {"one": ("failed", f"peek was called by way of {caller}, and must never be")}
    assert not any(request.results for request in api.requests)


async def test_a_mocked_tool_runs_only_where_a_mock_says_real(shop, api):
    api.otherwise = lambda request: follow(request, [call("refund", id=number) for number in (1, 2, 3)])
    mocks = [
        {"tool": "refund", "arguments": {"id": 1}, "real": True},
        {"tool": "refund", "where": {"id": {"maximum": 2}}, "result": "MOCKED"},
    ]
    report = await shop.evaluate({"one": {"mocks": mocks, "check": "checks.py:refunded_once"}})
    assert outcomes(report) == {"one": ("passed", "")}
    assert results(api)[:2] == ["refund done", "MOCKED"] and "no mock matches" in results(api)[2]
    assert api.requests[-1].results[2]["is_error"]
    assert 'refund {"id": 3}' in report.notes[-1] and "1 run" in report.notes[-1]


async def test_a_task_adds_to_the_mocks_and_the_never_list_of_its_suite(shop, api):
    head = 'never = "delete_order"\nmocks = [{tool = "refund", result = "SUITE"}]'
    own = {"never": "get_order", "mocks": {"tool": "refund", "arguments": {"id": 1}, "result": "OWN"}}
    replies = {"deletes": DELETE, "gets": GET, "refunds": [*REFUND, call("refund", id=2)]}
    api.otherwise = lambda request: follow(request, replies[prompt_of(request)])
    report = await shop.evaluate(dict.fromkeys(replies, own), head, jobs=1)
    assert [run.status for run in report.runs] == ["failed", "failed", "passed"]
    assert results(api) == ["OWN", "SUITE"]


async def test_the_question_names_only_tools_that_could_run(shop):
    mocks = [{"tool": "refund", "arguments": {"id": 1}, "result": "x"}, {"tool": "get_order", "real": True}]
    shop.write({"one": {"never": "delete_order", "mocks": mocks}})
    assert runners(await shop.plan()) == ["get_order"]


@pytest.mark.parametrize(
    "task, said",
    [
        ({"mocks": {"tool": "refund"}}, "needs a result"),
        ({"mocks": {"tool": "refund", "real": True, "result": "x"}}, "Leave out result"),
        ({"calls": ["delete_order"]}, "in calls and in never"),
    ],
)
async def test_a_task_that_contradicts_itself_is_refused(shop, task, said):
    shop.write({"one": task}, 'never = "delete_order"')
    with pytest.raises(UserError, match=said):
        await shop.plan()
