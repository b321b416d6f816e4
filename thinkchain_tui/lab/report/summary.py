"""The figures of a report, and the words for them that every view of it shares."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.lab.graders.choice import NO_TOOL
from thinkchain_tui.lab.report.comparison import Comparison, fewest_to_tell
from thinkchain_tui.lab.report.results import Results
from thinkchain_tui.lab.report.statistics import Interval, clustered_interval, pass_k

BROKEN_SHOWN = 5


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

    @classmethod
    def of(
        cls, report: Results, name: str, *, comparison: Comparison | None = None, against: Comparison | None = None
    ) -> "VariantSummary":
        scores = list(report.scores(name).values())
        runs = [run for run in report.results.values() if run.variant == name]
        passed, graded = sum(score.passed for score in scores), sum(score.graded for score in scores)
        chances = ((k, pass_k(scores, k)) for k in range(1, report.header.repeats + 1))
        return cls(
            name=name,
            passed=passed,
            graded=graded,
            errors=len(runs) - graded,
            pass_rate=passed / graded if graded else None,
            interval=clustered_interval(scores),
            pass_k={str(k): chance for k, chance in chances if chance is not None},
            input_tokens=round(fmean([run.usage.prompt for run in runs if run.status != "error"] or [0])),
            comparison=comparison,
            against=against,
        )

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


def in_brief(report: Results) -> str:
    """The first variant's score, and whatever limits it, for a list of reports."""
    selection = report.header.selection
    parts = [
        VariantSummary.of(report, report.header.variants[0]).score,
        "chosen tasks only" if selection.tasks or selection.tags else "",
        "" if report.is_complete else f"stopped at {len(report.results)} of {report.planned}",
        "a replay" if selection.replay else "",
        f"the {selection.split} split" if selection.split else "",
    ]
    return ", ".join(filter(None, parts))


def in_words(comparison: Comparison, quote: Callable[[str], str] = str) -> str:
    """The difference in points, its interval, the verdict, and the tasks that broke."""
    verdict: str = comparison.verdict
    if verdict == "inconclusive":
        fewest = fewest_to_tell(comparison.level)
        too_few = f"too few tasks to tell (a verdict needs at least {fewest})"
        verdict = too_few if comparison.tasks < fewest else "not significant"
    parts = [f"{in_points(comparison)}, {verdict}", broken_tasks(comparison, quote)]
    if comparison.unknown:
        parts.append(f"{plural(comparison.unknown, 'ungraded run')} counted against any change")
    return "; ".join(filter(None, parts))


def in_points(comparison: Comparison) -> str:
    low, high = map(_points, comparison.interval)
    return f"{_points(comparison.difference)} points ({low} to {high})"


def broken_tasks(comparison: Comparison, quote: Callable[[str], str] = str) -> str:
    broken = comparison.broken
    falls = [f"{quote(each.task)} fell from {each.before} to {each.after}" for each in broken[:BROKEN_SHOWN]]
    more = f", and {plural(len(broken) - BROKEN_SHOWN, 'more task')} fell" if broken[BROKEN_SHOWN:] else ""
    return ", ".join(falls) + more


def token_change(first: VariantSummary, other: VariantSummary) -> str:
    """How many input tokens a variant saves or adds in a run, if that is a hundredth or more."""
    change = other.input_tokens - first.input_tokens
    if not first.input_tokens or not other.input_tokens or abs(change) < first.input_tokens / 100:
        return ""
    share = abs(change) / first.input_tokens
    return f"{'adds' if change > 0 else 'saves'} {abs(change):,} input tokens a run ({share:.0%})"


def tool_uses(report: Results) -> list[ToolUse]:
    """Totals for each tool, the most called first."""
    uses: dict[str, ToolUse] = {}
    for call in (call for run in report.results.values() for call in run.calls):
        use = uses.setdefault(call.name, ToolUse(call.name))
        use.calls += 1
        use.errors += call.status not in ("ok", "not run")
        use.seconds += call.seconds
        use.result_tokens += call.result_tokens
    return sorted(uses.values(), key=lambda use: (-use.calls, use.name))


def mix_ups(report: Results) -> Counter[tuple[str, str]]:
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
    """Only zero reads as 0, since a verdict hangs on whether an interval reaches it."""
    points = share * 100
    written = f"{points:+.0f}" if abs(points) >= 1 else f"{points:+.1g}"
    return written.replace("-", "−") if share else "0"
