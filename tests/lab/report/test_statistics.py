import random
from collections import Counter
from fractions import Fraction

import pytest

from thinkchain_tui.lab.report import statistics
from thinkchain_tui.lab.report.comparison import Pair, compare
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.statistics import (
    Score,
    clustered_interval,
    fisher,
    pass_k,
    sign_flip,
    stratified_fisher,
    wilson,
)
from thinkchain_tui.lab.trials import tally

ROUNDS = 600
# How hard the tasks are: alike, mixed, nearly all-or-nothing, and mostly easy. Each is a beta distribution.
SPREADS = [(50, 50), (1, 1), (0.1, 0.1), (4, 0.5)]
SHAPES = [(5, 10), (12, 3), (40, 1)]


def scores(chance, rates, repeats):
    return {
        task: Score(sum(chance.random() < rate for _ in range(repeats)), repeats) for task, rate in enumerate(rates)
    }


def test_the_figures_match_the_textbook():
    assert wilson(7, 10) == pytest.approx((0.3968, 0.8922), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)
    assert fisher(3, 4, 1, 4) == pytest.approx(34 / 70)  # the lady tasting tea
    assert fisher(1, 12, 9, 12) == pytest.approx(0.002759, abs=1e-6)
    assert sign_flip([Fraction(1)] * 9 + [Fraction(-1), Fraction(0)]) == pytest.approx(22 / 1024)  # the sign test
    assert pass_k([Score(2, 3), Score(3, 3), Score(1, 1)], 2) == pytest.approx((1 / 3 + 1) / 2)
    assert clustered_interval([Score(1, 1)] * 7 + [Score(0, 1)] * 3) == pytest.approx(wilson(7, 10))
    assert stratified_fisher([(Score(1, 4), Score(3, 4))]) == pytest.approx(34 / 70)
    assert stratified_fisher([(Score(9, 10), Score(1, 1))] * 12) == pytest.approx(2 * (10 / 11) ** 12)


def test_the_normal_curve_takes_over_from_counting_without_a_step(monkeypatch):
    changes = [Fraction(1, 3)] * 60 + [Fraction(-2, 3)] * 20 + [Fraction(1)] * 35 + [Fraction(-1)] * 25
    exact = sign_flip(changes)
    monkeypatch.setattr(statistics, "EXACT_UP_TO", 0)
    assert sign_flip(changes) == pytest.approx(exact, abs=0.005)

    pairs = [(Score(2, 5), Score(2, 3))] * 30 + [(Score(4, 5), Score(2, 3))] * 30
    exact = stratified_fisher(pairs)
    monkeypatch.setattr(statistics, "EXACT_UP_TO_VARIANCE", 0)
    assert stratified_fisher(pairs) == pytest.approx(exact, abs=0.005)


def test_a_trial_with_more_than_two_choices_corrects_for_them():
    def counted(**counts):
        return tally.Tally([RunResult("a", "b", 1, "passed", choice=choice) for choice in Counter(counts).elements()])

    assert "a went from 1/12 to 9/12. That is significant" in (
        said := tally.compare(counted(a=1, b=11), counted(a=9, b=3))[1]
    )
    assert "p = 0.003" in said and "p = 0.008" in tally.compare(counted(a=1, b=6, c=5), counted(a=9, b=2, c=1))[1]
    assert tally.compare(counted(a=20), counted(a=10)) == (False, "No difference: a was 20/20, and is 10/10.")


@pytest.mark.parametrize(("tasks", "repeats"), SHAPES)
def test_the_intervals_cover_the_true_rate_and_the_true_difference(tasks, repeats):
    chance, rates_covered, differences_covered = random.Random(2), [], []
    for a, b in SPREADS:
        truth, covered = a / (a + b), 0
        for _ in range(ROUNDS):
            rates = [chance.betavariate(a, b) for _ in range(tasks)]
            before, after = scores(chance, rates, repeats), scores(chance, [rate * 0.7 for rate in rates], repeats)
            low, high = clustered_interval(list(before.values()))
            covered += low <= truth <= high
            low, high = compare({task: Pair(before[task], after[task]) for task in before}).interval
            differences_covered.append(low <= -0.3 * truth <= high)
        rates_covered.append(covered / ROUNDS)
    # A score interval for counts swings a little about its level, and so does a simulation.
    assert sum(rates_covered) / len(SPREADS) >= 0.945 and min(rates_covered) >= 0.92
    assert sum(differences_covered) / len(differences_covered) >= 0.945
