"""A report with its figures worked out, as the exports take it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.lab.report.results import Report
from thinkchain_tui.lab.report.statistics import Comparison
from thinkchain_tui.lab.report.summary import VariantSummary, shortfalls, summarise


@dataclass(frozen=True)
class Findings:
    """One suite's report, and the earlier one that it is compared with."""

    report: Report
    earlier: Report | None = None

    @cached_property
    def variants(self) -> list[VariantSummary]:
        return summarise(self.report, self.earlier)

    @cached_property
    def shortfalls(self) -> list[str]:
        return shortfalls(self.report, self.variants)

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


def verdict(suites: Sequence[Findings]) -> str:
    """The headline of a document that holds these reports."""
    failed = sum(bool(each.shortfalls) for each in suites)
    if len(suites) == 1:
        return "✗ Evaluation failed" if failed else "✓ Evaluation passed"
    return f"✗ {failed} of {len(suites)} suites failed" if failed else f"✓ All {len(suites)} suites passed"
