"""The figures of a trial's report: how often each choice was made."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.graders.choice import INVALID, NO_TOOL
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.statistics import SIGNIFICANT, Score, fisher, wilson

VALUES_SHOWN, LONGEST_VALUE, LEFT_OUT = 4, 24, "left out"


class Tally:
    """Counts the choices of some samples.

    Failed requests say nothing of the model's choice, so they are in no share.
    """

    def __init__(self, runs: Collection[RunResult]) -> None:
        self.counts = Counter(run.choice for run in runs if run.choice)
        self.answered = self.counts.total()
        self.failures = [run.failures[0] for run in runs if run.status == "error"]
        self._calls = [call for run in runs if run.choice for call in run.calls]

    @cached_property
    def arguments(self) -> dict[tuple[str, str], Counter[str]]:
        """By tool and parameter, how many calls gave each value, as JSON."""
        given: defaultdict[str, list[Json]] = defaultdict(list)
        for call in self._calls:
            if isinstance(call.input, dict):
                given[call.name].append(call.input)
        return {
            (tool, name): Counter(
                json.dumps(each[name], ensure_ascii=False, sort_keys=True) if name in each else LEFT_OUT
                for each in inputs
            )
            for tool, inputs in given.items()
            for name in dict.fromkeys(name for each in inputs for name in each)
        }

    def values(self, tool: str, parameter: str, longest: int = LONGEST_VALUE) -> str:
        """The commonest values of one argument, with their counts."""
        counts = self.arguments.get((tool, parameter), Counter[str]())
        common = [f"{one_line(value, longest)} ×{count}" for value, count in counts.most_common(VALUES_SHOWN)]
        return ", ".join(
            [*common, *([plural(len(counts) - VALUES_SHOWN, "other")] if len(counts) > VALUES_SHOWN else [])]
        )

    def score(self, choice: str) -> Score:
        return Score(self.counts[choice], self.answered)

    def share(self, choice: str) -> str:
        return f"{self.counts[choice]}/{self.answered}"

    def interval(self, choice: str) -> str:
        low, high = wilson(self.counts[choice], self.answered)
        return f"{low * 100:.0f}–{high:.0%}"

    def others(self, choice: str) -> str:
        """Whatever else came of it, in a few words."""
        others = [f"{each} {count}" for each, count in self.counts.most_common() if each != choice]
        return ", ".join([*others, *([plural(len(self.failures), "failed request")] if self.failures else [])])

    def summary(self, choice: str) -> str:
        others = self.others(choice)
        return f"{choice} {self.share(choice)} ({self.interval(choice)})" + (f", against {others}" if others else "")


def rows_of(*tallies: Tally) -> list[str]:
    """The tools that any of them chose, commonest first, and then the two other outcomes."""
    counts = sum((tally.counts for tally in tallies), Counter[str]())
    return [*(choice for choice, _ in counts.most_common() if choice not in (NO_TOOL, INVALID)), NO_TOOL, INVALID]


def arguments_of(*tallies: Tally) -> list[tuple[str, str]]:
    """The tools and parameters that any of them gave a value, with those that varied first."""
    values: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for key, counts in (each for tally in tallies for each in tally.arguments.items()):
        values[key].update(counts)
    return sorted(values, key=lambda key: len(values[key]) == 1)


def compare(before: Tally, after: Tally, expected: str = "") -> tuple[bool, str]:
    """Whether two trials differ significantly, and a sentence that says so.

    Where one choice is `expected`, that alone is tested.
    """
    if not (before.answered and after.answered):
        return False, "There is nothing to compare: one of the trials has no answers."
    choices = [expected] if expected else list(dict.fromkeys([*after.counts, *before.counts]))
    among = len(choices) if len(choices) > 2 else 1  # two choices make one test
    tests = {each: fisher(before.counts[each], before.answered, after.counts[each], after.answered) for each in choices}
    gains = {each: after.score(each).rate - before.score(each).rate for each in choices}
    choice = min(choices, key=lambda each: (min(tests[each] * among, 1.0), -gains[each]))
    if before.share(choice) == after.share(choice):
        return False, f"No difference: {choice} was {after.share(choice)} both times."
    if not gains[choice]:
        return False, f"No difference: {choice} was {before.share(choice)}, and is {after.share(choice)}."
    p = min(tests[choice] * among, 1.0)
    figure = "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
    change = f"{choice} went from {before.share(choice)} to {after.share(choice)}"
    if p < SIGNIFICANT:
        return True, f"{change}. That is significant (Fisher's exact test, {figure})."
    return False, f"{change}. That is not significant (Fisher's exact test, {figure}). More samples would tell more."
