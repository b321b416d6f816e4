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


@dataclass(frozen=True, slots=True)
class Within:
    """A live event of the separate model call that a tool asked for."""

    call_id: str
    event: "Event"


@dataclass(frozen=True, slots=True)
class WorkStarted:
    activity: str


@dataclass(frozen=True, slots=True)
class WorkEnded:
    outcome: "Ending"


@dataclass(frozen=True, slots=True)
class BranchChanged:
    """Another branch, or another conversation, is now the current one."""


@dataclass(frozen=True, slots=True)
class Alert:
    """News that is no part of the conversation, such as a reload or a bad setting."""

    level: Level
    text: str


@dataclass(frozen=True, slots=True)
class Changed:
    topic: Literal["tools", "settings", "themes", "trust"]


Ending = Literal["done", "failed", "cancelled"]
Event = (
    Saved
    | StepStarted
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
    | Changed
)
Emit = Callable[[Event], None]
