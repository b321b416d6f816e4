"""The rates of false and of missed verdicts, by seeded simulation of whole commands."""

import random
from dataclasses import dataclass

import pytest

from thinkchain_tui.lab.report.comparison import Pair, Thresholds, compare
from thinkchain_tui.lab.report.statistics import Score

SPREADS = {"coin flips": (50, 50), "mixed": (1, 1), "all or nothing": (0.1, 0.1), "nine in ten": (90, 10)}
"""How hard the tasks are, as beta distributions."""


@dataclass
class Command:
    """Suites whose variants, and whose earlier report, are all the same setup."""

    tasks: int = 12
    repeats: int = 5
    earlier_repeats: int = 5
    suites: int = 1
    variants: int = 1
    errors: float = 0.0
    """The share of today's failures that end as errors, which would flatter it most."""

    def comparisons(self, chance, spread):
        found = []
        for _ in range(self.suites):
            rates = [chance.betavariate(*spread) for _ in range(self.tasks)]
            today = [scores(chance, rates, self.repeats, self.errors) for _ in range(self.variants)]
            found += [paired(today[0], other) for other in today[1:]]
            found += [paired(scores(chance, rates, self.earlier_repeats), each) for each in today]
        return found


def scores(chance, rates, repeats, errors=0.0):
    found = []
    for rate in rates:
        passed = sum(chance.random() < rate for _ in range(repeats))
        unknown = sum(chance.random() < errors for _ in range(repeats - passed))
        found.append(Score(passed, repeats - unknown, unknown))
    return found


def paired(before, after):
    return {f"t{number}": Pair(*pair) for number, pair in enumerate(zip(before, after, strict=True))}


def judged(comparisons):
    thresholds = Thresholds.of(comparisons)
    return [found for pairs in comparisons if (found := compare(pairs, thresholds))]


def steady(count, before=5, after=5):
    return [Pair(Score(before, 5), Score(after, 5))] * count


def named(pairs):
    return {f"t{number}": pair for number, pair in enumerate(pairs)}


@pytest.mark.parametrize(
    ("command", "rounds"),
    [
        (Command(tasks=40, repeats=1, earlier_repeats=1), 400),
        (Command(tasks=20, repeats=10, earlier_repeats=10), 400),
        (Command(repeats=10, earlier_repeats=1), 400),
        (Command(tasks=30, repeats=1, earlier_repeats=10), 400),
        (Command(variants=3), 200),
        (Command(errors=0.5), 400),
        (Command(suites=10), 160),
        (Command(suites=10, variants=2, earlier_repeats=2, errors=0.1), 60),
    ],
    ids=["one run", "ten runs", "1 then 10", "10 then 1", "variants", "errors", "ten suites", "all at once"],
)
def test_a_command_on_identical_setups_gives_a_false_verdict_at_most_one_time_in_twenty(command, rounds):
    chance, wrong = random.Random(1), 0
    for spread in list(SPREADS.values()) * (rounds // len(SPREADS)):
        found = judged(command.comparisons(chance, spread))
        wrong += any(each.verdict != "inconclusive" or each.broken for each in found)
    assert wrong / rounds <= 0.05


def test_one_run_of_tasks_that_mostly_pass_is_no_better_than_ten():
    chance = random.Random(2)
    command = Command(repeats=10, earlier_repeats=1)
    found = [judged(command.comparisons(chance, SPREADS["nine in ten"]))[0] for _ in range(200)]
    assert sum(each.verdict == "worse" or bool(each.broken) for each in found) <= 10


def test_a_task_that_breaks_among_ten_suites_of_nearly_steady_ones_is_caught_and_named():
    chance, caught = random.Random(3), 0
    for _ in range(50):
        comparisons = Command(suites=10).comparisons(chance, (95, 5))
        comparisons[3]["broken"] = Pair(Score(5, 5), Score(0, 5))
        caught += [task.task for each in judged(comparisons) for task in each.broken] == ["broken"]
    assert caught >= 49


@pytest.mark.parametrize(("broken", "fixed", "suites"), [(1, 0, 1), (4, 3, 1), (20, 20, 1), (1, 0, 10)])
def test_other_tasks_that_changed_hide_no_broken_one(broken, fixed, suites):
    pairs = named(steady(broken, after=0) + steady(fixed, before=0) + steady(500) + steady(50, 0, 0))
    for found in judged([pairs] * suites):
        assert [each.task for each in found.broken] == [f"t{number}" for number in range(broken)]


def test_a_suite_that_really_broke_does_not_lower_the_bar_for_the_others():
    chance, wrong = random.Random(4), 0
    for _ in range(100):
        flaky = Command(suites=3).comparisons(chance, SPREADS["coin flips"])
        first, *others = judged([named(steady(30, after=0)), *flaky])
        assert first.verdict == "worse"
        wrong += any(each.verdict == "worse" or bool(each.broken) for each in others)
    assert wrong <= 5


def test_a_real_gain_and_a_real_loss_are_found():
    chance, verdicts = random.Random(5), []
    for _ in range(50):
        low, high = scores(chance, [0.5] * 40, 3), scores(chance, [0.8] * 40, 5)
        verdicts.append((compare(paired(low, high)).verdict, compare(paired(high, low)).verdict))
    assert verdicts.count(("better", "worse")) >= 45


def test_six_tasks_are_the_fewest_that_give_a_verdict_however_often_they_are_run():
    assert [compare(named(steady(count, before=0))).verdict for count in (1, 5, 6)] == [*["inconclusive"] * 2, "better"]


def test_a_verdict_holds_with_every_unknown_outcome_counted_against_it():
    passed, failed, unknown = Score(1, 1), Score(0, 1), Score(0, 0, unknown=1)

    def verdict(*pairs):
        return compare(named([Pair(*pair) for pair in pairs])).verdict

    assert verdict(*[(failed, passed)] * 10, *[(passed, unknown)] * 20) == "inconclusive"
    assert verdict(*[(failed, passed)] * 10, *[(unknown, failed)] * 20) == "inconclusive"
    assert verdict(*[(passed, failed)] * 10, *[(failed, unknown)] * 20) == "inconclusive"
    assert verdict(*[(failed, passed)] * 20, (passed, unknown)) == "better"
    assert not compare(named([*steady(5), Pair(Score(5, 5), Score(0, 1, unknown=4))])).broken


def test_the_interval_and_p_always_agree_with_the_verdict():
    chance, verdicts = random.Random(6), set()
    for _ in range(600):
        rates, shift = [chance.random() for _ in range(chance.randint(1, 16))], chance.uniform(-0.6, 0.6)
        before = scores(chance, rates, chance.choice([1, 3, 20]))
        after = scores(chance, [rate + shift for rate in rates], chance.choice([1, 3, 20]), chance.choice([0, 0.1]))
        for found in judged([paired(before, after)]):
            low, high = found.interval
            assert found.verdict == ("better" if low > 0 else "worse" if high < 0 else "inconclusive")
            assert (found.p < 0.05) == (found.verdict != "inconclusive") and low <= found.difference <= high
            verdicts.add(found.verdict)
    assert len(verdicts) == 3
