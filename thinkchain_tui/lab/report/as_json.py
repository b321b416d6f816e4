"""A report as the JSON that `eval --json` prints."""

import dataclasses

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.lab.report.findings import Findings
from thinkchain_tui.lab.report.store import FORMAT
from thinkchain_tui.lab.report.summary import mix_ups, tool_uses


def report_json(findings: Findings) -> Json:
    report, earlier = findings.report, findings.earlier
    return {
        "format": FORMAT,
        **dataclasses.asdict(report.header),
        "cost": report.spent.cost,
        "complete": report.is_complete,
        "passed": findings.passed,
        "notes": findings.notes,
        "against": earlier and earlier.header.id,
        "pairing": findings.match and dataclasses.asdict(findings.match),
        "shortfalls": findings.shortfalls(),
        "variants": [dataclasses.asdict(each) for each in findings.variants],
        "tools": [dataclasses.asdict(each) for each in tool_uses(report)],
        "mix_ups": [{"expected": a, "taken": b, "runs": count} for (a, b), count in mix_ups(report).most_common()],
        "runs": [dataclasses.asdict(run) for run in report.runs],
    }
