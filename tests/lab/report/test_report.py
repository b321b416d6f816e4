import json
from xml.etree import ElementTree

import pytest

from tests.support.reports import report_of, tasks
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.lab.report.as_json import report_json
from thinkchain_tui.lab.report.export import export
from thinkchain_tui.lab.report.report import Report, exit_code, judge_together
from thinkchain_tui.lab.report.store import ReportStore

STEADY = tasks(12, "PPPPP")
REPORTS = {
    "all passed": (True, report_of(STEADY, pass_rate=1)),
    "within the pass rate": (True, report_of(STEADY | {"t0": "PFFPP"}, pass_rate=0.9)),
    "no worse": (True, report_of(STEADY | {"t0": "PPPPF"}).against(report_of(STEADY))),
    "below the pass rate": (False, report_of(STEADY | {"t0": "PFFPP"}, pass_rate=0.99)),
    "one variant below it": (False, report_of({"a": "PP"}, pass_rate=0.6, terse={"a": "PF"})),
    "an error": (False, report_of(STEADY | {"t0": "PPEPP"})),
    "stopped": (False, report_of(STEADY | {"t0": "PPP.."})),
    "no task": (False, report_of({})),
    "worse": (False, report_of(tasks(12, "PFPFF")).against(report_of(STEADY))),
    "one task broke": (False, report_of(STEADY | {"t7": "FFFFF"}).against(report_of(STEADY))),
}


def exported(kind, report):
    return export(kind, [report.findings], lambda run: Transcript())


@pytest.mark.parametrize(("passed", "report"), REPORTS.values(), ids=REPORTS)
def test_every_form_gives_the_same_verdict(passed, report):
    junit = ElementTree.fromstring(exported("junit", report))[0]
    printed = json.loads(json.dumps(report_json(report.findings)))
    verdicts = {
        "report": report.passed,
        "exit code": exit_code([report]) == 0,
        "text": "✓ Passed" in report.summary() and "✗ Failed" not in report.summary(),
        "json": printed["passed"],
        "shortfalls": not printed["shortfalls"],
        "junit": junit.get("failures") == junit.get("errors") == "0",
        "markdown": exported("markdown", report).startswith("## ✓"),
        "page": '<h1 class="passed">' in exported("html", report),
    }
    assert verdicts == dict.fromkeys(verdicts, passed)


def test_a_broken_task_is_named_in_every_form():
    _, report = REPORTS["one task broke"]
    assert "t7 fell from 5/5 to 0/5" in report.summary() and "t7 fell from 5/5 to 0/5" in exported("html", report)
    assert b"t7 fell" in exported("junit", report) and "`t7` fell" in exported("markdown", report)
    assert report_json(report.findings)["variants"][0]["against"]["broken"][0]["task"] == "t7"


def test_the_suites_of_one_command_share_one_allowance():
    names = [f"evals/{number}.toml" for number in range(10)]
    reports = [report_of(tasks(12, "P") | tasks(6, "F"), suite=name) for name in names[:1]]
    reports += [report_of(tasks(12, "P"), suite=name) for name in names[1:]]
    earlier = {name: report_of(tasks(12, "P"), suite=name) for name in names}

    judge_together(reports[:1], earlier)
    assert exit_code(reports[:1]) == 1
    judge_together(reports, earlier)
    assert exit_code(reports) == 0


def test_runs_that_were_never_made_count_against_a_gain():
    report = report_of(tasks(20, "P") | tasks(8, "F"), new=tasks(20, ".") | tasks(8, "P"))
    assert report.findings.variants[1].comparison.verdict == "inconclusive"
    assert "12 ungraded runs counted against any change" in report.summary()


def test_only_unchanged_tasks_are_paired_and_the_others_are_named():
    earlier = report_of(tasks(8, "F", "edited") | {"same": "F", "old-name": "F", "dropped": "F"})
    digests = tasks(8, "easier", "edited") | {"new-name": "old-name"}
    now = tasks(8, "P", "edited") | {"same": "P", "new-name": "F", "added": "P"}
    report = report_of(now, digests=digests).against(earlier)

    against = report.findings.variants[0].against
    assert (against.tasks, against.won, against.verdict) == (2, 1, "inconclusive")
    assert report.findings.notes == [
        f"8 tasks changed since the earlier report, so not compared: {', '.join(tasks(8, '', 'edited'))}.",
        "1 task not in the earlier report, so not compared: added.",
        "1 task only in the earlier report: dropped.",
        "1 task renamed since the earlier report: old-name → new-name.",
    ]


def test_a_report_without_digests_is_paired_by_id_and_that_is_said():
    report = report_of(tasks(8, "F")).against(report_of(tasks(8, "P"), digests=tasks(8, "")))
    assert not report.passed and "paired by id" in report.summary()


@pytest.mark.parametrize("content", [b"", b'\n{"type": "report", "format": 1, "hea', b"\0" * 64, b"[]\n12"])
def test_a_file_that_is_empty_or_cut_blocks_no_other_report(project, content):
    store, warnings = ReportStore(project.paths), []
    store.create(report_of(STEADY).header)
    for name in ("a-cut", "z-cut"):
        (store.folder / f"{name}.jsonl").write_bytes(content)

    assert [log.report.header.id for log in store.logs(warnings.append)] == ["r1"] and len(warnings) == 2
    begun = store.for_work("a-cut", Report.unsaved("a", []).header).report.header.id
    assert store.for_work("a-cut", Report.unsaved("a", []).header).report.header.id == begun
