"""/eval, /report, /reports and /task, as the line-by-line chat runs them."""

import asyncio
import threading
import tomllib

import pytest

from tests.support.api import call, say, think
from tests.support.commands import perform
from tests.support.shop import REFUND, REFUNDS, follow, prompt_of
from tests.support.waiting import until
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import JOBS
from thinkchain_tui.lab.report.store import ReportStore

QUICK = {"stop": "first_call"}


async def said(bench, word, argument=""):
    return " ".join(plain_text(await perform(bench, word, argument)).split())


async def test_jobs_says_how_many_runs_are_made_at_once(shop, api):
    shop.write({f"task-{number}": {"calls": []} | QUICK for number in range(JOBS + 1)})
    api.otherwise = [think("Hm."), held := threading.Event(), say("Hello.")]
    bench = await shop.project.open()

    evaluating = asyncio.create_task(said(bench, "eval", f"--jobs {JOBS + 1} shop"))
    await until(lambda: len(api.requests) == JOBS + 1)
    held.set()

    assert f"baseline: {JOBS + 1}/{JOBS + 1}" in await evaluating


async def test_failures_are_rerun_and_reports_compared_at_the_conversations_cost(shop, api):
    shop.write({"good": REFUNDS | QUICK, "bad": {"never": ["refund"]} | QUICK})
    api.otherwise = lambda request: follow(request, REFUND)
    bench = await shop.project.open()
    store = ReportStore(bench.paths)

    assert "baseline: 1/2" in await said(bench, "eval")
    (first,) = store.ids()
    assert bench.conversation.tree.spent.cost == store.open(first).report.spent.cost > 0

    api.otherwise = [say("No.")]
    rerun = await said(bench, "eval", "shop --failed")
    assert "1 of 1 passed this time" in rerun and "against report" not in rerun
    assert [prompt_of(request) for request in api.requests[2:]] == ["bad"]

    await said(bench, "eval")
    assert f"against report {first}: 0 points" in await said(bench, "report", f"{store.ids()[0]} {first}")
    listed = await said(bench, "reports")
    assert all(each in listed for each in store.ids())
    with pytest.raises(UserError, match="is complete"):
        await said(bench, "eval", "--continue")


async def test_an_opened_run_is_retried_with_its_own_setup_and_is_itself_unchanged(shop, api):
    extra = {"name": "weigh", "description": "Weighs.", "input_schema": {"type": "object"}}
    shop.write({"bad": {"never": ["refund"], "system_prompt": "OWN PROMPT", "tools": ["refund", extra]}})
    api.otherwise = lambda request: follow(request, REFUND)
    bench = await shop.project.open()
    await said(bench, "eval")
    (run,) = ReportStore(bench.paths).open(ReportStore(bench.paths).ids()[0]).report.runs
    journal = bench.shared.catalogue.find(run.conversation)
    before = journal.read_bytes()

    await said(bench, "report", run.conversation)
    await said(bench, "retry")

    body = api.requests[-1].body
    assert "OWN PROMPT" in str(body["system"]) and {tool["name"] for tool in body["tools"]} >= {"refund", "weigh"}
    assert "under never" in str(body["messages"][-1]) and not (shop.project.dir / "ledger").exists()
    assert journal.read_bytes() == before
    assert "baseline: 0/1" in await said(bench, "report")


@pytest.mark.parametrize(
    ("word", "argument", "message"),
    [
        ("eval", "", "no suite in evals/ yet"),
        ("eval", "--fast", "Usage: /eval"),
        ("eval", "--jobs", "from 1 to 200"),
        ("eval", "shop --jobs=201", "from 1 to 200"),
        ("eval", "--failed", "no report yet"),
        ("reports", "", "no report yet"),
        ("report", "run-nothing-1", "No report of this folder has the id nothing"),
        ("task", "", "no turn yet"),
        ("improve", "nothing", "no tool named nothing.*no suite called nothing"),
    ],
)
async def test_a_command_with_nothing_to_act_on_says_so(project, word, argument, message):
    with pytest.raises(UserError, match=message):
        await perform(project.workbench(), word, argument)


async def test_a_turn_becomes_a_task_however_the_suite_was_saved(shop, api):
    folder, suites = shop.project.dir, shop.project.dir / "evals"
    api.script([call("refund", id=1, note=f"see {folder}/a")], [say("Done.")], [say("Welcome.")])
    bench = await shop.project.open()
    await bench.send(f'Refund "1" as\n{folder} says')
    table = '# mine\n[[Task]]\nid = "refund-1-as-project"\nprompt = "é"\ncalls = []\n\n[variant.low]\nthinking = "low"'
    files = {
        "table": (table.replace("\n", "\r\n"), "utf-8-sig"),
        "wide": (table, "utf-16"),
        "inline": ('task = [\n  {id = "a", prompt = "é", calls = []},  # mine\n]\n', "utf-8"),
    }
    for name, (text, encoding) in files.items():
        (suites / f"{name}.toml").write_bytes(text.encode(encoding))
        shown = await said(bench, "task", name)
        assert "does not check refund.note" in shown and "cannot run" not in shown
        after = (suites / f"{name}.toml").read_bytes().decode(encoding)
        assert "# mine" in after and str(folder) not in after and (name == "inline" or after.startswith(text))
        assert tomllib.loads(after)["task" if name == "inline" else "Task"][1] == {
            "id": "refund-1-as-project" if name == "inline" else "refund-1-as-project-2",
            "prompt": 'Refund "1" as\n<project> says',
            "calls": [{"tool": "refund", "arguments": {"id": 1}}],
        }

    await bench.send("Thanks")
    await said(bench, "task", "new")
    assert tomllib.loads((suites / "new.toml").read_text()) == {
        "task": [{"id": "thanks", "prompt": "Thanks", "calls": []}]
    }
    with pytest.raises(UserError, match="A suite's name"):
        await said(bench, "task", "../outside")


async def test_a_turn_s_call_that_failed_is_expected_to_fail_where_tools_run(shop, api):
    api.script([call("refund")], [say("It broke.")])
    shop.project.write("evals/choices.toml", 'stop = "first_call"\n')
    bench = await shop.project.open()
    await bench.send("Refund it.")
    for name, expected in {"whole": {"tool": "refund", "error": True}, "choices": {"tool": "refund"}}.items():
        await said(bench, "task", name)
        (task,) = tomllib.loads((shop.project.dir / "evals" / f"{name}.toml").read_text())["task"]
        assert task["calls"] == [expected]
