"""The runs that did not pass, grouped by what went wrong first. Each run has one cause, so the counts add up."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.results import CallResult, Results, RunResult, RunStatus, TaskOutline
from thinkchain_tui.lab.report.sandbox_hints import key_hinted

LONGEST_MESSAGE = 200
EXCEPTION = re.compile(r"(?:[A-Z]\w*[a-z][A-Z]\w+|Exception)(?=:)")
WRONG_ARGUMENT = re.compile(r"(?P<tool>\S+): (?P<argument>\S+) was .*, expected ")
VALUE = re.compile(r"""("(?:\\.|[^"\\])*"?|(?<!\w)'[^']*'|\[.*\]|\{.*\}|(?<![\w.])-?\d+(?:[.,]\d+)*|\breq_\w+)""")
"""What differs between two messages of one kind."""
SUBJECT = re.compile(
    r"(The judge found .* untrue|\S+:\w+ failed|Since the recording, .*? changed"
    r"|(?:The answer|What the assistant said) should .*?(?=, but was))[:,]"
)
"""The start of a message whose rest is free text."""


class _Kind(NamedTuple):
    words: str
    """Our own, with `{}` for each name. They follow a count of runs."""
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Cause:
    """One reason for which runs failed, or could not be graded."""

    status: RunStatus
    words: str
    names: tuple[str, ...]
    runs: Sequence[RunResult]
    sandbox_key: str = ""
    """If the sandbox may be behind it, the suite's key that would allow what it refused."""

    def title(self, quote: Callable[[str], str] = str) -> str:
        """Such as "9 runs called search instead of get_order". `quote` writes each word from outside."""
        return "".join(quote(text) if is_name else text for text, is_name in self.parts)

    @property
    def parts(self) -> Iterator[tuple[str, bool]]:
        """The pieces of the title, each with whether it comes from outside."""
        first, *rest = self.words.split("{}")
        yield plural(len(self.runs), "run") + first, False
        for name, words in zip(self.names, rest, strict=True):
            yield one_line(name, LONGEST_MESSAGE), True
            yield words, False
        if self.sandbox_key:
            yield " (the sandbox may be the cause: see ", False
            yield self.sandbox_key, True
            yield ")", False

    @property
    def by_task(self) -> dict[str, list[RunResult]]:
        found: dict[str, list[RunResult]] = {}
        for run in self.runs:
            found.setdefault(run.task, []).append(run)
        return found

    def by_variant(self, variants: Sequence[str], quote: Callable[[str], str] = str) -> str:
        """How its runs are spread, if there are several variants."""
        counts = Counter(run.variant for run in self.runs)
        return ", ".join(f"{quote(name)} {count}" for name, count in counts.most_common(5)) if variants[1:] else ""


def group_by_cause(report: Results) -> list[Cause]:
    """Errors come first, so that no limit on a list hides one. Then the commonest."""
    tasks = {task.id: task for task in report.header.tasks}
    groups: dict[tuple[RunStatus, _Kind, str], list[RunResult]] = {}
    for run in report.not_passed:
        kind = _by_calls(run, tasks[run.task]) or _Kind("", (VALUE.sub("…", _message(run)),))
        groups.setdefault((run.status, kind, key_hinted(run.failures)), []).append(run)
    found = [replace(_cause(status, kind, runs), sandbox_key=key) for (status, kind, key), runs in groups.items()]
    return sorted(found, key=lambda cause: (cause.status != "error", -len(cause.runs)))


def _cause(status: RunStatus, kind: _Kind, runs: Sequence[RunResult]) -> Cause:
    if kind.words:
        return Cause(status, kind.words, kind.names, runs)
    words = " could not be graded: {}" if status == "error" else ": {}"
    return Cause(status, words, (_in_common([_message(run) for run in runs]),), runs)


def _by_calls(run: RunResult, task: TaskOutline) -> _Kind | None:
    """A tool that broke, or the wrong choice of tool or argument, explains whatever else the graders found."""
    if run.status == "error" or run.evidence.unfinished:
        return None
    expected, called = task.expected or (), [call.name for call in run.calls]
    latest = {call.name: call for call in run.calls}
    broken = [call for call in latest.values() if call.status in ("error", "timeout") and call.error]
    for call in broken:
        if call.name in expected and _is_quoted(call.error, run.failures):
            return _breakage(call)
    missed = next((name for name in expected if name not in called), None)
    taken = next((name for name in called if name not in expected), None)
    if missed:
        return _Kind(" called {} instead of {}", (taken, missed)) if taken else _Kind(" did not call {}", (missed,))
    if taken and task.expected == ():
        return _Kind(" called {}, where no call was expected", (taken,))
    wrong = WRONG_ARGUMENT.match(_message(run))
    if wrong and wrong["tool"] in called:
        return _Kind(" called {} with the wrong {}", (wrong["tool"], wrong["argument"]))
    crashed = (call for call in broken if call.name not in expected and EXCEPTION.match(call.error))
    return next(map(_breakage, crashed), None)


def _is_quoted(error: str, failures: Sequence[str]) -> bool:
    """An error that the task expected, or that a mock gave, is in no failure."""
    opening = re.findall(r"\w+", error)[:3]
    return any(all(word in failure for word in opening) for failure in failures)


def _breakage(call: CallResult) -> _Kind:
    if exception := EXCEPTION.match(call.error):
        return _Kind(": {} raised {}", (call.name, exception[0]))
    return _Kind(": {} failed with {}", (call.name, VALUE.sub("…", one_line(call.error, LONGEST_MESSAGE))))


def _message(run: RunResult) -> str:
    message = one_line(next(iter(run.failures), "no reason was given"), 1000)
    subject = SUBJECT.match(message)
    return subject[1] if subject else one_line(message, LONGEST_MESSAGE)


def _in_common(messages: Sequence[str]) -> str:
    """The messages as one, with … for each value that differs between them."""
    columns = zip(*(VALUE.split(message) for message in set(messages)), strict=False)
    return "".join(pieces[0] if len(set(pieces)) == 1 else "…" for pieces in columns)
