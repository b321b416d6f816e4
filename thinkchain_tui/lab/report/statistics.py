"""How much some counts say: intervals, pass^k and exact tests."""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from statistics import NormalDist, fmean
from typing import NamedTuple

SIGNIFICANT = 0.05
EXACT_UP_TO = 150
"""With more tasks that differ, the normal curve is as good as counting every outcome."""
EXACT_UP_TO_VARIANCE = 50
"""The same, for a sum of passes."""

Interval = tuple[float, float]


class Score(NamedTuple):
    """How one task did over its repeats."""

    passed: int
    graded: int
    unknown: int = 0
    """The runs that ended in an error, or were never made."""

    @property
    def rate(self) -> Fraction:
        return Fraction(self.passed, self.graded)

    @property
    def fraction(self) -> str:
        return f"{self.passed}/{self.graded}"

    @property
    def at_best(self) -> "Score":
        return Score(self.passed + self.unknown, self.graded + self.unknown)

    @property
    def at_worst(self) -> "Score":
        return Score(self.passed, self.graded + self.unknown)


class Distribution(NamedTuple):
    """The chance of each count, from zero up."""

    exactly: tuple[float, ...]
    at_most: tuple[float, ...]
    mean: float
    variance: float


def wilson(count: float, total: float, level: float = SIGNIFICANT) -> Interval:
    """The Wilson score interval of a proportion."""
    if not total:
        return 0.0, 1.0
    z = z_score(level)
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
    chances = [math.comb(passed, k) / math.comb(graded, k) for passed, graded, _ in scores if graded >= k]
    return fmean(chances) if chances else None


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


def stratified_fisher(pairs: Sequence[tuple[Score, Score]]) -> float:
    """Twice the chance that the second side has so many passes, if each task's runs were dealt to the sides anew.

    It is the exact form of the Cochran-Mantel-Haenszel test, and holds whatever the repeats on each side.
    """
    mixed = [(each, after.passed) for before, after in pairs if (each := shuffled_passes(before, after)).variance]
    observed = sum(passed for _, passed in mixed)
    if (variance := sum(each.variance for each, _ in mixed)) > EXACT_UP_TO_VARIANCE:
        curve = NormalDist(sum(each.mean for each, _ in mixed), math.sqrt(variance))
        return min(2 * (1 - curve.cdf(observed - 0.5)), 1.0)
    totals = {0: 1.0}
    for each, _ in mixed:
        totals = _with_one_more(totals, each)
    return min(2 * sum(chance for total, chance in totals.items() if total >= observed), 1.0)


@functools.lru_cache(maxsize=4096)
def shuffled_passes(before: Score, after: Score) -> Distribution:
    """How many passes fall to `after` when the runs of both sides are dealt anew: the hypergeometric distribution."""
    passes, runs = before.passed + after.passed, before.graded + after.graded
    ways = [
        math.comb(passes, count) * math.comb(runs - passes, after.graded - count) for count in range(after.graded + 1)
    ]
    total = sum(ways)
    exactly = tuple(each / total for each in ways)
    mean = sum(count * chance for count, chance in enumerate(exactly))
    variance = sum((count - mean) ** 2 * chance for count, chance in enumerate(exactly))
    return Distribution(exactly, tuple(each / total for each in itertools.accumulate(ways)), mean, variance)


def _with_one_more(totals: dict[int, float], added: Distribution) -> dict[int, float]:
    """The chance of each total, once one more count is added."""
    sums: dict[int, float] = {}
    for count, chance in enumerate(added.exactly):
        for total, so_far in totals.items() if chance else ():
            sums[total + count] = sums.get(total + count, 0.0) + so_far * chance
    return sums


def paired_interval(changes: Sequence[Fraction], level: float) -> Interval:
    """With one more task won and one more lost, which keeps its promise for few tasks (Bonett and Price, 2012)."""
    padded = [*map(float, changes), 1.0, -1.0]
    mean = fmean(padded)
    reach = z_score(level) * math.sqrt(fmean((change - mean) ** 2 for change in padded) / len(padded))
    return max(mean - reach, -1.0), min(mean + reach, 1.0)


def z_score(level: float) -> float:
    """How many standard deviations leave that share in the two tails."""
    return -NormalDist().inv_cdf(max(level, 1e-300) / 2)
