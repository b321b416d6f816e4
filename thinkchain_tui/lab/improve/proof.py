"""The verdict on a search, which the held-out tasks alone give, and the check that it harms no other suite."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.lab.improve.suite_runner import Runs
from thinkchain_tui.lab.report.comparison import Comparison, Pair, Thresholds, Verdict, compare, tasks_to_tell
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.statistics import SIGNIFICANT, Score
from thinkchain_tui.lab.report.summary import broken_tasks, in_points


@dataclass(frozen=True, slots=True)
class Proof:
    before: Score
    after: Score
    comparison: Comparison | None
    """None if no task could be graded both times."""
    needed: int | None
    """About how many fresh held-out tasks would show a gain of this size."""

    @classmethod
    def of(cls, before: Runs, after: Runs, share: float = 1.0) -> "Proof":
        """`share` is how much of the usual allowance for a false verdict this use of the tasks has."""
        pairs = {task: Pair(_score(runs), _score(after[task])) for task, runs in before.items()}
        old, new = (_score([run for runs in each.values() for run in runs]) for each in (before, after))
        comparison = compare(pairs, Thresholds.of([pairs]).stricter(share))
        return cls(before=old, after=new, comparison=comparison, needed=tasks_to_tell(pairs))

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict if self.comparison else "inconclusive"

    @property
    def objection(self) -> str:
        """Why the change must not be applied, whatever it gains overall."""
        found = self.comparison
        return f"It breaks a held-out task: {broken_tasks(found)}." if found and found.broken else ""

    @property
    def sentences(self) -> list[str]:
        if not (found := self.comparison):
            return ["No verdict: no held-out task could be graded."]
        rates = f"{float(self.before.rate):.1%} passed before and {float(self.after.rate):.1%} after"
        opening = {"better": "Better.", "worse": "Worse.", "inconclusive": "Not proved."}[found.verdict]
        gain = in_points(found) + (", not significant" if found.verdict == "inconclusive" else "")
        moves = f"It won {found.won} and lost {found.lost}."
        said = [f"{opening} On {plural(found.tasks, 'held-out task')}, {rates}: {gain}. {moves}"]
        if found.verdict == "inconclusive" and self.needed:
            said.append(f"A gain of this size would take about {self.needed} fresh held-out tasks to show.")
        if found.unknown:
            said.append(f"{plural(found.unknown, 'run')} ended in an error, and counted against any change.")
        return said


@dataclass(frozen=True, slots=True)
class OtherSuite:
    """How another suite did under the change, on the tasks that it reaches."""

    suite: str
    comparison: Comparison | None
    """None if no task could be graded as it stands."""

    @classmethod
    def of(cls, suite: str, before: Runs, after: Runs) -> "OtherSuite":
        """A run that the change leaves with an error counts as failed, so that errors can hide no loss."""
        pairs = {task: Pair(_score(before[task]), _score(runs).at_worst) for task, runs in after.items()}
        graded = {task: Pair(Score(old.passed, old.graded), new) for task, (old, new) in pairs.items() if old.graded}
        return cls(suite, compare(graded, Thresholds(suite=SIGNIFICANT, task=Thresholds.of([graded]).task)))

    @property
    def is_harmed(self) -> bool:
        found = self.comparison
        return not found or found.verdict == "worse" or bool(found.broken) or _lost_most(found)

    @property
    def sentence(self) -> str:
        if not (found := self.comparison):
            return f"{self.suite} could not be checked, since all its runs ended in an error."
        moves = f"won {found.won} and lost {found.lost} of {plural(found.tasks, 'task')}"
        if found.verdict == "worse":
            return f"It makes {self.suite} worse: it {moves}."
        if found.broken:
            return f"It breaks a task of {self.suite}: {broken_tasks(found)}."
        if _lost_most(found):
            return f"It may break {self.suite}, which is too small for a verdict: it {moves}."
        return f"In {self.suite} it {moves}" + (", which is no significant loss." if found.lost > found.won else ".")


def _lost_most(found: Comparison) -> bool:
    """A small suite can never be `worse`, so that alone would let a change break all of it."""
    return found.lost - found.won > max(found.tasks / 2, 1)


def _score(runs: Sequence[RunResult]) -> Score:
    errors = sum(run.status == "error" for run in runs)
    return Score(sum(run.status == "passed" for run in runs), len(runs) - errors, unknown=errors)
