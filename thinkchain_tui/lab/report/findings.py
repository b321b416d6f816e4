"""A report's figures and verdict, worked out once for every form that shows them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.lab.report.causes import Cause, group_by_cause
from thinkchain_tui.lab.report.comparison import Comparison, Thresholds, compare
from thinkchain_tui.lab.report.pairing import TaskMatch, with_earlier, with_first_variant
from thinkchain_tui.lab.report.results import Results, TaskOutline
from thinkchain_tui.lab.report.summary import VariantSummary, broken_tasks

Quote = Callable[[str], str]
"""Writes a name that the suite gave, in a way that is safe for the form."""


@dataclass(frozen=True)
class Findings:
    """What one suite's runs come to. `Report.findings` makes it."""

    report: Results
    earlier: Results | None
    thresholds: Thresholds

    @cached_property
    def variants(self) -> list[VariantSummary]:
        with_first, with_old = with_first_variant(self.report), with_earlier(self.report, self.earlier)
        return [
            VariantSummary.of(
                self.report,
                name,
                comparison=compare(with_first.get(name, {}), self.thresholds),
                against=compare(with_old.get(name, {}), self.thresholds),
            )
            for name in self.report.header.variants
        ]

    @cached_property
    def causes(self) -> list[Cause]:
        return group_by_cause(self.report)

    @cached_property
    def tasks(self) -> dict[str, TaskOutline]:
        return {task.id: task for task in self.report.header.tasks}

    @property
    def failure_count(self) -> str:
        """The line above the causes. It does not call a suite failed that met its pass rate."""
        runs = sum(len(cause.runs) for cause in self.causes)
        allowed = f". The pass rate of {self.required} allows that" if self.passed else ""
        made = plural(len(self.report.results), "run")
        return f"{runs} of {made} did not pass, with {plural(len(self.causes), 'cause')}{allowed}"

    @cached_property
    def match(self) -> TaskMatch | None:
        return TaskMatch.of(self.report.header, self.earlier.header) if self.earlier else None

    @property
    def passed(self) -> bool:
        return not self.shortfalls()

    def shortfalls(self, quote: Quote = str) -> list[str]:
        """Each reason why this report fails a build."""
        reasons = [self.unfinished] if self.unfinished else []
        if errors := self._unexcused_errors():
            reasons.append(f"{plural(errors, 'run')} could not be graded")
        for each in self.variants:
            if self.is_below_pass_rate(each):
                reasons.append(f"{quote(each.name)} is below the pass rate of {self.required}")
            for task in self.tasks.values():
                if not self.report.reaches_own_rate(task, each.name):
                    reasons.append(f"in {quote(each.name)}, {quote(task.id)} does not reach its pass rate")
        return [*reasons, *(reason for each in self.variants for reason in regressions(each, quote))]

    def _unexcused_errors(self) -> int:
        """A task with a pass rate of its own has counted its errors as misses."""
        sampled = {task.id for task in self.tasks.values() if task.pass_rate is not None}
        return sum(run.status == "error" and run.task not in sampled for run in self.report.results.values())

    def is_below_pass_rate(self, variant: VariantSummary) -> bool:
        return variant.pass_rate is not None and variant.pass_rate < self.report.header.pass_rate

    @property
    def unfinished(self) -> str:
        """Says how far the report got, unless it got to the end."""
        report = self.report
        if not report.planned:
            return "there was nothing to run"
        return "" if report.is_complete else f"only {len(report.results)} of {report.planned} runs finished"

    @property
    def required(self) -> str:
        return f"{self.report.header.pass_rate * 100:g}%"

    @property
    def notes(self) -> list[str]:
        """What the reader must know to weigh the figures."""
        return [*self.report.notes, *(self.match.notes if self.match else ())]

    @property
    def facts(self) -> list[str]:
        """Its size and cost, in words that hold nothing from outside."""
        report, runs = self.report, plural(self.report.planned, "run")
        made = runs if report.is_complete else f"stopped at {len(report.results)} of {runs}"
        return [plural(len(report.header.tasks), "task"), made, dollars(report.spent.cost)]

    def comparisons(self) -> Iterator[tuple[str, str, Comparison]]:
        """Each variant's name, what it was compared with, and the result."""
        for each in self.variants:
            if each.comparison:
                yield each.name, self.variants[0].name, each.comparison
        for each in self.variants:
            if self.earlier and each.against:
                yield each.name, f"report {self.earlier.header.id}", each.against


def regressions(variant: VariantSummary, quote: Quote = str) -> Iterator[str]:
    """Each way in which a variant is worse than in the earlier report."""
    if variant.against and variant.against.verdict == "worse":
        yield f"{quote(variant.name)} is worse than in the earlier report"
    if variant.against and variant.against.broken:
        yield f"in {quote(variant.name)}, {broken_tasks(variant.against, quote)}"


def headline(suites: Sequence[Findings]) -> str:
    """The title of a document that holds these reports."""
    failed = sum(not each.passed for each in suites)
    if len(suites) == 1:
        return "✗ Evaluation failed" if failed else "✓ Evaluation passed"
    return f"✗ {failed} of {len(suites)} suites failed" if failed else f"✓ All {len(suites)} suites passed"
