"""Graders of what came of a run: its answer, the state that it left, and a judge's view of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.graders.arguments import search, shown
from thinkchain_tui.lab.graders.phrases import has_phrase
from thinkchain_tui.lab.graders.saved_run import GradingError, SavedRun

WHAT_TO_RETURN = 'A check must return True, False or nothing. To give a reason, write assert CONDITION, "reason".'
LONGEST_VALUE, BEFORE_DIFFERENCE = 200, 40


@dataclass(frozen=True, slots=True)
class Finished:
    """Fails a run in which the model declined, or did not get to the end."""

    def failures(self, run: SavedRun) -> list[str]:
        return [run.evidence.unfinished] if run.evidence.unfinished else []


@dataclass(frozen=True, slots=True)
class Answer:
    """Fails a run by the text of its last answer. Only `regex` heeds letter case and typography."""

    contains: Sequence[str] = ()
    lacks: Sequence[str] = ()
    regex: Sequence[str] = ()

    def failures(self, run: SavedRun) -> list[str]:
        return [f"The answer should {each}, but was {shown(run.answer)}" for each in self._unmet(run.answer)]

    def _unmet(self, text: str) -> list[str]:
        wanted = [f"contain {shown(phrase)}" for phrase in self.contains if not has_phrase(text, phrase)]
        wanted += [f"not contain {shown(phrase)}" for phrase in self.lacks if has_phrase(text, phrase)]
        return wanted + [f"match /{pattern}/" for pattern in self.regex if not search(pattern, text)]


@dataclass(frozen=True, slots=True)
class Said(Answer):
    """Fails a run by all that the assistant said in it."""

    def failures(self, run: SavedRun) -> list[str]:
        said = "\n\n".join(step.words for step in run.steps if step.words)
        return [f"What the assistant said should {each}, but was {shown(said)}" for each in self._unmet(said)]


@dataclass(frozen=True, slots=True)
class Checked:
    """Fails a run whose `check` function failed when the run ended."""

    function: str

    def failures(self, run: SavedRun) -> list[str]:
        if self.function not in run.evidence.checks:
            raise GradingError(f"{self.function} did not run with this run, and the state that it reads is gone.")
        return [f"{self.function} failed: {why}"] if (why := run.evidence.checks[self.function]) else []


def failed_assert(assertion: str, values: Sequence[Sequence[str]]) -> str:
    """An assert with its values. Long ones that begin alike are shown from just before they differ."""
    long = [value for _, value in values if len(value) > LONGEST_VALUE]
    alike = len(os.path.commonprefix(long)) if len(set(long)) > 1 else 0  # noqa: RUF071
    start = max(alike - BEFORE_DIFFERENCE, 0)
    parts = [
        f"{source} is {one_line(f'…{value[start:]}' if start and value in long else value, LONGEST_VALUE)}"
        for source, value in values
    ]
    return f"{assertion}, where {'; '.join(parts)}" if parts else assertion or "an assertion did not hold"


@dataclass(frozen=True, slots=True)
class Judged:
    """Fails a run of which the judge found any statement untrue."""

    statements: Sequence[str]

    def failures(self, run: SavedRun) -> list[str]:
        if unjudged := next((each for each in self.statements if each not in run.evidence.judgements), None):
            raise GradingError(f"The judge was not asked about {shown(unjudged)}.")
        found = ((each, run.evidence.judgements[each]) for each in self.statements)
        return [f"The judge found {shown(each)} untrue: {judged.reason}" for each, judged in found if not judged.passed]
