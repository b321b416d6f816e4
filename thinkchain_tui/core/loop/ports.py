"""What the loop needs from the world around it."""

from dataclasses import dataclass, field
from typing import Protocol

from thinkchain_tui.core.events import Emit, Event
from thinkchain_tui.core.journal.records import Json, Options, Record, Reply
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError


@dataclass(frozen=True, slots=True)
class Rejection:
    """The API's own account of what is wrong with the content of a request."""

    status: int
    message: str
    details: Json = field(default_factory=dict)

    @property
    def code(self) -> str:
        return str(self.details.get("error_code") or "")


class ModelError(UserError):
    """A request that failed. It may be worth repeating as it is (`passing`), or once its `rejection` is met."""

    def __init__(self, message: str, *, passing: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.passing, self.retry_after = passing, retry_after
        self.status: int | None = None
        """The HTTP status, if that is how the server refused."""
        self.rejection: Rejection | None = None


class Exchange(Protocol):
    """One request and its streamed answer."""

    async def complete(self) -> None:
        """Send the request and read the answer to its end, or raise ModelError."""

    def reply(self) -> Reply:
        """As much as has arrived."""


class Model(Protocol):
    async def options(self) -> Options:
        """The model and settings in force now."""

    def exchange(self, request: Request, emit: Emit) -> Exchange: ...


class Thread(Protocol):
    """Where a loop keeps its records: a conversation's current branch, or a side call within it."""

    @property
    def history(self) -> History: ...

    def save(self, record: Record) -> None: ...

    def emit(self, event: Event) -> None: ...


@dataclass(frozen=True, slots=True)
class Offer:
    setup: Setup
    thought_arguments: dict[str, str] = field(default_factory=dict)
    corrections: dict[str, list[str]] = field(default_factory=dict)
    """By tool, what was left out of its definition because the API would refuse it, and the remedy."""


class Tools(Protocol):
    async def offer(self) -> Offer:
        """The system prompt and tools for the next request."""

    async def run(self, call: Json, thread: Thread) -> None:
        """Carry out a `tool_use` block and save its Result, even when cancelled.

        The calls of a reply are all begun at once, in order. Which of them may overlap is decided here.
        """
