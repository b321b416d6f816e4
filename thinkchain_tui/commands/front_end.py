"""What a handler may ask of the front end that it runs in."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Json, Result, ToolSpec
from thinkchain_tui.core.transcript.steps import Call, Step
from thinkchain_tui.store.summaries import Summary
from thinkchain_tui.toolbox.tool import Fault
from thinkchain_tui.workbench.workbench import Workbench

if TYPE_CHECKING:  # the lab is slow to import
    from thinkchain_tui.lab.cases.monitor import Monitor
    from thinkchain_tui.lab.evals.review import Review
    from thinkchain_tui.lab.improve.improvement import Improvement
    from thinkchain_tui.lab.retry import Retry
    from thinkchain_tui.lab.trials.step_trial import StepTrial

LabWork: TypeAlias = "Retry | StepTrial | Review | Improvement"
Page = Callable[[], Sequence[Json]]
"""Makes display blocks when the user turns to them."""
Accept = Callable[[str], object]
"""Takes what the user entered, or refuses it with a UserError."""


@dataclass(frozen=True, slots=True)
class Choice:
    """One row of a list to pick from: a label, a detail beside it, and a note at the right edge."""

    key: Hashable
    """None makes it a heading."""
    label: str
    detail: str = ""
    note: str = ""

    def matches(self, query: str) -> bool:
        text = f"{self.label} {self.detail} {self.note}".lower()
        return all(word in text for word in query.lower().split())


class ListPage(ABC):
    """A page that a screen shows as a list, with the selected item beside it."""

    @abstractmethod
    def __call__(self) -> Sequence[Json]:
        """Gives the page for a front end with no screen."""

    @abstractmethod
    def choices(self, query: str) -> Sequence[Choice]:
        """Lists the items that match, as they are now."""

    @abstractmethod
    def item(self, key: Hashable) -> Sequence[Json]:
        """Shows one item. The key is None while the list is empty."""


class HelpEntry(NamedTuple):
    """One line of help. Its name is a command's synopsis, or the name that rebinds a key."""

    keys: str
    name: str
    does: str


class Subject(NamedTuple):
    """What a row of the tool browser stands for: a tool, a fault, a server, or the files that wait for trust."""

    kind: str
    name: str
    fault: Fault | None = None


@dataclass(frozen=True, slots=True)
class PaneSelection:
    """What the cursor is on, in the pane that has the focus. It is empty while the user is at the prompt."""

    pane: str | None = None
    step: Step | None = None
    call: Call | None = None
    row: Subject | None = None


class FrontEnd(Protocol):
    """The full screen, or the line-by-line chat. A question gives None or False if the user declines it."""

    bench: Workbench
    has_screen: bool
    can_ask: bool
    """False when the input is a pipe, whose lines are never answers."""

    @property
    def selection(self) -> PaneSelection: ...

    @property
    def monitor(self) -> "Monitor": ...

    # Showing

    def show(self, blocks: Sequence[Json]) -> None:
        """Add display blocks to the transcript. What a handler returns is shown in this way."""

    def tell(self, text: str) -> None:
        """Report in passing, where the effect is plain to see."""

    async def read(self, title: str, pages: Mapping[str, Page], offered: Mapping[str, str] | None = None) -> str | None:
        """Show pages. `offered` gives a caption to each action that may follow, and the one chosen is returned."""

    async def watch(self, work: LabWork, task: asyncio.Task[Ending] | None) -> str | None:
        """Follow the lab's work to its end, and return what the user chose to do next."""

    async def show_help(self, about: str, groups: Mapping[str, Sequence[HelpEntry]], query: str) -> None:
        """Show the entries that match `query`."""

    def show_branch(self) -> None:
        """Follow a move to another conversation or branch."""

    def clear(self) -> None: ...

    # Asking

    async def pick(
        self, title: str, choices: Sequence[Choice], listing: Sequence[Json], *, current: Hashable = None
    ) -> Hashable:
        """Return a choice's key. Without a screen `listing` is shown, from which the user types the next command."""

    async def pick_conversation(self, saved: list[Summary], listing: Sequence[Json]) -> Hashable:
        """Like `pick`, but a screen can also rename and delete them."""

    async def confirm(self, title: str, details: Sequence[Json], yes: str, no: str) -> bool: ...

    async def ask(self, title: str, about: str, suggestion: str = "", accept: Accept = str) -> str | None:
        """Return a line of text. Without a screen, the suggestion is taken as it is."""

    async def ask_descriptions(self, spec: ToolSpec) -> dict[str, str] | None:
        """Let the user reword a tool. Return what they changed, by `tool` or `tool.parameter`."""

    async def ask_credentials(self, accept: Accept) -> None:
        """Ask for a key or an endpoint's URL, and keep it out of sight."""

    # Handing over

    async def edit(self, path: Path, line: int | None = None) -> None:
        """Lend the terminal to the user's editor."""

    async def run_tool(self, name: str, arguments: Json | None, recorded: Result | None, *, now: bool) -> None:
        """Run a tool by hand and show its result. Unless it is to run `now`, a form first asks for the arguments."""

    def offer_draft(self, text: str) -> None:
        """Give the user a prompt to change and send."""

    async def run_on_screen(self, name: str, argument: str) -> None:
        """Do an action that needs a screen, or refuse it."""

    def leave(self) -> None: ...
