import asyncio
import re
import threading
import time

import psutil
import pytest

from tests.support.api import Reply, call, say
from tests.support.rules import Refusal, text_of
from tests.support.shop import GET, REFUND, REFUNDS, SHOP, follow, outcomes, prompt_of
from tests.support.waiting import alive, until
from tests.toolbox.mcp.setups import ROUGH, configure, rough
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import unattended_run
from thinkchain_tui.lab.evals.revisiting import plan_rest, unfinished
from thinkchain_tui.lab.run import pacing
from thinkchain_tui.toolbox.processes import workers

QUIET = {str(number): {"calls": []} for number in range(10)}


async def test_runs_overlap_share_no_state_and_keep_the_code_that_the_report_began_with(shop, api, project):
    together = threading.Barrier(4, timeout=30)

    def answer(request):
        if request.results:
            together.wait()
        return follow(request, REFUND)

    api.otherwise = answer
    shop.write({"task": {"check": "checks.py:refunded_once"}}, "repeats = 8")
    planned = await shop.plan(jobs=4)
    project.write("shop.py", SHOP.replace("done", "CHANGED"))
    project.write("evals/checks.py", "raise SystemExit")
    await shop.bench.tools.current()
    await planned.run()
    assert planned.report.scores("baseline") == {"task": (8, 8, 0)}
    assert {text_of(result) for request in api.requests for result in request.results} == {"refund done"}
    assert (project.dir / "evals/start/ledger").read_text() == "opening\n" and not (project.dir / "ledger").exists()


async def test_the_cap_holds_with_runs_in_flight_and_the_rest_can_be_made_later(shop, api):
    api.otherwise = Reply([say("Done.")], usage={"input_tokens": 200, "output_tokens": 1000})
    shop.write(QUIET)
    planned = await shop.plan(max_cost=0.05)
    with pytest.raises(UserError, match=r"cap is \$0.050. To go on"):
        await planned.run()
    assert len(api.requests) == len(planned.report.results) == 4 and planned.report.spent.cost <= 0.05

    (log,) = unfinished(shop.bench.shared, [])
    rest = await plan_rest(await unattended_run(shop.bench.shared), log)
    await rest.run()
    assert rest.report.is_complete and len(api.requests) == 10 and rest.report.spent.cost == pytest.approx(0.104)


async def test_a_report_does_not_go_on_with_other_code(shop, api, project):
    shop.write(QUIET)
    await shop.plan()
    project.write("shop.py", SHOP + "# edited")
    with pytest.raises(UserError, match="has changed since it began: the tool"):
        await plan_rest(await unattended_run(shop.bench.shared), *unfinished(shop.bench.shared, []))


async def test_a_rate_limit_pauses_every_run(shop, api):
    times, both_asked, refused = [], threading.Barrier(2, timeout=30), threading.Event()

    def answer(request):
        times.append(time.monotonic())
        if prompt_of(request) in ("1", "2") and len(times) <= 3:
            both_asked.wait()
            if prompt_of(request) == "1":
                return Refusal("Slow down.", 429, "rate_limit_error", retry_after=1)
            return [refused, say("Done, after the other was refused.")]
        return [say("Done.")]

    api.otherwise = answer
    shop.write(QUIET, 'stop = "first_call"')
    planned = await shop.plan(jobs=2)
    running = asyncio.create_task(planned.run())
    await until(lambda: planned.note.startswith("Retrying") or times[3:])
    refused.set()
    await running
    assert planned.report.is_complete
    assert min(times[3:]) >= times[2] + 1


async def test_a_shared_pause_uses_none_of_a_run_s_attempts(shop, api, monkeypatch):
    monkeypatch.setattr(pacing, "PAUSE", 0.001)
    api.script(*[Refusal("Slow down.", 429, "rate_limit_error", retry_after=0.001)] * 10, [say("Done.")])
    report = await shop.evaluate({"task": {"calls": []}}, 'stop = "first_call"')
    assert outcomes(report) == {"task": ("passed", "")}


async def test_a_rate_limit_too_long_to_sit_out_stops_the_evaluation_and_spoils_no_run(shop, api):
    api.script([say("Done.")])
    api.otherwise = Refusal("Slow down.", 429, "rate_limit_error", retry_after=3600)
    shop.write(QUIET, 'stop = "first_call"')
    planned = await shop.plan(jobs=2)
    with pytest.raises(UserError, match="rate limit would last 60m"):
        await planned.run()
    assert [run.status for run in planned.report.runs] == ["passed"] and len(api.requests) <= 3


async def test_the_shared_prefix_is_marked_and_written_before_the_others_are_sent(shop, api):
    begin = threading.Event()
    api.script([begin, say("Done.")])
    api.otherwise = follow
    shop.write(QUIET, 'stop = "first_call"')
    planned = await shop.plan()
    running = asyncio.create_task(planned.run())
    await until(lambda: api.requests and sum(job.run is not None for job in planned.jobs) == 8)
    assert len(api.requests) == 1
    begin.set()
    await running
    assert all(request.body["system"][-1]["cache_control"] for request in api.requests)


async def test_an_endpoint_that_answers_nothing_ends_the_evaluation_early(shop, api):
    api.otherwise = Refusal("Not for you.", 403, "permission_error")
    with pytest.raises(UserError, match="the first 3 requests failed"):
        await shop.evaluate(QUIET, jobs=1)
    assert len(api.requests) == 3


@pytest.mark.parametrize("ending", ["kill", "terminate"])
async def test_a_stopped_command_loses_no_run_and_leaves_no_process_or_folder(shop, api, project, monkeypatch, ending):
    (scratch := project.home / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    stuck = threading.Event()
    api.otherwise = lambda request: (
        [stuck] if prompt_of(request) == "2" and request.results else follow(request, REFUND)
    )
    shop.write({str(number): REFUNDS for number in range(4)})
    with project.start("eval", "--trust", "--yes", "--jobs", "1") as process:
        await until(lambda: len(api.requests) == 6)
        children = psutil.Process(process.pid).children(recursive=True)
        assert list(scratch.glob("thinkchain-*/*/workspace/ledger"))
        getattr(process, ending)()
    stuck.set()
    await until(lambda: not list(scratch.glob("thinkchain-eval-*")) and not any(alive(child.pid) for child in children))

    api.otherwise = lambda request: follow(request, REFUND)
    shop.bench = await project.open()
    rest = await plan_rest(await unattended_run(shop.bench.shared), *unfinished(shop.bench.shared, []))
    await rest.run()
    assert set(outcomes(rest.report).values()) == {("passed", "")} and len(api.requests) == 10


async def test_a_save_of_a_server_stops_the_report_and_no_run_of_the_new_code_is_graded(shop, api, project):
    project.write("server.py", ROUGH.read_text())
    configure(project, s=rough() | {"args": ["server.py"]})
    api.otherwise = lambda request: follow(request, [call("mcp_s_echo")])
    shop.write({"one": {"calls": ["mcp_s_echo"]}})
    planned = await shop.plan()
    project.write("server.py", ROUGH.read_text() + "# saved")
    with pytest.raises(UserError, match="one version of the code"):
        await planned.run()
    assert not planned.report.results


async def test_a_task_that_is_always_refused_does_not_keep_a_report_from_going_on(shop, api):
    api.otherwise = lambda request: Refusal("No.") if prompt_of(request) == "bad" else [say("Done.")]
    with pytest.raises(UserError, match="the first 3 requests failed"):
        await shop.evaluate({"bad": {"calls": []}, "good": {"calls": []}}, 'repeats = 3\nstop = "first_call"', jobs=1)
    rest = await plan_rest(await unattended_run(shop.bench.shared), *unfinished(shop.bench.shared, []), jobs=1)
    await rest.run()
    assert rest.report.is_complete and rest.report.scores("baseline") == {"good": (3, 3, 0), "bad": (0, 0, 3)}


async def test_runs_take_turns_to_load_so_that_a_crowd_cannot_make_each_too_slow(shop, api, project, monkeypatch):
    monkeypatch.setattr(workers, "LOADS_AT_ONCE", 1)
    timed = "import time\nbegan = time.time()\ntime.sleep(0.1)\nloaded = f'{began} {time.time()}'\n"
    project.write("shop.py", timed + SHOP.replace('f"{name} done"', "loaded"))
    api.otherwise = lambda request: follow(request, GET)
    await shop.evaluate({"task": {"calls": ["get_order"]}}, repeats=4)
    moments = re.findall(r"(\d+\.\d+) (\d+\.\d+)", str([request.messages for request in api.requests]))
    in_turn = [float(moment) for load in sorted(moments) for moment in load]
    assert len(moments) == 4 and in_turn == sorted(in_turn)
