"""What a conversation tells its listeners. Only `Saved` is in the journal; the others are live."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from thinkchain_tui.core.journal.records import Entry, Json, Level, Options


@dataclass(frozen=True, slots=True)
class Saved:
    entry: Entry


@dataclass(frozen=True, slots=True)
class StepStarted:
    """A request is about to be sent. If the step was begun before, what it had streamed is void."""

    options: Options
    time: float
    thought_arguments: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class StepAbandoned:
    """The step that was streaming will get no reply."""


@dataclass(frozen=True, slots=True)
class BlockStarted:
    index: int
    block: Json
    time: float


@dataclass(frozen=True, slots=True)
class Delta:
    """More thinking, text or argument JSON."""

    index: int
    text: str


@dataclass(frozen=True, slots=True)
class BlockEnded:
    index: int
    time: float


@dataclass(frozen=True, slots=True)
class Retrying:
    reason: str
    attempt: int
    attempts: int
    seconds: float


@dataclass(frozen=True, slots=True)
class CallUpdated:
    """A call is under way. `display`, where given, is how the tool draws its pending state."""

    call_id: str
    state: Literal["asking", "paused", "running"]
    time: float
    progress: str = ""
    fraction: float | None = None
    display: tuple[Json, ...] | None = None
    prints: str | None = None
    """The end of what it has printed. An event that has this says nothing else."""


@dataclass(frozen=True, slots=True)
class Within:
    """A live event of the separate model call that a tool asked for."""

    call_id: str
    event: "Event"


@dataclass(frozen=True, slots=True)
class WorkStarted:
    activity: str
    is_hold: bool = False
    """A short step of the app's own, whose caller reports what came of it."""


@dataclass(frozen=True, slots=True)
class WorkEnded:
    outcome: "Ending"
    is_hold: bool = False


@dataclass(frozen=True, slots=True)
class BranchChanged:
    """Another branch, or another conversation, is now the current one."""


@dataclass(frozen=True, slots=True)
class Alert:
    """News that is no part of the conversation, such as a reload or a bad setting."""

    level: Level
    text: str


@dataclass(frozen=True, slots=True)
class ToolsChanged:
    """A tool was loaded, reloaded or lost, or its source has a new state."""


@dataclass(frozen=True, slots=True)
class SettingsChanged:
    """The settings, the permissions or .env were changed or read again."""


@dataclass(frozen=True, slots=True)
class ThemesChanged:
    """A theme's file was saved, or became trusted."""


@dataclass(frozen=True, slots=True)
class ClaimsChanged:
    """The folder may have something new that needs the user's trust."""


@dataclass(frozen=True, slots=True)
class BreakpointsChanged:
    """A breakpoint was set or cleared."""


@dataclass(frozen=True, slots=True)
class CasesChanged:
    """A case was pinned or replayed."""


@dataclass(frozen=True, slots=True)
class CaseStatesChanged:
    """What is known of each tool's cases has been worked out anew."""


@dataclass(frozen=True, slots=True)
class WatchChanged:
    """A watched agent has begun or ended a step, or its command has printed or ended."""


Change = (
    ToolsChanged
    | SettingsChanged
    | ThemesChanged
    | ClaimsChanged
    | BreakpointsChanged
    | CasesChanged
    | CaseStatesChanged
    | WatchChanged
)
Ending = Literal["done", "failed", "cancelled"]
Event = (
    Saved
    | StepStarted
    | StepAbandoned
    | BlockStarted
    | Delta
    | BlockEnded
    | Retrying
    | CallUpdated
    | Within
    | WorkStarted
    | WorkEnded
    | BranchChanged
    | Alert
    | Change
)
Emit = Callable[[Event], None]
