"""`Report`, the one result of an evaluation, and the one path from it to a verdict and an exit code."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.lab.report.comparison import Pairs, Thresholds
from thinkchain_tui.lab.report.findings import Findings
from thinkchain_tui.lab.report.pairing import with_earlier, with_first_variant
from thinkchain_tui.lab.report.results import BASELINE, Header, Results, TaskOutline
from thinkchain_tui.lab.report.text import report_blocks


@dataclass(slots=True, repr=False)
class Report(Results):
    """The runs of one suite, of some cases or of a trial, and the verdict on them.

    In a test: `assert report.passed, report.summary()`.
    """

    earlier: Results | None = None
    """The report that it is compared with."""
    peers: Sequence["Report"] = field(default=(), compare=False)
    """All the reports of its command, which share one allowance for a false verdict. See `judge_together`."""

    @classmethod
    def unsaved(
        cls, name: str, tasks: Iterable[TaskOutline], *, variants: Iterable[str] = (BASELINE,), repeats: int = 1
    ) -> "Report":
        """An empty report of cases or trials. Each task that has no pass rate of its own must always pass."""
        outlines = tuple(tasks)
        header = Header(
            id="",
            suite=name,
            started=time.time(),
            tasks=outlines,
            variants=tuple(variants),
            repeats=repeats,
            pass_rate=float(any(task.pass_rate is None for task in outlines)),
        )
        return cls(header)

    @property
    def passed(self) -> bool:
        """Whether every run was made and graded, each variant met the pass rate, and nothing got worse."""
        return self.findings.passed

    def summary(self) -> str:
        """The report as `thinkchain-tui eval` prints it."""
        return plain_text(report_blocks(self.findings))

    @property
    def findings(self) -> Findings:
        """The figures and the verdict as they stand now. Every form of the report is drawn from these."""
        comparisons = [pairs for report in self.peers or [self] for pairs in report._comparisons()]
        return Findings(self, self.earlier, Thresholds.of(comparisons).stricter(self.header.allowance_share))

    def against(self, earlier: Results | None) -> "Report":
        """A copy that is compared with that report, and that later runs do not change."""
        return replace(self, results=dict(self.results), earlier=earlier, peers=())

    def __repr__(self) -> str:
        return f"<Report {self.header.id} of {self.header.suite}: {len(self.results)} of {self.planned} runs>"

    def _comparisons(self) -> list[Pairs]:
        return [*with_first_variant(self).values(), *with_earlier(self, self.earlier).values()]


def judge_together(reports: Sequence[Report], earlier: Mapping[str, Results]) -> None:
    """Makes these the reports of one command. `earlier` has, by suite, the report to compare with."""
    for report in reports:
        report.earlier = earlier.get(report.header.suite)
        report.peers = reports


def exit_code(reports: Sequence[Report]) -> int:
    return 0 if reports and all(report.passed for report in reports) else 1
