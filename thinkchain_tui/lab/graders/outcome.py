"""Graders of what came of a run: whether it finished, and what was said."""

from collections.abc import Sequence
from dataclasses import dataclass

from thinkchain_tui.lab.graders.phrases import has_phrase
from thinkchain_tui.lab.graders.saved_run import SavedRun
from thinkchain_tui.toolbox.calls.call_patterns import search, shown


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
