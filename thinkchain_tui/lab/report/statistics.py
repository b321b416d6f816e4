"""How much a count says: an interval for one trial, and a test between two."""

import math
from collections.abc import Mapping

Z_95 = 1.959964
SIGNIFICANT = 0.05


def wilson(count: int, total: int) -> tuple[float, float]:
    """The 95% Wilson score interval of a proportion."""
    if not total:
        return 0.0, 1.0
    centre = (count + Z_95**2 / 2) / (total + Z_95**2)
    reach = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4) / (total + Z_95**2)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def fisher(count: int, total: int, other_count: int, other_total: int) -> float:
    """Fisher's exact test, two-sided: the chance of a split at least this uneven, if both had one rate."""
    hits = count + other_count
    ways = [math.comb(total, here) * math.comb(other_total, hits - here) for here in range(hits + 1)]
    return sum(each for each in ways if each <= ways[count]) / sum(ways)


def clearest_difference(first: Mapping[str, int], second: Mapping[str, int], only: str = "") -> tuple[str, float]:
    """The choice whose share differs most surely, and the p-value of that.

    The best of several tests flatters, so p is multiplied by their number (Bonferroni). Two choices make one test.
    """
    choices = [only] if only else list(dict.fromkeys([*second, *first]))
    totals = sum(first.values()), sum(second.values())
    tested = {each: fisher(first.get(each, 0), totals[0], second.get(each, 0), totals[1]) for each in choices}
    choice = min(
        tested, key=lambda each: (tested[each], first.get(each, 0) / totals[0] - second.get(each, 0) / totals[1])
    )
    return choice, min(tested[choice] * (len(choices) if len(choices) > 2 else 1), 1.0)
