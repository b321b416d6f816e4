"""Whether two results differ, such that a whole command gives a false verdict at most one time in twenty.

A comparison asks two things. Is the suite better or worse, over all its tasks? And did any one task get worse?
The allowance for a false verdict is shared between the two questions, and among all of a command's comparisons.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple

from thinkchain_tui.lab.report.statistics import (
    SIGNIFICANT,
    Interval,
    Score,
    paired_interval,
    shuffled_passes,
    sign_flip,
    stratified_fisher,
    z_score,
)

FOR_SINGLE_TASKS = 0.0175
"""The part of the allowance that tests of one task get. It is enough for 4/4 to 0/4, and leaves enough for 6 wins."""

Verdict = Literal["better", "worse", "inconclusive"]


class Pair(NamedTuple):
    """How one task did on each side."""

    before: Score
    after: Score

    @property
    def change(self) -> Fraction:
        before, after = self
        return Fraction(after.passed * before.graded - before.passed * after.graded, before.graded * after.graded)

    @property
    def at_worst(self) -> "Pair":
        """With every unknown outcome counted against a gain."""
        return Pair(self.before.at_best, self.after.at_worst)

    @property
    def at_best(self) -> "Pair":
        """With every unknown outcome counted against a loss."""
        return Pair(self.before.at_worst, self.after.at_best)


Pairs = Mapping[str, Pair]
"""By task."""


@dataclass(frozen=True, slots=True)
class BrokenTask:
    """A task that got worse by more than chance explains. The scores read as `5/5`."""

    task: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class Comparison:
    """How two results differ over the tasks that they share, and whether that is significant."""

    difference: float
    """The mean change in a task's pass rate. Of the values that the unknown outcomes allow, the nearest to zero."""
    interval: Interval
    """It leaves out zero if, and only if, there is a verdict."""
    p: float
    """Corrected for everything else that the command tested."""
    verdict: Verdict
    tasks: int
    won: int
    lost: int
    broken: tuple[BrokenTask, ...]
    unknown: int
    """How many runs ended in an error or were never made."""
    level: float
    """The share of the allowance that the verdict had."""


@dataclass(frozen=True, slots=True)
class Thresholds:
    """The p-values that count as significant within one command."""

    suite: float
    task: float

    @classmethod
    def of(cls, comparisons: Sequence[Pairs]) -> "Thresholds":
        """A task's test can only be significant with enough repeats. Without them, the suites get the allowance."""
        tasks = Counter(pair.at_best for pairs in comparisons for pair in pairs.values())
        is_testable = any(_false_alarm(pair, FOR_SINGLE_TASKS) for pair in tasks)
        for_suites = SIGNIFICANT - FOR_SINGLE_TASKS if is_testable else SIGNIFICANT
        return cls(for_suites / max(len(comparisons), 1), _task_threshold(tasks))

    def stricter(self, share: float) -> "Thresholds":
        """With only that share of the allowance for a verdict. A broken task is found as readily as before."""
        return Thresholds(self.suite * share, self.task)


def compare(pairs: Pairs, thresholds: Thresholds | None = None) -> Comparison | None:
    """None if no task was graded on both sides. Without `thresholds`, it is the command's only comparison."""
    if not (changes := _graded_changes(pairs)):
        return None
    thresholds = thresholds or Thresholds.of([pairs])
    level = thresholds.suite
    worst = [pair.at_worst for pair in pairs.values()]
    best = [pair.at_best for pair in pairs.values()]
    difference, p = _difference(worst, best)
    verdict: Verdict = "inconclusive" if p >= level else "better" if difference > 0 else "worse"
    low, _ = paired_interval([pair.change for pair in worst], level)
    _, high = paired_interval([pair.change for pair in best], level)
    return Comparison(
        difference=difference,
        interval=_agreeing((low, high), difference=difference, p=p, level=level),
        p=min(p * SIGNIFICANT / level, 1.0),
        verdict=verdict,
        tasks=len(pairs),
        won=sum(change > 0 for change in changes),
        lost=sum(change < 0 for change in changes),
        broken=tuple(
            BrokenTask(task, pair.before.fraction, pair.after.fraction)
            for task, pair in pairs.items()
            if _p_of_fall(pair.at_best) <= thresholds.task
        ),
        unknown=sum(score.unknown for pair in pairs.values() for score in pair),
        level=level,
    )


def fewest_to_tell(level: float = SIGNIFICANT) -> int:
    """How many tasks must change, all one way, for that to be significant."""
    return math.floor(math.log2(2 / level)) + 1


def tasks_to_tell(pairs: Pairs) -> int | None:
    """About how many tasks would show a gain of this size four times in five. None if there is no gain."""
    changes = [float(pair.at_worst.change) for pair in pairs.values()]
    if not changes or (mean := fmean(changes)) <= 0:
        return None
    reach = z_score(SIGNIFICANT) + NormalDist().inv_cdf(0.8)
    return max(math.ceil(reach**2 * fmean(change**2 for change in changes) / mean**2), len(changes) + 1)


def _graded_changes(pairs: Pairs) -> list[Fraction]:
    return [pair.change for pair in pairs.values() if pair.before.graded and pair.after.graded]


def _difference(worst: Sequence[Pair], best: Sequence[Pair]) -> tuple[float, float]:
    """The gain or loss that holds whatever the unknown outcomes were, and its p-value."""
    if (gain := _mean_change(worst)) > 0:
        return gain, _p_of_gain(worst)
    if (loss := _mean_change(best)) < 0:
        return loss, _p_of_gain([Pair(after, before) for before, after in best])
    return 0.0, 1.0


def _mean_change(pairs: Sequence[Pair]) -> float:
    return float(sum(pair.change * count for pair, count in Counter(pairs).items()) / len(pairs))


def _p_of_gain(pairs: Sequence[Pair]) -> float:
    """Two tests must agree. The first keeps a few tasks from deciding, and the second holds for unequal repeats."""
    return max(sign_flip([pair.change for pair in pairs]), stratified_fisher(pairs))


def _agreeing(interval: Interval, *, difference: float, p: float, level: float) -> Interval:
    """The interval is approximate and the test is exact. Where they disagree, the end nearer to zero gives way."""
    low, high = interval
    if p >= level:
        return min(low, 0.0), max(high, 0.0)
    if not low <= 0 <= high:
        return interval
    nearer = difference * (1 - z_score(level) / z_score(p))  # Miettinen's test-based limit
    return (nearer, high) if difference > 0 else (low, nearer)


def _task_threshold(tasks: Counter[Pair]) -> float:
    """Hochberg's step-up rule, in which a task weighs only its own chance of a false alarm (as in Tarone's).

    A steady task weighs nothing, so any number of them hide no broken one. Nor do other tasks that clearly changed.
    """
    observed = {p for pair in tasks if (p := _p_of_fall(pair)) <= FOR_SINGLE_TASKS}
    for threshold in sorted(observed, reverse=True):
        others = (pair for pair in tasks if not _has_changed(pair, threshold))
        if threshold + sum(tasks[pair] * _false_alarm(pair, threshold) for pair in others) <= FOR_SINGLE_TASKS:
            return threshold
    return 0.0


def _has_changed(pair: Pair, threshold: float) -> bool:
    return min(_p_of_fall(pair), _p_of_fall(Pair(pair.after, pair.before))) <= threshold


def _p_of_fall(pair: Pair) -> float:
    """Fisher's exact test, one-sided."""
    return shuffled_passes(*pair).at_most[pair.after.passed]


def _false_alarm(pair: Pair, threshold: float) -> float:
    """The chance that a task with this many passes in all would reach the threshold, if nothing had changed."""
    return max((p for p in shuffled_passes(*pair).at_most if p <= threshold), default=0.0)
