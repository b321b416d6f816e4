import asyncio
import json
import re

import pytest

from tests.support.api import call, say
from tests.support.batches import Expiry
from tests.support.rules import Refusal, text_of
from tests.support.shop import GET, REFUND, REFUNDS, SHOP, follow, outcomes, prompt_of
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
    running = asyncio.create_task(planned.run())
    await until(lambda: re.fullmatch(r"msgbatch_000002: waited \S+ for 5 requests", planned.note))
    running.cancel()
    await asyncio.wait([running])

    api.batches.release()
    rest = await plan_rest(await unattended_run(shop.bench.shared), *unfinished(shop.bench.shared, []))
    await rest.run()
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
    other = project.invoke("trials", "prompts.toml", "--batch", "--trust", "--yes", "--continue", "--samples", "4")
    assert other.returncode == 1 and "Leave out --continue" in other.stderr and sizes(api) == [3]


async def test_refused_entries_do_not_stop_a_batch_whose_others_were_answered(shop, api):
    api.otherwise = lambda request: Refusal("No.") if int(prompt_of(request)) < 3 else follow(request, REFUND)
    mocked = {**REFUNDS, "mocks": {"tool": "refund", "result": "done"}}
    report = await shop.evaluate(dict.fromkeys("0123", mocked), batch=True)
    assert [status for status, _ in outcomes(report).values()] == ["error", "error", "error", "passed"]


async def stopped(shop, when):
    running = asyncio.create_task((planned := await shop.plan(batch=True)).run())
    await until(lambda: when(planned))
    running.cancel()
    await asyncio.wait([running])


async def continued(shop):
    rest = await plan_rest(await unattended_run(shop.bench.shared), *unfinished(shop.bench.shared, []))
    await rest.run()
    return rest.report


async def stopped_in_second_round(shop, api, project, result):
    """The first call gives `result`, and the model passes it to a second one, which checks it."""
    checked = f'return {result} if name == "get_order" else str(arguments["note"] == {result})'
    project.write("shop.py", SHOP.replace('return f"{name} done"', checked))

    def answer(request):
        api.batches.hold = len(api.batches.submitted) == 1
        said = request.results and text_of(request.results[-1])
        return follow(request, GET, [call("delete_order", note=said)], [say(said or "")])

    api.otherwise = answer
    shop.write({"task": {"answer": {"contains": "True"}}})
    await stopped(shop, lambda evaluation: "000002: waited" in evaluation.note)
    api.batches.release()


async def test_a_reply_is_not_used_for_a_request_with_another_result_but_is_still_paid_for(shop, api, project):
    await stopped_in_second_round(shop, api, project, "str(__import__('os').getpid())")
    report = await continued(shop)
    assert outcomes(report) == {"task": ("passed", "")} and len(sizes(api)) == 4
    assert report.spent.cost == pytest.approx(4 * 0.0015)


async def test_a_reply_that_holds_the_stopped_run_s_folder_serves_in_the_new_one(shop, api, project):
    await stopped_in_second_round(shop, api, project, "str(Path('ledger').resolve())")
    assert outcomes(await continued(shop)) == {"task": ("passed", "")} and len(sizes(api)) == 3


async def test_a_batch_that_is_gone_is_sent_again_but_never_in_a_loop(shop, api, project):
    api.otherwise, api.batches.hold = REFUND, True
    shop.write({"task": REFUNDS}, 'stop = "first_call"')
    await stopped(shop, lambda evaluation: "waited" in evaluation.note)
    api.batches.release()
    api.batches.gone = {"msgbatch_000001", "msgbatch_000002"}
    with pytest.raises(UserError, match="accepted the batch msgbatch_000002, but now denies it"):
        await continued(shop)
    assert "no longer has the batch msgbatch_000001" in project.alerts[-1]
    assert outcomes(await continued(shop)) == {"task": ("passed", "")} and len(sizes(api)) == 3


@pytest.mark.parametrize("can_list", [True, False])
async def test_a_batch_whose_id_never_arrived_is_found_or_else_the_user_is_told(shop, api, project, can_list):
    api.otherwise = REFUND
    await shop.evaluate({"task": REFUNDS}, 'stop = "first_call"', batch=True)  # alike, but another report's
    log = (planned := await shop.plan(batch=True)).log
    await planned.run()
    log.path.write_text(log.path.read_text().partition('"accepted"')[0])  # as a kill leaves it
    api.batches.submitted.reverse()
    api.batches.faults += [] if can_list else [Refusal("No.", 403, "permission_error")]

    report = await continued(shop)

    assert outcomes(report) == {"task": ("passed", "")} and report.spent.cost == pytest.approx(0.0015)
    assert (len(sizes(api)), "pay for both" in str(project.alerts)) == ((2, False) if can_list else (3, True))
