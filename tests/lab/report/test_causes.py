import json
from dataclasses import replace

from tests.support.api import call, say
from tests.support.reports import report_of, tasks
from tests.support.shop import DELETE, GET, REFUNDS, SHOP, follow, prompt_of
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.lab.report.as_json import report_json
from thinkchain_tui.lab.report.export import export


def forms(report):
    files = {kind: export(kind, [report.findings], lambda run: Transcript()) for kind in ("junit", "markdown", "html")}
    printed = json.dumps(report_json(report.findings), ensure_ascii=False)
    return files | {"junit": files["junit"].decode(), "text": report.summary(), "json": printed}


def titles(report):
    return [cause.title() for cause in report.findings.causes]


def failing_with(*messages):
    report = report_of(tasks(len(messages), "F"))
    for (key, run), message in zip(report.results.items(), messages, strict=True):
        report.results[key] = replace(run, failures=(message,))
    return report


def test_messages_that_differ_only_in_their_values_are_one_cause():
    report = failing_with(
        "refund: amount was 99, expected 10 to 20",
        "refund: amount was 1,500.5, expected 10 to 20",
        "refund: amount was -3, expected 10 to 20",
        'The answer should contain "Tuesday", but was "It is \\"late\\", sorry."',
        'The answer should contain "Tuesday", but was "No idea."',
        "refund: note was left out, expected {}",
    )
    assert titles(report) == [
        "3 runs: refund: amount was …, expected 10 to 20",
        '2 runs: The answer should contain "Tuesday"',
        "1 run: refund: note was left out, expected {}",
    ]


def test_a_suite_that_met_its_pass_rate_is_not_headlined_as_failed():
    report = report_of(tasks(9, "P") | {"odd": "F"}, pass_rate=0.9)
    for kind in ("text", "markdown", "html"):
        assert "1 of 10 runs did not pass, with 1 cause. The pass rate of 90% allows that" in forms(report)[kind]
        assert "Failed" not in forms(report)[kind] and "Evaluation failed" not in forms(report)[kind]


def test_the_sandbox_and_a_run_s_changes_are_shown():
    report = report_of({"a": "F"})
    report.header = replace(report.header, sandbox="Nothing left the folder.")
    run = report.runs[0]
    report.results[run.key] = replace(run, changes={"ledger": "--- a/ledger\n+++ b/ledger\n@@ -1 +1,2 @@\n+<paid>\n"})

    found = forms(report)
    assert all("Nothing left the folder." in found[kind] for kind in ("text", "markdown", "html", "json"))
    assert '<span class="added">+&lt;paid&gt;' in found["html"] and "+<paid>" in found["json"]


async def test_real_failures_are_grouped_by_what_went_wrong_first(shop, api):
    shop.project.write("shop.py", SHOP.replace("    return f", '    {1: 1, 2: 2}[arguments["id"]]\n    return f'))
    replies = {"wrong tool": DELETE, "crash": [call("refund", id=3)], "wrong id": [call("refund", id=2)], "lookup": GET}
    replies |= {"idle": [say("No.")], "eager": GET, "unrefunded": GET, "crash in passing": [call("get_order", id=3)]}
    api.otherwise = lambda request: follow(request, replies[prompt_of(request)])
    suite = dict.fromkeys(replies, REFUNDS) | {"crash": {"calls": "refund"}, "eager": {"calls": []}}
    suite |= {"unrefunded": {"check": "checks.py:refunded_once"}, "crash in passing": {"answer": {"contains": "Paid"}}}

    report = await shop.evaluate(suite)

    assert titles(report) == [
        "1 run called delete_order instead of refund",
        "1 run: refund raised KeyError",
        "1 run called refund with the wrong id",
        "1 run called get_order instead of refund",
        "1 run did not call refund",
        "1 run called get_order, where no call was expected",
        "1 run: checks.py:refunded_once failed",
        "1 run: get_order raised KeyError",
    ]


async def test_every_form_gives_the_prompt_the_expectation_and_what_a_variant_changes(shop, api):
    api.otherwise = lambda request: follow(request, GET)
    task = REFUNDS | {"prompt": "Pay me back.", "never": "delete_order", "said": {"lacks": "No"}}

    report = await shop.evaluate({"a": task}, "[variant.lean]\ntools = {delete_order = false}")

    for kind, text in forms(report).items():
        for words in ("2 runs called", "Pay me back.", "calls refund(id=1); never calls delete_order; said lacks"):
            assert words in text, kind
        assert "delete_order to off" in text, kind
