"""A report on screen."""

import threading
from dataclasses import replace

from tests.support.api import say
from tests.support.reports import report_of, tasks
from tests.support.screen import on_screen
from tests.support.shop import DELETE, REFUND, REFUNDS, follow, prompt_of
from tests.support.waiting import until
from thinkchain_tui.lab.report.results import Header, RunResult, TaskOutline
from thinkchain_tui.lab.report.store import ReportStore


async def test_a_failure_is_read_opened_mended_and_rerun(shop, api):
    shop.write({"good": REFUNDS, "bad[/x]": REFUNDS})
    api.otherwise = lambda request: follow(request, REFUND if prompt_of(request) == "good" else DELETE)
    async with on_screen(shop.project.workbench(yes=False), size=(80, 24)) as screen:
        await screen.send("/eval shop")
        await screen.dialog("Make 2 runs", "Sandboxed")
        assert not api.requests
        await screen.press("y")
        await screen.dialog("shop · 1/2", "r rerun failures", "? keys · Esc close")

        await screen.press("n")
        await screen.see("[✗]", "❯ bad[/x]", "delete_order")
        await screen.press("m")
        await screen.dialog("refund    delete_order  1", "Mean result tokens")
        await screen.press("y")
        await until(lambda: "delete_order" in screen.app.clipboard)
        await screen.press("escape", "e")
        await screen.dialog("In play", "Also on offer")
        assert screen.text.index("Gives money") < screen.text.index("Removes it") < screen.text.index("Gets a record")

        await screen.press("escape", "enter")
        await screen.back()
        await screen.see("/report goes back")
        await until(lambda: (last := screen.main.project.last_evaluation) and last.score() == "1/2 passed (50%)")
        await screen.send("/report")
        await screen.dialog("[✗]", "r rerun failures")

        tools = shop.project.dir / "shop.py"
        tools.write_text(tools.read_text().replace("Gives money back.", "Refunds an order."))
        await screen.see("Changed:", "Press r to rerun the failures")
        api.otherwise = lambda request: follow(request, REFUND)
        await screen.press("r")
        await screen.dialog("Make 1 run")
        await screen.press("y")
        await screen.dialog("1 of 1 passed this time", "[✓] was 0/1")


async def test_a_stopped_report_keeps_its_runs_and_goes_on(shop, api):
    shop.write({name: {"calls": [], "stop": "first_call"} for name in ("quick", "slow")})
    held = threading.Event()
    api.otherwise = lambda request: [held, say("Hello.")] if prompt_of(request) == "slow" else [say("Hello.")]
    async with on_screen(shop.project.workbench()) as screen:
        await screen.send("/eval")
        await screen.dialog("1 of 2", "Esc stop")
        await screen.press("j")
        await screen.see("Under way.", "❯ slow")
        await screen.press("escape")
        await screen.dialog("Stopped at 1 of 2", "g go on")
        held.set()
        await screen.press("g")
        await screen.dialog("shop · 2/2", "✓ Passed.")
        assert sorted(map(prompt_of, api.requests)) == ["quick", "slow", "slow"]
        assert len(ReportStore(screen.bench.paths).ids()) == 1


async def test_every_run_of_a_report_that_is_long_and_wide_can_be_reached(project):
    tasks, variants = tuple(TaskOutline(f"task-{n}") for n in range(2000)), tuple(f"variant-{n}" for n in range(4))
    log = ReportStore(project.paths).create(Header("20260101-000000-abcd", "evals/big.toml", 0, tasks, variants, 12))
    log.add(
        RunResult("task-1999", "variant-3", 12, "failed", ("IT WENT WRONG",), conversation="gone"), log.report.spent
    )
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.send("/reports")
        await screen.dialog("stopped at 1 of 96000")
        await screen.press("enter")
        await screen.dialog("task-1999 · variant-3 · run 12", "[✗] 0/1", "IT WENT WRONG", "No conversation has the id")
        await screen.press("left", "slash")
        await screen.send("task-1234")
        await screen.see("task-1234 · variant-3 · run 11", "has not been made yet")


async def test_a_cause_leads_to_its_runs_and_a_run_to_its_diffs(project):
    header = replace(report_of(tasks(4, "F")).header, sandbox="It was all held in.")
    log = ReportStore(project.paths).create(header)
    for task, failure in {"t0": "Slow by 1", "t1": "Slow by 2", "t2": "Rude", "t3": "Rude"}.items():
        run = RunResult(task, "baseline", 1, "failed", (failure,), changes={"ledger": f"@@ -0,0 +1 @@\n+paid {task}\n"})
        log.add(run, log.report.spent)
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.send("/report")
        await screen.dialog("4 of 4 runs did not pass, with 2 causes", "2 runs: Slow by …", "2 runs: Rude")
        await screen.press("shift+tab", "j")
        await screen.see("─ t2 ─", "Enter next run of this cause")
        await screen.press("enter")
        await screen.see("─ t3 ─", "Files changed: ledger")
        await screen.press("d")
        await screen.dialog("+paid t3")
        await screen.press("escape", "m")
        await screen.dialog("It was all held in.")


async def test_a_small_screen_cuts_long_ids_to_keep_the_run_beside_the_grid(project):
    tasks = tuple(TaskOutline(f"{n}-of-the-tasks-with-a-long-id") for n in range(12))
    log = ReportStore(project.paths).create(Header("20260101-000000-abcd", "evals/a.toml", 0, tasks, ("old", "new")))
    log.add(RunResult(tasks[0].id, "old", 1, "passed"), log.report.spent)
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.send("/report")
        await screen.dialog("a · old 1/1", "11-of-the", "✓ Passed", "Enter open")
        await screen.press("tab")
        await screen.see("Enter expand")
