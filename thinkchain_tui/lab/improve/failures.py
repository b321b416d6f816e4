"""What the training runs show of each tool: the tasks that it lost or stole, and the tools that it overlaps."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from thinkchain_tui.lab.report.results import RunResult, RunStatus
from thinkchain_tui.lab.run.tasks import Task

CONFUSED_AT_LEAST = 2


@dataclass(frozen=True, slots=True)
class Seen:
    """A task, and one run of it."""

    task: Task
    run: RunResult

    @property
    def taken(self) -> list[str]:
        """The tools that were called in place of those expected."""
        return list(dict.fromkeys(call.name for call in self.run.calls if call.name not in (self.task.expected or ())))

    @property
    def suspects(self) -> set[str]:
        """The tools that failed or that a grader names, or else all that were called."""
        said = set(re.findall(r"[\w-]+", " ".join(self.run.failures)))
        blamed = {call.name for call in self.run.calls if call.error or call.name in said}
        return blamed or {call.name for call in self.run.calls}


@dataclass(slots=True)
class Failures:
    """One tool's part in the failed tasks."""

    lost: list[Seen] = field(default_factory=list)
    """It was expected, and not called."""
    stolen: list[Seen] = field(default_factory=list)
    """It was called where it should not have been."""
    misused: list[Seen] = field(default_factory=list)
    """It was called, and the task failed in some other way, such as by an argument."""

    @property
    def all(self) -> list[Seen]:
        """The three kinds take turns, so that the first few show each of them."""
        in_turn = itertools.chain(*itertools.zip_longest(self.lost, self.misused, self.stolen))
        return [miss for miss in in_turn if miss]

    @property
    def weight(self) -> float:
        """A mix-up is the fault of two tools, and the one that was passed over is the likelier to gain by a rewrite."""
        return len(self.lost) + (len(self.stolen) + len(self.misused)) / 3

    @property
    def rivals(self) -> list[str]:
        winners = (name for miss in self.lost for name in miss.taken)
        losers = (name for miss in self.stolen for name in miss.task.expected or ())
        return [name for name, _ in Counter([*winners, *losers]).most_common()]

    @property
    def related(self) -> list[str]:
        """Its rivals, and then every tool that its failed runs called, since one's result is the next one's input."""
        return list(dict.fromkeys([*self.rivals, *(call.name for miss in self.all for call in miss.run.calls)]))


@dataclass(frozen=True, slots=True)
class Overlap:
    """Two tools, each of which is still taken for the other."""

    tools: tuple[str, str]
    tasks: tuple[str, ...]


def failures_by_tool(misses: Iterable[Seen]) -> dict[str, Failures]:
    found: defaultdict[str, Failures] = defaultdict(Failures)
    for miss in misses:
        expected, called = miss.task.expected, dict.fromkeys(call.name for call in miss.run.calls)
        missing = [name for name in dict.fromkeys(expected or ()) if name not in called]
        for name in missing:
            found[name].lost.append(miss)
        for name in called:
            if name in miss.task.forbidden or (name in miss.taken and (missing or expected == ())):
                found[name].stolen.append(miss)
            elif not missing and name in miss.suspects:
                found[name].misused.append(miss)
    return dict(found)


def overlaps(failures: Mapping[str, Failures]) -> list[Overlap]:
    def lost_to(loser: str, winner: str) -> list[str]:
        return [miss.task.id for miss in failures[loser].lost if winner in miss.taken]

    pairs = ((one, other) for one in failures for other in failures[one].rivals if one < other and other in failures)
    both_ways = ((pair, lost_to(*pair), lost_to(*reversed(pair))) for pair in pairs)
    return [
        Overlap(pair, (*there, *back))
        for pair, there, back in both_ways
        if min(len(there), len(back)) >= CONFUSED_AT_LEAST
    ]


def first_runs(tasks: Iterable[Task], runs: Mapping[str, Sequence[RunResult]], status: RunStatus) -> list[Seen]:
    """One run with that status, of each task that has any."""
    firsts = ((task, next((run for run in runs.get(task.id, ()) if run.status == status), None)) for task in tasks)
    return [Seen(task, run) for task, run in firsts if run]
