"""The grader of a replayed case, which compares each result with the one that was pinned."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.diffs import hunks
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.phrases import has_whole
from thinkchain_tui.lab.graders.saved_run import SavedRun
from thinkchain_tui.toolbox.patterns import matches

PASS_RATE = 0.8


@dataclass(frozen=True, slots=True)
class PinnedCall:
    """One call of a case, and what it must return."""

    step: int
    tool: str
    arguments: Json
    exact: str | None = None
    contains: tuple[str, ...] = ()
    regex: tuple[str, ...] = ()
    error: bool = False
    replay: bool = True
    definition: str = ""
    """The fingerprint of the definition that the model chose the tool by."""

    def mismatch(self, text: str, is_error: bool) -> str:
        """How a result differs from what is wanted, as the lines of a diff. Empty if it does not."""
        wanted = [f"text that contains {part!r}" for part in self.contains if not has_whole(text, part)]
        try:
            wanted += [f"text that matches /{pattern}/" for pattern in self.regex if not matches(pattern, text)]
        except UserError as error:
            wanted.append(str(error))
        if is_error != self.error:
            wanted.append("an error" if self.error else "a result that is no error")
        lines = [f"-({each})" for each in wanted]
        if self.exact is not None and self.exact != text:
            lines += hunks(_lines(self.exact), _lines(text))
        elif wanted:
            lines += [f"+{line}" for line in _lines(text)]
        return "\n".join(lines)


@dataclass(frozen=True, slots=True)
class SameResults:
    """Fails a run at the first call that returned something else. The lines after a failure's first are a diff."""

    calls: Mapping[int, PinnedCall]
    """Those that are replayed, by their number in the case."""
    scrubbed: Callable[[Any], Any]

    def failures(self, run: SavedRun) -> list[str]:
        ended = [call for call in run.calls if call.ran]
        for (number, pinned), made in zip(self.calls.items(), ended, strict=False):
            text = self.scrubbed(made.result)
            if made.status in ("denied", "timeout"):
                return [f"call {number}, {made.name}, did not finish. {' '.join(text.splitlines())}"]
            wanted = replace(pinned, exact=self.scrubbed(pinned.exact))  # it may have been saved with a path in it
            if diff := wanted.mismatch(text, made.status != "ok"):
                return [f"call {number}, {made.name}, returned something else\n{diff}"]
        if run.evidence.has_ended and len(ended) < len(self.calls):
            number, pinned = list(self.calls.items())[len(ended)]
            return [f"call {number}, {pinned.tool}, was not made. {run.evidence.unfinished}".strip()]
        return []


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line, so that any other difference stays visible."""
    return text.replace("\r", "\\r").split("\n")
