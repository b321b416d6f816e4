"""A task, which is data alone, and the shape of the agent that answers it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.graders.check import Check, Hook
from thinkchain_tui.lab.graders.judge import Judge
from thinkchain_tui.lab.graders.saved_run import Grader
from thinkchain_tui.lab.report.results import RunResult, TaskOutline
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.toolbox.calls.mocks import MockResult
from thinkchain_tui.toolbox.toolset import Overlay
from thinkchain_tui.workbench.run import Run

DEFAULT_SAMPLES, MOST_SAMPLES = 10, 200


class Agent(Protocol):
    """What answers a task: our loop, its first choice alone, a script, or the user's own program.

    Each kind gives `runs_code` and `answer`. The defaults of the rest suit one that goes through our loop.
    """

    @property
    def runs_code(self) -> bool:
        """Whether it needs a sandbox."""

    async def answer(self, task: "Task", run: TaskRun) -> str:
        """Fills `run.conversation`. Returns why it did not get to the end, if it did not.

        Raises UserError if the machinery failed, which is no fault of the model's.
        """

    @property
    def brings_setup(self) -> bool:
        """Whether it has a model, a system prompt and tools of its own, which only its runs can show."""
        return False

    @property
    def label(self) -> str:
        """What a user knows it by, if it is theirs."""
        return ""

    @property
    def function(self) -> Hook | None:
        """The function of the project's that it calls."""
        return None

    def entry_files(self, project: Path) -> list[Path]:
        """Where its own code starts."""
        return []

    def result(self, graded: RunResult) -> RunResult:
        """What the report keeps of a run."""
        return graded

    def check_settings(self, names: Iterable[str]) -> None:
        """Raises UserError for a setting that would not reach its requests."""
        return


@dataclass(frozen=True, slots=True)
class Labels:
    """How a suite and its reports know a task. None of it changes a run."""

    tags: tuple[str, ...] = ()
    split: str = ""
    expectation: str = ""
    """All that it is graded on, in a line."""
    digest: str = ""
    """Of what its suite declares. Reports are compared by it."""
    asked: str = ""
    """The same without its graders. Runs can be graded again while this stays."""
    pass_rate: float | None = None
    """A rate that it must reach by itself, as a trial's prompt must."""


@dataclass(frozen=True, slots=True)
class Task:
    """What is asked, who answers, what surrounds them, and how that is graded."""

    id: str
    dialogue: Dialogue
    agent: Agent
    graders: Sequence[Grader]

    settings: Mapping[str, Any] = field(default_factory=dict)
    tools: Overlay = field(default_factory=Overlay)
    mocks: Sequence[MockResult] = ()
    workspace: Path | None = None
    """A folder to copy for each run."""
    setup: Hook | None = None

    expected: tuple[str, ...] | None = None
    """The tools that it should call, if it says."""
    forbidden: tuple[str, ...] = ()
    labels: Labels = field(default_factory=Labels)

    @property
    def named(self) -> frozenset[str]:
        return frozenset((*self.forbidden, *(self.expected or ())))

    @property
    def prompt(self) -> str:
        return self.dialogue.prompt

    @property
    def hooks(self) -> list[Hook]:
        """The project's functions that it calls."""
        checks = [grader.hook for grader in self.graders if isinstance(grader, Check)]
        return [*filter(None, (self.setup, self.agent.function)), *checks]

    @property
    def statements(self) -> list[str]:
        """What a judge is asked about."""
        return [each for grader in self.graders if isinstance(grader, Judge) for each in grader.statements]

    @property
    def runs_code(self) -> bool:
        return self.agent.runs_code or bool(self.hooks)

    def under(self, variant: Variant, run: Run) -> Run:
        """The run as this task and then the variant would have it."""
        definitions = {**run.overlay.definitions, **self.tools.definitions}
        only = run.overlay.only if self.tools.only is None else self.tools.only
        run = replace(run, overlay=replace(run.overlay, definitions=definitions, only=only))
        return variant.applied_to(run.with_settings(replace(run.settings, **self.settings)))

    def outline(self) -> TaskOutline:
        return TaskOutline(
            id=self.id,
            prompt=one_line(self.prompt, 300),
            tags=self.labels.tags,
            expected=self.expected,
            digest=self.labels.digest,
            expectation=self.labels.expectation,
            asked=self.labels.asked,
            pass_rate=self.labels.pass_rate,
        )
