"""Graders of the calls that a run made."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.graders.saved_run import MadeCall, SavedRun
from thinkchain_tui.toolbox.calls.call_patterns import CallPattern, shown

Order = Literal["in_order", "any", "exact"]
MOCK_COMPARED = 1000
"""A long result is cut before it is saved, so only its start can tell that a mock gave it."""


@dataclass(frozen=True, slots=True)
class Calls:
    """Fails a run unless each pattern is matched by a call of its own. The calls of one reply have no order."""

    wanted: Sequence[CallPattern]
    order: Order = "in_order"
    mocked_errors: Sequence[tuple[str, str]] = ()
    """The tool and the text of each error that the task's own mocks give."""
    must_run: bool = True
    """False where the task stops before any call runs."""

    def failures(self, run: SavedRun) -> list[str]:
        fits = [
            [index for index, call in enumerate(run.calls) if _fits(each, call, run) and not self._bad_end(each, call)]
            for each in self.wanted
        ]
        holders = _matching(fits)
        spare = [call for index, call in enumerate(run.calls) if index not in holders]
        if missing := [pattern for number, pattern in enumerate(self.wanted) if number not in holders.values()]:
            return list(dict.fromkeys(self._why_unmatched(pattern, spare, run) for pattern in missing))
        failures = [] if self.order == "any" else self._out_of_order(fits, run)
        if self.order == "exact" or not self.wanted:
            expected = "no other call" if self.wanted else "no call"
            failures += [f"{_named(call)} was called in step {call.step}, expected {expected}" for call in spare]
        return failures

    def _bad_end(self, pattern: CallPattern, call: MadeCall) -> str:
        """How the call ended otherwise than the pattern wants, if it did."""
        if not call.ran:
            return f"{call.name} was called, but the call never ran" if self.must_run else ""
        if call.status == "ok":
            return f"{call.name} succeeded, expected an error" if pattern.error else ""
        if call.missed_mocks:
            return f"{_named(call)} matched none of its mocks"
        is_mocked = any(
            tool == call.name and (text.strip() or "(no output)")[:MOCK_COMPARED] == call.result.strip()[:MOCK_COMPARED]
            for tool, text in self.mocked_errors
        )
        return "" if pattern.error or is_mocked else f"{call.name} ended in an error: {one_line(call.result, 300)}"

    def _why_unmatched(self, pattern: CallPattern, spare: Sequence[MadeCall], run: SavedRun) -> str:
        ends = (self._bad_end(pattern, call) for call in spare if _fits(pattern, call, run))
        return next(ends, "") or _why_missing(pattern, spare, run)

    def _out_of_order(self, fits: list[list[int]], run: SavedRun) -> list[str]:
        """Each reply takes as many of the remaining patterns as it can, which leaves the least for later ones."""
        done = 0
        for step in sorted({call.step for call in run.calls}):
            here = [[index for index in each if run.calls[index].step == step] for each in fits[done:]]
            done += max(size for size in range(len(here) + 1) if len(_matching(here[:size])) == size)
        if done == len(fits):
            return []
        later, earlier = self.wanted[done].tool, self.wanted[done - 1].tool
        return [f"{later} was expected after {earlier}, but the order was: {_sequence(run)}"]


@dataclass(frozen=True, slots=True)
class Never:
    """Fails a run that called any of these tools, even in vain or by way of another tool."""

    tools: Sequence[str]

    def failures(self, run: SavedRun) -> list[str]:
        return [f"{_named(call)} was called {_place(call)}, and must never be" for call in run.calls_of(self.tools)]


@dataclass(frozen=True, slots=True)
class MaxCalls:
    """Fails a run that made more calls than this."""

    most: int

    def failures(self, run: SavedRun) -> list[str]:
        if len(run.calls) <= self.most:
            return []
        return [f"It made {plural(len(run.calls), 'call')}, expected at most {self.most}: {_sequence(run)}"]


def _fits(pattern: CallPattern, call: MadeCall, run: SavedRun) -> bool:
    return call.name == pattern.tool and not call.fault and not pattern.mismatches(call.input, run.tools.get(call.name))


def _matching(fits: Sequence[Sequence[int]]) -> dict[int, int]:
    """By call, the pattern that takes it, such that as many patterns as possible have one (Kuhn's algorithm)."""
    holders: dict[int, int] = {}

    def place(pattern: int, tried: set[int]) -> bool:
        for call in fits[pattern]:
            if call not in tried:
                tried.add(call)
                if call not in holders or place(holders[call], tried):
                    holders[call] = pattern
                    return True
        return False

    for pattern in range(len(fits)):
        place(pattern, set())
    return holders


def _why_missing(pattern: CallPattern, spare: Sequence[MadeCall], run: SavedRun) -> str:
    tool, spec = pattern.tool, run.tools.get(pattern.tool)
    attempts = [call for call in spare if call.name == tool]
    if near := [pattern.mismatches(call.input, spec) for call in attempts if not call.fault]:
        closest = min(near, key=len)
        return f"{tool}: {'; '.join(closest)}"
    if attempts:
        return f"The call could not run. {attempts[0].fault}"
    if made := sum(call.name == tool for call in run.calls):
        return f"{tool} was called {plural(made, 'time')}, expected more"
    missing = f"{tool} was not called"
    if spec and spec.is_deferred:
        missing = (
            f"{tool} was found by a search, and not chosen"
            if tool in run.found
            else f"{tool} is deferred, and was never found"
        )
    return f"{missing}; the calls were: {_sequence(run)}" if run.calls else f"{missing}; no call was made"


def _named(call: MadeCall) -> str:
    return f"{call.name} {shown(call.input)}" if call.input else call.name


def _place(call: MadeCall) -> str:
    return f"by way of {call.caller}" if call.caller else f"in step {call.step}"


def missed_mocks(run: SavedRun) -> list[str]:
    """Each different call that got an error because it matched none of its tool's mocks."""
    return list(dict.fromkeys(_named(call) for call in (*run.calls, *run.side_calls) if call.missed_mocks))


def _sequence(run: SavedRun) -> str:
    steps = itertools.groupby(run.calls, lambda call: call.step)
    return one_line(", ".join(" + ".join(call.name for call in calls) for _, calls in steps), 200)
