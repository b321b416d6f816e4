"""Graders of what came of a run: its answer, the state that it left, and a judge's view of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinkchain_tui.lab.graders.arguments import search, shown
from thinkchain_tui.lab.graders.saved_run import GradingError, SavedRun


@dataclass(frozen=True, slots=True)
class Finished:
    """Fails a run in which the model declined, or did not get to the end."""

    def failures(self, run: SavedRun) -> list[str]:
        return [run.evidence.unfinished] if run.evidence.unfinished else []


@dataclass(frozen=True, slots=True)
class Answer:
    """Fails a run by the text of its last answer. `contains` and `lacks` ignore letter case."""

    contains: Sequence[str] = ()
    lacks: Sequence[str] = ()
    regex: Sequence[str] = ()

    def failures(self, run: SavedRun) -> list[str]:
        folded = run.answer.casefold()
        wanted = [f"contain {shown(text)}" for text in self.contains if text.casefold() not in folded]
        wanted += [f"not contain {shown(text)}" for text in self.lacks if text.casefold() in folded]
        wanted += [f"match /{pattern}/" for pattern in self.regex if not search(pattern, run.answer)]
        return [f"The answer should {each}, but was {shown(run.answer)}" for each in wanted]


@dataclass(frozen=True, slots=True)
class Checked:
    """Fails a run whose `check` function failed when the run ended."""

    function: str

    def failures(self, run: SavedRun) -> list[str]:
        if self.function not in run.evidence.checks:
            raise GradingError(f"{self.function} did not run with this run, and the state that it reads is gone.")
        return [f"{self.function} failed: {why}"] if (why := run.evidence.checks[self.function]) else []


@dataclass(frozen=True, slots=True)
class Judged:
    """Fails a run of which the judge found any statement untrue."""

    statements: Sequence[str]

    def failures(self, run: SavedRun) -> list[str]:
        found = ((each, run.evidence.judgements[each]) for each in self.statements)
        return [f"The judge found {shown(each)} untrue: {judged.reason}" for each, judged in found if not judged.passed]
