"""The figures of a report, and the words for them that every view of it shares."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.lab.graders.choice import NO_TOOL
from thinkchain_tui.lab.report.results import Report
from thinkchain_tui.lab.report.statistics import (
    Comparison,
    Interval,
    clustered_interval,
    compare,
    fewest_to_tell,
    pass_k,
)


@dataclass(frozen=True, slots=True)
class VariantSummary:
    name: str
    passed: int
    graded: int
    errors: int
    pass_rate: float | None
    interval: Interval
    pass_k: dict[str, float]
    input_tokens: int
    """The mean for a run, cached tokens included."""
    comparison: Comparison | None
    """With the report's first variant."""
    against: Comparison | None
    """With the variant of this name in an earlier report."""

    @property
    def score(self) -> str:
        """The count, the rate with its interval, and pass^k, on one line."""
        parts = [f"{self.passed}/{self.graded}"]
        if self.pass_rate is not None:
            parts.append(f"{self.pass_rate:.0%} ({self.interval[0] * 100:.0f}–{self.interval[1]:.0%})")
        if len(self.pass_k) > 1:
            parts.append(f"pass^{len(self.pass_k)} {self.pass_k[str(len(self.pass_k))]:.0%}")
        return " · ".join([*parts, *([plural(self.errors, "error")] if self.errors else [])])


@dataclass(slots=True)
class ToolUse:
    name: str
    calls: int = 0
    errors: int = 0
    seconds: float = 0.0
    result_tokens: int = 0


def summarise(report: Report, earlier: Report | None = None) -> list[VariantSummary]:
    first, *others = names = report.header.variants
    scores = {name: report.scores(name) for name in names}
    common = [name for name in names if earlier and name in earlier.header.variants]
    summaries = []
    for name in names:
        own, runs = list(scores[name].values()), [run for run in report.results.values() if run.variant == name]
        passed, graded = sum(score.passed for score in own), sum(score.graded for score in own)
        chances = ((k, pass_k(own, k)) for k in range(1, report.header.repeats + 1))
        summaries.append(
            VariantSummary(
                name,
                passed,
                graded,
                len(runs) - graded,
                passed / graded if graded else None,
                clustered_interval(own),
                {str(k): chance for k, chance in chances if chance is not None},
                round(fmean([run.usage.prompt for run in runs if run.status != "error"] or [0])),
                compare(scores[first], scores[name], among=len(others)) if name != first else None,
                compare(earlier.scores(name), scores[name], among=len(common)) if earlier and name in common else None,
            )
        )
    return summaries


def in_words(comparison: Comparison) -> str:
    """The difference in points, its interval, and the verdict."""
    low, high = map(_points, comparison.interval)
    verdict: str = "could be chance" if comparison.verdict == "inconclusive" else comparison.verdict
    if comparison.verdict == "inconclusive" and comparison.tasks < fewest_to_tell():
        verdict = f"too few tasks to tell: it takes at least {fewest_to_tell()}"
    return f"{_points(comparison.difference)} points ({low} to {high}), {verdict}"


def token_change(first: VariantSummary, other: VariantSummary) -> str:
    """How many input tokens a variant saves or adds in a run, if that is a hundredth or more."""
    change = other.input_tokens - first.input_tokens
    if not first.input_tokens or not other.input_tokens or abs(change) < first.input_tokens / 100:
        return ""
    share = abs(change) / first.input_tokens
    return f"{'adds' if change > 0 else 'saves'} {abs(change):,} input tokens a run ({share:.0%})"


def shortfalls(report: Report, summaries: list[VariantSummary], named: Callable[[str], str] = str) -> list[str]:
    """Each reason why this report should fail a build. `named` writes a variant's name."""
    wanted = report.header.pass_rate
    reasons = [] if report.is_complete else [f"only {len(report.results)} of {report.planned} runs finished"]
    if errors := sum(each.errors for each in summaries):
        reasons.append(f"{plural(errors, 'run')} could not be graded")
    low = (each for each in summaries if each.pass_rate is not None and each.pass_rate < wanted)
    reasons += [f"{named(each.name)} is below the pass rate of {wanted:.0%}" for each in low]
    worse = (each for each in summaries if each.against and each.against.verdict == "worse")
    return [*reasons, *(f"{named(each.name)} is worse than in the earlier report" for each in worse)]


def tool_uses(report: Report) -> list[ToolUse]:
    """Totals for each tool, the most called first."""
    uses: dict[str, ToolUse] = {}
    for call in (call for run in report.results.values() for call in run.calls):
        use = uses.setdefault(call.name, ToolUse(call.name))
        use.calls += 1
        use.errors += call.status not in ("ok", "not run")
        use.seconds += call.seconds
        use.result_tokens += call.result_tokens
    return sorted(uses.values(), key=lambda use: (-use.calls, use.name))


def mix_ups(report: Report) -> Counter[tuple[str, str]]:
    """How often one tool was expected and another taken, by those two. Either may be `no tool`."""
    expected = {task.id: task.expected for task in report.header.tasks}
    counts = Counter[tuple[str, str]]()
    for run in report.results.values():
        if run.status == "failed" and (wanted := expected.get(run.task)) is not None:
            called = [call.name for call in run.calls]
            taken = next((name for name in called if name not in wanted), NO_TOOL)
            missed = {name for name in wanted if name not in called} if wanted or not called else {NO_TOOL}
            counts.update((name, taken) for name in missed)
    return counts


def _points(share: float) -> str:
    return f"{round(share * 100):+}".replace("-", "−").replace("+0", "0")
