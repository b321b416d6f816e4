"""What an evaluation set out to do, and how each run ended. These fields are stored, so only add to them."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.graders.saved_run import Evidence
from thinkchain_tui.lab.report.sandbox_hints import refusals_among
from thinkchain_tui.lab.report.statistics import Score

BASELINE = "baseline"
RunStatus = Literal["passed", "failed", "error"]
RunKey = tuple[str, str, int]
"""A task, a variant and a repeat."""
HELD_OUT = "the task is held out, so the reason is not shown"


@dataclass(frozen=True, slots=True)
class CallResult:
    name: str
    input: Any
    step: int = 0
    status: str = "not run"
    seconds: float = 0.0
    result_tokens: int = 0
    """An estimate."""
    error: str = ""
    """The start of its result, if it failed."""


@dataclass(frozen=True, slots=True)
class RunResult:
    """How one run ended, as its report stores it."""

    task: str
    variant: str
    repeat: int
    status: RunStatus
    """An error is the machinery's fault, and is in no rate."""
    failures: tuple[str, ...] = ()
    """For an error, its cause."""
    calls: tuple[CallResult, ...] = ()
    answer: str = ""
    conversation: str = ""
    head: str = ""
    """The run's last entry in that conversation, which a retry may since have branched."""
    usage: Usage = field(default_factory=Usage)
    """Of the model under test. A judge's and a simulated user's are only in the report's."""
    seconds: float = 0.0
    evidence: Evidence = field(default_factory=Evidence)
    thinking: str = ""
    """For a failed run, the start of what the model thought. For a sample, all of it."""
    changes: dict[str, str] = field(default_factory=dict)
    """A unified diff for each file that the run changed, by its path within the workspace."""
    missed_mocks: tuple[str, ...] = ()
    """The calls that got an error because they matched none of their tool's mocks, each with its arguments."""
    choice: str = ""
    """For a sample of a trial, the tools that the model chose. Empty if the request failed."""
    choice_fault: str = ""
    """What was wrong with that choice, if anything was."""

    @property
    def key(self) -> RunKey:
        return self.task, self.variant, self.repeat

    def concealed(self) -> "RunResult":
        """Its outcome and cost, and nothing that tells what its task was. An error keeps its cause."""
        failures = (HELD_OUT,) if self.status == "failed" else self.failures
        return RunResult(*self.key, status=self.status, failures=failures, usage=self.usage, seconds=self.seconds)


@dataclass(frozen=True, slots=True)
class TaskOutline:
    """What a report keeps of a task, so that it can be read without its suite."""

    id: str
    prompt: str = ""
    tags: tuple[str, ...] = ()
    expected: tuple[str, ...] | None = None
    """The tools that it should call, if it says."""
    digest: str = ""
    """Of what it asks and how it is graded. Only tasks with the same digest are compared between reports."""
    expectation: str = ""
    """All that it is graded on, in a line."""
    asked: str = ""
    """The same digest without its graders."""
    pass_rate: float | None = None
    """A rate that it must reach by itself, as a trial's prompt must. See `Results.reaches_own_rate`."""

    @property
    def expects(self) -> str:
        """Its expectation, or as much of it as an older report holds."""
        if self.expectation or self.expected is None:
            return self.expectation
        return f"calls {', '.join(self.expected) or 'no tool'}"


@dataclass(frozen=True, slots=True)
class Selection:
    """What the user asked of a suite, beyond what its file says."""

    repeats: int | None = None
    tasks: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    vary: tuple[str, ...] = ()
    judge_model: str = ""
    user_model: str = ""
    batch: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    """From flags such as --model."""
    record: bool = False
    replay: bool = False
    split: str = ""
    """`train` or `test`, for only that part of the suite."""

    @property
    def asks_model(self) -> bool:
        return self.record or not self.replay


@dataclass(frozen=True, slots=True)
class Header:
    """What is known of a report before its first run."""

    id: str
    suite: str
    started: float
    tasks: tuple[TaskOutline, ...]
    variants: tuple[str, ...]
    """The others are compared with the first."""
    repeats: int = 1
    pass_rate: float = 1.0
    model: str = ""
    """The project's. Empty if every task's agent has its own."""
    selection: Selection = field(default_factory=Selection)
    fingerprint: str = ""
    """Of the code, definitions, settings and tasks. A stopped report goes on only while they are the same."""
    revision: str = ""
    """The project's git commit."""
    group: str = ""
    """The same for the reports that one command began."""
    notes: tuple[str, ...] = ()
    regrades: str = ""
    """The id of the report whose runs this one grades again, if it does."""
    sandbox: str = ""
    """A sentence on what held the runs in."""
    variant_changes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By variant, each thing that it changes in the project as it stands."""
    inputs: dict[str, str] = field(default_factory=dict)
    """What went into the fingerprint, so that a refusal to go on can name what has changed."""
    allowance_share: float = 1.0
    """How much of the usual allowance for a false verdict it has. Each use of held-out tasks has less."""


@dataclass(slots=True)
class Results:
    """A header and the runs made under it so far. `Report` adds the verdict."""

    header: Header
    results: dict[RunKey, RunResult] = field(default_factory=dict)
    spent: Usage = field(default_factory=Usage)

    @property
    def planned(self) -> int:
        return len(self.header.tasks) * len(self.header.variants) * self.header.repeats

    @property
    def is_complete(self) -> bool:
        return len(self.results) == self.planned

    @property
    def runs_left(self) -> int:
        """Those not made, and those that ended in an error."""
        return self.planned - sum(run.status != "error" for run in self.results.values())

    @property
    def model(self) -> str:
        """The project's, or those that the user's own agent asked."""
        asked = (model for run in self.runs for model in run.evidence.models)
        return ", ".join(dict.fromkeys(filter(None, (self.header.model, *asked))))

    @property
    def notes(self) -> list[str]:
        """What a reader should know beside the figures."""
        notes = list(self.header.notes)
        if runs := [run for run in self.results.values() if run.missed_mocks]:
            calls = one_line(", ".join(sorted({call for run in runs for call in run.missed_mocks})), 300)
            notes.append(f"In {plural(len(runs), 'run')} a call matched no mock, and got an error: {calls}")
        passed = (run for run in self.runs if run.status == "passed")
        if runs := [run for run in passed if refusals_among(run.evidence.sandbox_hints)]:
            count, first = plural(len(runs), "run"), runs[0]
            hint = first.evidence.sandbox_hints[0]
            notes.append(f"{count} passed though a tool seems to have been refused, as in task {first.task}. {hint}")
        return notes

    @property
    def failed_tasks(self) -> set[str]:
        """The tasks with a run that did not pass."""
        return {run.task for run in self.results.values() if run.status != "passed"}

    @property
    def planned_keys(self) -> Iterator[RunKey]:
        header = self.header
        return itertools.product((task.id for task in header.tasks), header.variants, range(1, header.repeats + 1))

    @property
    def runs(self) -> list[RunResult]:
        """In the suite's order, whichever ended first."""
        return [self.results[key] for key in self.planned_keys if key in self.results]

    def runs_of(self, task: str, variant: str) -> list[RunResult]:
        keys = ((task, variant, repeat) for repeat in range(1, self.header.repeats + 1))
        return [self.results[key] for key in keys if key in self.results]

    def reaches_own_rate(self, task: TaskOutline, variant: str) -> bool:
        """Whether it does even with each ungraded run counted as a miss. Never unless most were graded."""
        if task.pass_rate is None:
            return True
        counts = Counter(run.status for run in self.runs_of(task.id, variant))
        graded, planned = counts["passed"] + counts["failed"], self.header.repeats
        return graded > planned / 2 and counts["passed"] / planned >= task.pass_rate

    @property
    def not_passed(self) -> list[RunResult]:
        """Errors come first, so that no limit on a list hides one behind failures."""
        return sorted((run for run in self.runs if run.status != "passed"), key=lambda run: run.status != "error")

    def scores(self, variant: str) -> dict[str, Score]:
        """By task, with every task of the header."""
        counts = Counter((run.task, run.status) for run in self.results.values() if run.variant == variant)
        scores = {}
        for task in self.header.tasks:
            passed = counts[task.id, "passed"]
            graded = passed + counts[task.id, "failed"]
            scores[task.id] = Score(passed, graded, unknown=self.header.repeats - graded)
        return scores
