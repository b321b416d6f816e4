"""The verdict on a search, which the held-out tasks alone give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.lab.evals.split import prompt_digest as digest
from thinkchain_tui.lab.report.comparison import Comparison, Pair, Verdict, compare, fewest_to_tell, tasks_to_tell
from thinkchain_tui.lab.report.lines import append_line, read_lines
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.statistics import Score
from thinkchain_tui.lab.report.summary import broken_tasks, in_points
from thinkchain_tui.lab.run.tasks import Task


@dataclass(frozen=True, slots=True)
class Proof:
    before: Score
    after: Score
    comparison: Comparison | None
    """None if no task could be graded both times."""
    needed: int | None
    """About how many held-out tasks would show a gain of this size."""

    @classmethod
    def of(cls, before: Mapping[str, Sequence[RunResult]], after: Mapping[str, Sequence[RunResult]]) -> "Proof":
        pairs = {task: Pair(_score(runs), _score(after[task])) for task, runs in before.items()}
        old, new = (_score([run for runs in each.values() for run in runs]) for each in (before, after))
        return cls(before=old, after=new, comparison=compare(pairs), needed=tasks_to_tell(pairs))

    @property
    def verdict(self) -> Verdict:
        return self.comparison.verdict if self.comparison else "inconclusive"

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
            said.append(
                f"These are too few to tell. A gain of this size would take about {self.needed} held-out tasks."
            )
        if found.broken:
            said.append(f"Task {broken_tasks(found)}.")
        if found.unknown:
            said.append(f"{plural(found.unknown, 'run')} ended in an error, and counted against any change.")
        return said


def too_few(held_out: Sequence[Task]) -> str:
    """A warning, if no outcome of these tasks could be told from chance."""
    if len(held_out) >= fewest_to_tell():
        return ""
    count = plural(len(held_out), "held-out task")
    return f"{count} can prove nothing: it takes at least {fewest_to_tell()}, and more for a small gain."


class HoldoutLog:
    """Remembers which tasks have given a verdict. Each further use makes a lucky one likelier."""

    def __init__(self, path: Path, held_out: Sequence[Task]) -> None:
        self._path, self._tasks = path, set(map(digest, held_out))

    def warning(self, proof: str = "") -> str:
        """Says how often these tasks were used, other than by that proof."""
        lines = (line for line in read_lines(self._path) if line.get("type") == "use")
        uses = {line["proof"] for line in lines if self._tasks.intersection(line["tasks"])} - {proof}
        advice = "With each try a lucky one is likelier, so add fresh tasks."
        return f"These held-out tasks have given {plural(len(uses), 'verdict')} before. {advice}" if uses else ""

    def open(self, proof: str) -> None:
        append_line(self._path, {"type": "use", "proof": proof, "tasks": sorted(self._tasks)})


def _score(runs: Sequence[RunResult]) -> Score:
    errors = sum(run.status == "error" for run in runs)
    return Score(sum(run.status == "passed" for run in runs), len(runs) - errors, unknown=errors)
