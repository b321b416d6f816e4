"""A conversation owns its running task, saves each entry, and only then tells its listeners."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from thinkchain_tui.core.events import Alert, BranchChanged, Emit, Ending, Event, Saved, WorkEnded, WorkStarted
from thinkchain_tui.core.journal.records import Entry, Expense, Move, Notice, Record, Usage
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.loop.agent_loop import close_calls
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.errors import UserError

T = TypeVar("T")
MANY_ENTRIES = 500
log = logging.getLogger(__name__)


class Journal(Protocol):
    id: str
    path: Path

    def append(self, entry: Entry) -> None:
        """Raises UserError if the entry could not be stored yet."""

    def close(self) -> None: ...


class NoJournal:
    """Stands in for the journal of a conversation that is not kept."""

    id, path = "", Path()

    def append(self, entry: Entry) -> None:
        pass

    def close(self) -> None:
        pass


class Conversation:
    def __init__(self, journal: Journal, listener: Emit, entries: Iterable[Entry] = ()) -> None:
        self.journal, self._listener = journal, listener
        self.tree = Tree(entries)
        self.activity = ""
        """What the running task is doing. Empty when there is none."""
        self.progress: Callable[[], str] = str
        """Says how far the running task has come, if it can tell."""
        self.failure: UserError | None = None
        """Why the latest task stopped short, unless the user stopped it."""
        self.held: asyncio.Event | None = None
        """Exists during a `hold`, and is set when that ends."""
        self._task: asyncio.Task[object] | None = None
        self._is_stoppable = True
        self._storage_fault = ""
        self.history, self.transcript = fold(self.tree.branch)
        self._close_calls()  # those that a crash left open

    @classmethod
    def unsaved(cls, records: Iterable[Record] = (), listener: Emit = lambda event: None) -> "Conversation":
        conversation = cls(NoJournal(), listener)
        for record in records:
            conversation.save(record)
        return conversation

    def save(self, record: Record) -> None:
        self._keep(self.tree.add(record))

    def charge(self, usage: Usage) -> None:
        """Count a model call that left no entry. That alone does not begin a journal, for `--continue` to find."""
        if not usage.tokens:
            return
        if self.tree.entries:
            self.save(Expense(usage))
        else:
            self.tree.spent += usage

    def emit(self, event: Event) -> None:
        self.transcript.apply(event)
        self._listener(event)

    async def fork(self, entry_id: str | None) -> None:
        """Make that entry the head, so that what is saved next begins a new branch. Nothing is overwritten."""
        self._enter(entry_id, *await self.read(partial(fold, self.tree.path_to(entry_id))))

    async def read(self, reader: Callable[[], T]) -> T:
        """Call a function that goes through the entries. If they are many, do so in a thread, so that keys work."""
        self.require_idle()
        if len(self.tree.entries) < MANY_ENTRIES:
            return reader()
        return await self.hold("reading the conversation", partial(asyncio.to_thread, reader), is_stoppable=False)

    async def switch_to(self, entry_id: str) -> None:
        """Move to another branch, and be on it when the journal is next opened."""
        await self.fork(entry_id)
        self.save(Move())

    def require_idle(self) -> None:
        if self.activity:
            raise UserError(f"Still {self.activity}. Wait for it, or cancel it first.")

    def start(
        self,
        activity: str,
        work: Callable[[], Awaitable[object]],
        *,
        spent: Callable[[], Usage] = Usage,
        progress: Callable[[], str] = str,
    ) -> asyncio.Task[Ending]:
        """Run `work` as the conversation's one task. However it ends, the history is left valid.

        `spent` gives the cost of its model calls that leave no entry here, which is charged when it ends.
        """
        self.require_idle()
        self.failure, self.progress = None, progress
        return self._begin(activity, self._attend(work, spent), is_stoppable=True)

    async def hold(self, activity: str, work: Callable[[], Coroutine[Any, Any, T]], *, is_stoppable: bool) -> T:
        """Keep the conversation busy during a short step of the app's own, whose result or error is the caller's.

        No other work can begin between its end and the caller's next `await`.
        """
        self.require_idle()
        self.held = held = asyncio.Event()
        outcome: Ending = "failed"
        task = self._begin(activity, work(), is_stoppable=is_stoppable)
        try:
            await asyncio.wait([task])
            if task.cancelled():
                raise UserError(f"Stopped {activity}.")
            result, outcome = task.result(), "done"
        except asyncio.CancelledError:
            self.cancel()
            await asyncio.wait([task])
            raise
        finally:
            self.activity, self.held = "", None
            self.emit(WorkEnded(outcome, is_hold=True))
            held.set()
        return result

    def cancel(self) -> None:
        if self._task and self.activity and self._is_stoppable:
            # Deferred, because a task that is cancelled before its first step never reaches its handlers.
            self._task.get_loop().call_soon(self._task.cancel)

    async def close(self) -> None:
        self.cancel()
        if self._task:
            await asyncio.wait([self._task])
        self.journal.close()

    def _keep(self, entry: Entry) -> None:
        self.history.add(entry.record)
        self._store(entry)
        self.emit(Saved(entry))

    def _store(self, entry: Entry) -> None:
        try:
            self.journal.append(entry)
            self._storage_fault = ""
        except UserError as error:
            if str(error) != self._storage_fault:
                self._storage_fault = str(error)
                self.emit(Alert("error", str(error)))

    def _close_calls(self) -> None:
        close_calls(self)

    def _begin(self, activity: str, work: Coroutine[Any, Any, T], *, is_stoppable: bool) -> asyncio.Task[T]:
        self.activity, self._is_stoppable = activity, is_stoppable
        self._task = task = asyncio.create_task(work)
        self.emit(WorkStarted(activity, is_hold=self.held is not None))
        return task

    async def _attend(self, work: Callable[[], Awaitable[object]], spent: Callable[[], Usage]) -> Ending:
        outcome: Ending = "failed"
        notice = None
        try:
            await work()
            outcome = "done"
        except asyncio.CancelledError:
            outcome, notice = "cancelled", Notice("info", "Cancelled.")
        except UserError as error:
            self.failure, notice = error, Notice("error", str(error))
        except Exception as error:
            log.exception("%s failed", self.activity)
            cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            notice = Notice("error", f"A fault in thinkchain-tui stopped this: {cause!r}. The conversation is saved.")
        self._close_calls()
        self.charge(spent())
        if notice:
            self.save(notice)
        self.activity, self.progress = "", str
        self.emit(WorkEnded(outcome))
        return outcome

    def _enter(self, head: str | None, history: History, transcript: Transcript) -> None:
        self.tree.move_to(head)
        self.history, self.transcript = history, transcript
        self.emit(BranchChanged())


def fold(branch: list[Entry]) -> tuple[History, Transcript]:
    return History(entry.record for entry in branch), Transcript(branch)
