"""Threads other than a conversation's own branch."""

from collections.abc import Callable
from dataclasses import dataclass, field

from thinkchain_tui.core.events import Emit, Event, Within
from thinkchain_tui.core.journal.records import Aside, Expense, Notice, Prompt, Record, Recovery, Reply, Result
from thinkchain_tui.core.loop.ports import Thread
from thinkchain_tui.core.request.history import History


@dataclass(slots=True)
class SideThread:
    """A separate model call that a tool asked for. It has a history of its own, and is saved in its parent's."""

    parent: Thread
    call_id: str
    as_thinking: bool
    history: History = field(default_factory=History)

    def save(self, record: Record) -> None:
        if isinstance(record, Expense):
            self.parent.save(record)
            return
        assert isinstance(record, Prompt | Reply | Result | Notice | Recovery)
        self.history.add(record)
        self.parent.save(Aside(self.call_id, self.as_thinking, record))

    def emit(self, event: Event) -> None:
        self.parent.emit(Within(self.call_id, event))


@dataclass(slots=True)
class ScratchThread:
    """For a call that no model made. Its result is held here; anything else that it saves goes to `keep`."""

    listener: Emit = lambda event: None
    keep: Callable[[Record], None] = lambda record: None
    history: History = field(default_factory=History)
    result: Result | None = None

    def save(self, record: Record) -> None:
        if isinstance(record, Result):
            self.result = record
        else:
            self.keep(record)

    def emit(self, event: Event) -> None:
        self.listener(event)
