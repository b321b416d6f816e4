"""A report as the JSON that `eval --json` prints."""

import dataclasses

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.lab.report.causes import Cause
from thinkchain_tui.lab.report.findings import Findings
from thinkchain_tui.lab.report.store import FORMAT
from thinkchain_tui.lab.report.summary import mix_ups, tool_uses


def report_json(findings: Findings) -> Json:
    report, earlier = findings.report, findings.earlier
    return {
        "format": FORMAT,
        "passed": findings.passed,
        "shortfalls": findings.shortfalls(),
        "causes": [_cause_json(cause, findings) for cause in findings.causes],
        **{key: value for key, value in dataclasses.asdict(report.header).items() if key != "inputs"},
        "model": report.model,
        "cost": report.spent.cost,
        "complete": report.is_complete,
        "notes": findings.notes,
        "against": earlier and earlier.header.id,
        "pairing": findings.match and dataclasses.asdict(findings.match),
        "variants": [dataclasses.asdict(each) for each in findings.variants],
        "tools": [dataclasses.asdict(each) for each in tool_uses(report)],
        "mix_ups": [{"expected": a, "taken": b, "runs": count} for (a, b), count in mix_ups(report).most_common()],
        "runs": [dataclasses.asdict(run) for run in report.runs],
    }


def _cause_json(cause: Cause, findings: Findings) -> Json:
    tasks = [
        {
            "id": name,
            "prompt": findings.tasks[name].prompt,
            "expectation": findings.tasks[name].expects,
            "runs": [{"variant": run.variant, "repeat": run.repeat} for run in runs],
        }
        for name, runs in cause.by_task.items()
    ]
    return {"title": cause.title(), "status": cause.status, "runs": len(cause.runs), "tasks": tasks}
