import json
from xml.etree import ElementTree

import pytest

from tests.support.api import Reply, say
from tests.support.person import ScriptedPerson
from tests.support.rules import Refusal
from tests.support.shop import GET, REFUND, REFUNDS, follow, outcomes, prompt_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.request import EvalRequest, prepare
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.report.summary import mix_ups, tool_uses


async def regraded(shop, report):
    work = await prepare(shop.bench.shared, EvalRequest(regrade=report.header.id))
    await work.run()
    return work.reports[0]


async def test_the_one_question_names_what_really_runs_and_a_no_costs_nothing(shop, api, project):
    shop.bench = await project.open(yes=False, person=ScriptedPerson())
    shop.write({"one": {"check": "checks.py:refunded_once", "mocks": {"tool": "delete_order", "result": "gone"}}})
    with pytest.raises(UserError, match="no request was sent"):
        await shop.plan()
    (question,) = shop.bench.shared.user_prompts.asked
    assert (
        "no further question: get_order, refund, checks.py:refunded_once." in question.text
        and "Sandboxed" in question.text
    )
    assert not api.requests and not ReportStore(project.paths).ids()


async def test_variants_are_compared_task_by_task_and_mix_ups_are_counted(shop, api):
    solved = {"Gives money back.": 8, "good": 16, "lucky": 10, "bad": 0}
    head = 'stop = "first_call"\n' + "".join(
        f'[variant.{name}]\ndescriptions.refund = "{name}"\n' for name in list(solved)[1:]
    )
    api.otherwise = lambda request: (
        REFUND if int(prompt_of(request)) < solved[request.tools["refund"]["description"]] else GET
    )
    report = await shop.evaluate({str(number): REFUNDS for number in range(16)}, head)
    summaries = report.findings.variants
    assert [each.passed for each in summaries] == list(solved.values())
    assert [each.comparison.verdict for each in summaries[1:]] == ["better", "inconclusive", "worse"]
    assert mix_ups(report) == {("refund", "get_order"): 8 + 0 + 6 + 16}
    assert [(use.name, use.calls) for use in tool_uses(report)] == [("refund", 34), ("get_order", 30)]


async def test_a_report_is_graded_again_with_no_request_but_for_a_new_statement(shop, api):
    verdict = [say('{"reason": "Yes.", "passed": true}')]
    api.otherwise = lambda request: follow(request, REFUND) if request.tools else verdict
    state = {"check": "checks.py:refunded_once", "judge": "Kind."}
    first = await shop.evaluate({"said": {"answer": {"contains": "Tuesday"}}, "state": state, "new": REFUNDS})
    assert first.failed_tasks == {"said"} and len(api.requests) == 7

    state["judge"] = ["Kind.", "Brief."]
    shop.write({"said": {"answer": {"contains": "refunded"}}, "state": state, "new": {"check": "checks.py:crashes"}})
    again = await regraded(shop, ReportStore(shop.project.paths).open(first.header.id).report)
    assert [status for status, _ in outcomes(again).values()] == ["passed", "passed", "error"]
    assert len(api.requests) == 8 and "Brief." in prompt_of(api.requests[-1])

    shop.write({"said": {"prompt": "Something else.", "calls": []}, "new": REFUNDS, "added": REFUNDS})
    again = await regraded(shop, first)
    assert list(outcomes(again)) == ["said", "new"] and "has since dropped 1 task" in again.header.notes[-1]
    assert outcomes(again)["said"][0] == "error" and "no run of 1 task" in again.header.notes[-1]


def test_a_stopped_regrading_goes_on_and_asks_the_judge_nothing_twice(shop, api, project):
    def evaluate(*flags):
        return project.invoke("eval", "--trust", "--yes", "--json", *flags)

    def write(**keys):
        shop.write({name: {"calls": [], **keys} for name in "abc"}, 'stop = "first_call"')

    api.otherwise = [say('{"reason": "Yes.", "passed": true}')]
    write()
    first = json.loads(evaluate().stdout)["id"]
    api.otherwise = Reply(api.otherwise, usage={"input_tokens": 100, "output_tokens": 4000})
    write(judge="Kind.")
    project.write("evals/other.toml", "")
    assert "is of evals/shop.toml" in evaluate("other", "--regrade", first).stderr
    stopped = evaluate("evals/shop.toml", "--regrade", first, "--judge-model", "opus", "--max-cost", "0.05")
    begun = json.loads(stopped.stdout)
    assert (stopped.returncode, len(begun["runs"])) == (1, 1)
    assert f"eval --resume {begun['id']} --max-cost 1" in stopped.stderr

    write(judge="Brief.")
    assert f"begin again with --regrade {first}" in evaluate("--continue").stderr
    write(judge="Kind.")
    finished = json.loads(evaluate("--continue", "--max-cost", "1").stdout)
    assert (finished["id"], finished["complete"], finished["cost"]) == (
        begun["id"],
        True,
        pytest.approx(3 * begun["cost"]),
    )
    assert [request.body["model"] for request in api.requests[3:]] == ["claude-opus-5-6"] * 3


def test_a_stopped_command_goes_on_with_all_its_suites_and_its_comparison(shop, api, project):
    def evaluate(*flags):
        return project.invoke("eval", "--trust", "--yes", "--json", *flags)

    shop.write({"breaks": REFUNDS}, 'stop = "first_call"\nrepeats = 6\npass_rate = 0')
    project.write("evals/then.toml", 'stop = "first_call"\n[[task]]\nid = "a"\nprompt = "later"\ncalls = "refund"')
    api.otherwise = REFUND
    project.write("baseline.json", evaluate().stdout)
    api.otherwise = lambda request: GET if prompt_of(request) == "breaks" else Refusal("No.")
    evaluate("--against", "baseline.json")
    api.otherwise = REFUND
    done = evaluate("--continue")
    assert [json.loads(line)["passed"] for line in done.stdout.splitlines()] == [False, True]
    assert done.returncode == 1 and "breaks fell from 6/6 to 0/6" in done.stderr and len(api.requests) == 15


async def test_a_damaged_report_is_named_and_the_others_are_listed(shop, project):
    shop.write({"one": REFUNDS})
    planned = await shop.plan()
    (ReportStore(project.paths).folder / "damaged.jsonl").write_text("")
    done = project.invoke("eval", "--list")
    assert planned.report.header.id in done.stdout and "damaged.jsonl cannot be read" in done.stderr


def test_the_command_reports_for_ci_and_fails_a_regression(shop, api, project):
    shop.write(
        {str(number): {**REFUNDS, "tags": ["odd"] if number % 2 else []} for number in range(14)}, "pass_rate = 0"
    )
    api.otherwise = lambda request: follow(request, REFUND)
    done = project.invoke("eval", "--trust", "--yes", "--json", "--tag", "odd")
    report = json.loads(done.stdout)
    assert done.returncode == 0 and [run["task"] for run in report["runs"]] == ["1", "3", "5", "7", "9", "11", "13"]
    assert report["variants"][0] | {"passed": 7, "graded": 7, "errors": 0, "pass_k": {"1": 1}} == report["variants"][0]
    assert "refund done" in project.invoke("export", report["runs"][0]["conversation"]).stdout
    assert not list(project.paths.conversations.glob("*.jsonl"))

    project.write("main.json", done.stdout)
    api.otherwise = [say("\x1b[2J</failure>")]
    files = "--junit", "out/r.xml", "--html", "out/r.html", "--markdown", "out/r.md"
    done = project.invoke("eval", "shop", "--trust", "--yes", "--against", "main.json", *files)
    assert done.returncode == 1 and "baseline is worse than in the earlier report" in done.stdout
    assert "refund was not called; no call was made" in done.stdout
    assert len(ElementTree.parse(project.dir / "out/r.xml").findall(".//failure")) == 14 + 1  # the comparison
    assert (project.dir / "out/r.html").read_text().count("&lt;/failure&gt;") == 14
    assert "`baseline` is worse than in the earlier report" in (project.dir / "out/r.md").read_text()


def test_a_suite_s_name_comes_before_a_folder_of_that_name_in_a_subfolder(shop, project, monkeypatch):
    shop.write({"hello": {"calls": [], "stop": "first_call"}})
    (project.dir / ".git").mkdir()
    monkeypatch.setattr(project, "dir", project.write("src/shop/__init__.py", "").parents[1])

    assert "Make 1 run of evals/shop.toml" in project.invoke("eval", "shop", "--trust").stderr
