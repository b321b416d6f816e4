"""A task: what the model is asked, in what surroundings, and how that is graded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from thinkchain_tui.core.journal.records import Json, Prompt, Record
from thinkchain_tui.lab.graders.choice import Chooses, choice_of
from thinkchain_tui.lab.graders.saved_run import Grader
from thinkchain_tui.lab.run.mocks import MockResult
from thinkchain_tui.toolbox.toolset import Overlay

DEFAULT_SAMPLES, MOST_SAMPLES = 10, 200
THOUGHTS_IN_A_ROW = 3
"""So many thoughts written with a tool may come before a first choice."""


@dataclass(frozen=True, slots=True)
class Hook:
    """A function of the project's that runs before or after a task."""

    path: Path
    function: str
    label: str
    """As the suite wrote it."""


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    graders: Sequence[Grader]
    opening: Sequence[Record] = ()
    """The conversation so far, up to and with its prompt. A simulated user begins with none."""
    steps: Sequence[Record] = ()
    """The replies and results since that prompt, for a task that begins in the middle of a turn."""
    later_turns: Sequence[Prompt] = ()
    user: str = ""
    """Instructions for a simulated user."""
    user_prompt: str = ""
    """How to play any user, in place of our own instructions for that."""
    script: Sequence[Json] | None = None
    """Calls to make one by one, in the model's place."""
    stops_at_first_call: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)
    tools: Overlay = field(default_factory=Overlay)
    mocks: Sequence[MockResult] = ()
    workspace: Path | None = None
    """A folder to copy for each run."""
    setup: Hook | None = None
    check: Hook | None = None
    data: Any = None
    statements: Sequence[str] = ()
    """What a judge is asked about."""
    expected: tuple[str, ...] | None = None
    """The tools that it should call, if it says."""
    forbidden: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    split: str = ""
    expectation: str = ""
    """All that it is graded on, in a line."""
    digest: str = ""
    """Of what its suite declares. Reports are compared by it."""

    @property
    def named(self) -> frozenset[str]:
        return frozenset((*self.forbidden, *(self.expected or ())))

    @property
    def prompt(self) -> str:
        return next((each.text for each in reversed(self.opening) if isinstance(each, Prompt)), self.user)

    @property
    def runs_code(self) -> bool:
        return not self.stops_at_first_call or bool(self.setup or self.check)


def choice_task(name: str, expected: tuple[str, ...], opening: Sequence[Record], steps: Sequence[Record] = ()) -> Task:
    """A trial's task: the first choice should be these tools, or none."""
    return Task(name, [Chooses(choice_of(expected))], opening, steps, stops_at_first_call=True, expected=expected)
