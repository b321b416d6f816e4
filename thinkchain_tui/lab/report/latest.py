"""The last evaluation in brief: how many runs passed, in all and for each tool."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from thinkchain_tui.lab.report.store import ReportStore


@dataclass(frozen=True, slots=True)
class LastEvaluation:
    """The graded runs of each suite's first variant. A run counts for each tool that it called or should have."""

    started: float
    suites: tuple[str, ...]
    is_partial: bool
    """It was stopped, or was of chosen tasks only, as a rerun of failures is."""
    passed: Counter[str | None] = field(default_factory=Counter)
    graded: Counter[str | None] = field(default_factory=Counter)
    """Both are by tool, and None counts every run."""

    def score(self, tool: str | None = None) -> str:
        passed, graded = self.passed[tool], self.graded[tool]
        return f"{passed}/{graded} passed ({passed / graded:.0%})" if graded else "no graded run"


def last_evaluation(store: ReportStore) -> LastEvaluation | None:
    """Sums the reports that the latest command began."""
    if not (reports := [log.report for log in store.latest_group()]):
        return None
    last = LastEvaluation(
        reports[0].header.started,
        tuple(sorted(Path(report.header.suite).stem for report in reports)),
        any(each.header.selection.tasks or each.header.selection.tags or not each.is_complete for each in reports),
    )
    for report in reports:
        expected = {task.id: task.expected or () for task in report.header.tasks}
        for run in report.results.values():
            if run.variant == report.header.variants[0] and run.status != "error":
                names = {None, *expected.get(run.task, ()), *(call.name for call in run.calls)}
                last.graded.update(names)
                last.passed.update(names if run.status == "passed" else ())
    return last
