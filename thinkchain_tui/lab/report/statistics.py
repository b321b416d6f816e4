"""How much some counts say: intervals, pass^k, and the one test of whether two results differ.

Between suites' results the task is the unit, since repeats of one task are not independent. A trial asks about one
prompt alone, so there each run is.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import NormalDist, fmean
from typing import Literal, NamedTuple

SIGNIFICANT = 0.05
EXACT_UP_TO = 150
"""With more tasks that differ, the normal curve is as good as counting every outcome."""

Interval = tuple[float, float]
Verdict = Literal["better", "worse", "inconclusive"]


class Score(NamedTuple):
    """How one task did over its repeats."""

    passed: int
    graded: int

    @property
    def rate(self) -> Fraction:
        return Fraction(self.passed, self.graded)


@dataclass(frozen=True, slots=True)
class Comparison:
    """How two results differ over the tasks that both have, and whether chance would explain it."""

    difference: float
    interval: Interval
    p: float
    """Corrected for the number of comparisons that were made together."""
    verdict: Verdict
    tasks: int
    won: int
    lost: int


def wilson(count: float, total: float, level: float = SIGNIFICANT) -> Interval:
    """The Wilson score interval of a proportion."""
    if not total:
        return 0.0, 1.0
    z = _z(level)
    centre = (count + z**2 / 2) / (total + z**2)
    reach = z * math.sqrt(max(count * (total - count), 0) / total + z**2 / 4) / (total + z**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def clustered_interval(scores: Sequence[Score]) -> Interval:
    """The 95% interval of a pass rate: Wilson's, for as many independent runs as the tasks' spread is worth.

    That number lies between the tasks and the runs. The spread is taken with one more task that always passes and
    one that never does, since a few tasks that happen to agree would otherwise promise too much.
    """
    if not (scores := [score for score in scores if score.graded]):
        return 0.0, 1.0
    passed, graded = sum(score.passed for score in scores), sum(score.graded for score in scores)
    rates = [*(float(score.rate) for score in scores), 0.0, 1.0]
    mean = fmean(rates)
    worth = min(len(scores) * mean * (1 - mean) / fmean((rate - mean) ** 2 for rate in rates), graded)
    return wilson(passed / graded * worth, worth)


def pass_k(scores: Sequence[Score], k: int) -> float | None:
    """The chance that k runs of a task all pass, averaged over the tasks that have as many."""
    chances = [math.comb(passed, k) / math.comb(graded, k) for passed, graded in scores if graded >= k]
    return fmean(chances) if chances else None


def compare(
    before: Mapping[str, Score], after: Mapping[str, Score], *, among: int = 1, unit: Literal["task", "run"] = "task"
) -> Comparison | None:
    """Compare the tasks that both have graded, if there are any.

    The best of several comparisons flatters, so p is multiplied by how many it is `among` (Bonferroni).
    """
    if not (pairs := _pairs(before, after)):
        return None
    changes, level = [new.rate - old.rate for old, new in pairs], SIGNIFICANT / among
    if unit == "run":
        ((old, new),) = pairs
        p, interval = fisher(*old, *new), _newcombe(old, new, level)
    else:
        p, interval = sign_flip(changes), _paired_interval(changes, level)
    difference, p = float(sum(changes) / len(changes)), min(p * among, 1.0)
    verdict: Verdict = "inconclusive" if p >= SIGNIFICANT else "better" if difference > 0 else "worse"
    won, lost = sum(change > 0 for change in changes), sum(change < 0 for change in changes)
    return Comparison(difference, interval, p, verdict, len(pairs), won, lost)


def fewest_to_tell() -> int:
    """How many tasks must change, all one way, before that can be told from chance."""
    return math.floor(math.log2(2 / SIGNIFICANT)) + 1


def tasks_to_tell(before: Mapping[str, Score], after: Mapping[str, Score]) -> int | None:
    """About how many tasks would show a gain of this size four times in five. None if there is no gain."""
    changes = [float(new.rate - old.rate) for old, new in _pairs(before, after)]
    if not changes or (mean := fmean(changes)) <= 0:
        return None
    reach = _z(SIGNIFICANT) + NormalDist().inv_cdf(0.8)
    return max(math.ceil(reach**2 * fmean(change**2 for change in changes) / mean**2), len(changes) + 1)


def fisher(count: int, total: int, other_count: int, other_total: int) -> float:
    """Fisher's exact test, two-sided: the chance of a split at least this uneven, if both had one rate."""
    hits = count + other_count
    ways = [math.comb(total, here) * math.comb(other_total, hits - here) for here in range(hits + 1)]
    return sum(each for each in ways if each <= ways[count]) / sum(ways)


def sign_flip(changes: Sequence[Fraction]) -> float:
    """The paired permutation test, two-sided: the chance of so large a sum, if each change could go either way."""
    scale = min(math.lcm(*(change.denominator for change in changes)), 60)
    steps = [step for change in changes if (step := round(change * scale))]
    total = abs(sum(steps))
    if len(steps) > EXACT_UP_TO:
        spread = math.sqrt(sum(step**2 for step in steps))
        return min(2 * NormalDist().cdf((math.gcd(*steps) - total) / spread), 1.0)
    sums = Counter({0: 1})
    for step in steps:
        sums = Counter({each + step: ways for each, ways in sums.items()}) + Counter(
            {each - step: ways for each, ways in sums.items()}
        )
    return sum(ways for each, ways in sums.items() if abs(each) >= total) / sums.total()


def _pairs(before: Mapping[str, Score], after: Mapping[str, Score]) -> list[tuple[Score, Score]]:
    return [(old, new) for task, old in before.items() if old.graded and (new := after.get(task)) and new.graded]


def _paired_interval(changes: Sequence[Fraction], level: float) -> Interval:
    """With one more task won and one more lost, which keeps its promise for few tasks (Bonett and Price, 2012)."""
    padded = [*map(float, changes), 1.0, -1.0]
    mean = fmean(padded)
    reach = _z(level) * math.sqrt(fmean((change - mean) ** 2 for change in padded) / len(padded))
    return max(mean - reach, -1.0), min(mean + reach, 1.0)


def _newcombe(old: Score, new: Score, level: float) -> Interval:
    """The interval of a difference between two independent proportions, from the Wilson interval of each."""
    (old_low, old_high), (new_low, new_high) = wilson(*old, level), wilson(*new, level)
    before, after = float(old.rate), float(new.rate)
    below, above = math.hypot(after - new_low, old_high - before), math.hypot(new_high - after, before - old_low)
    return after - before - below, after - before + above


def _z(level: float) -> float:
    return NormalDist().inv_cdf(1 - level / 2)
