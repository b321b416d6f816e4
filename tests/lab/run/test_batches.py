import asyncio
import json

import pytest

from tests.support.api import call
from tests.support.batches import Expiry
from tests.support.rules import Refusal
from tests.support.shop import REFUND, REFUNDS, follow, outcomes, prompt_of
from tests.support.waiting import until
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import unattended_run
from thinkchain_tui.lab.evals.revisiting import plan_rest, unfinished

TASKS = {f"task {number}": {"check": "checks.py:refunded_once"} for number in range(5)}


def sizes(api):
    return [len(batch.requests) for batch in api.batches.submitted]


async def test_each_round_is_one_batch_at_half_the_price(shop, api):
    api.otherwise = lambda request: follow(request, REFUND)
    direct, batched = await shop.evaluate(TASKS), await shop.evaluate(TASKS, batch=True, jobs=1)
    assert outcomes(batched) == outcomes(direct) and sizes(api) == [5, 5]
    assert batched.spent.cost == pytest.approx(direct.spent.cost / 2)


async def test_an_expired_entry_is_sent_again_and_a_refused_one_is_one_error(shop, api):
    faults = {"task 1": Expiry(), "task 2": Refusal("No.")}
    api.otherwise = lambda request: faults.pop(prompt_of(request), None) or follow(request, REFUND)
    report = await shop.evaluate(TASKS, batch=True)
    assert [status for status, _ in outcomes(report).values()] == ["passed", "passed", "error", "passed", "passed"]
    assert sizes(api) == [5, 4, 1]


async def test_a_stopped_evaluation_picks_up_its_batches_and_pays_for_none_twice(shop, api):
    def answer(request):
        api.batches.hold = bool(request.results)
        return follow(request, REFUND)

    api.otherwise = answer
    shop.write(TASKS)
    planned = await shop.plan(batch=True)
    running = asyncio.create_task(planned.evaluation.run())
    await until(lambda: planned.evaluation.note == "msgbatch_000002: 0 of 5 answered")
    running.cancel()
    await asyncio.wait([running])

    api.batches.release()
    rest = await plan_rest(shop.bench, await unattended_run(shop.bench), *unfinished(shop.bench, []))
    await rest.evaluation.run()
    assert set(outcomes(rest.report).values()) == {("passed", "")} and sizes(api) == [5, 5]
    assert rest.report.spent.cost == pytest.approx(10 * 0.0015)


async def test_a_batch_holds_only_what_the_cap_has_room_for(shop, api):
    api.otherwise = REFUND
    with pytest.raises(UserError, match="spending cap"):
        await shop.evaluate(dict.fromkeys(TASKS, REFUNDS), 'stop = "first_call"', batch=True, max_cost=0.006)
    assert sizes(api) == [2]


def test_trials_go_as_one_batch_which_can_be_read_again_for_nothing(shop, api, project):
    api.otherwise = [call("refund")]
    project.write("prompts.toml", 'samples = 3\n[[prompt]]\ntext = "a"\nexpect = "refund"')
    for more in ((), ("--continue",)):
        done = project.invoke("trials", "prompts.toml", "--batch", "--trust", "--yes", "--json", *more)
        assert json.loads(done.stdout)["results"][0]["chosen"] == 3 and sizes(api) == [3]


async def test_refused_entries_do_not_stop_a_batch_whose_others_were_answered(shop, api):
    api.otherwise = lambda request: Refusal("No.") if int(prompt_of(request)) < 3 else follow(request, REFUND)
    mocked = {**REFUNDS, "mocks": {"tool": "refund", "result": "done"}}
    report = await shop.evaluate(dict.fromkeys("0123", mocked), batch=True)
    assert [status for status, _ in outcomes(report).values()] == ["error", "error", "error", "passed"]
