"""A branch as people see it. Panes and exports draw this, and it is the same whether lived through or loaded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from thinkchain_tui.core import events
from thinkchain_tui.core.journal.records import (
    Analysis,
    Aside,
    Compaction,
    Entry,
    Expense,
    Notice,
    Prompt,
    Record,
    Recovery,
    Reply,
    Result,
    Trial,
    Undo,
    usage_of,
)
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Step, Turn

FAILURES = ("error", "invalid", "timeout")
"""A call that was denied or stopped is no fault of its tool."""
RECOVERIES = {
    "drop": "Earlier thinking no longer matches this conversation, so the API was asked to drop it.",
    "rewrite": "This model or endpoint takes no tool changes in mid-conversation, so the whole list is sent instead. "
    "Earlier thinking may be dropped.",
    "strip": "This endpoint does not accept the earlier thinking, so it is no longer sent. It stays on screen.",
}


def recovery_text(recovery: Recovery) -> str:
    return recovery.note or RECOVERIES.get(recovery.remedy, recovery.remedy)


class Transcript:
    """Folds entries and live events into `items`, in the order of reading. A Turn stands where its prompt does."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.items: list[Item] = []
        self.turns: list[Turn] = []
        self.call_counts: Counter[str] = Counter()
        self.error_counts: Counter[str] = Counter()
        self.context_tokens = 0
        """The size of the latest request and its reply."""
        self.settled = 0
        """Items before this index will never change again."""
        self.revision = 0
        self._step: Step | None = None
        self._think_first: Consultation | None = None
        self._sides: list[tuple[str, Transcript]] = []
        """The transcripts of this turn's separate model calls, each with the id of the call that asked for it."""
        for entry in entries:
            self._add(entry.id, entry.time, entry.record)

    @property
    def live_step(self) -> Step | None:
        """The step whose reply is still arriving."""
        return self._step if self._step and self._step.reply is None else None

    @property
    def unsettled(self) -> list[Item]:
        return self.items[self.settled :]

    def apply(self, event: events.Event) -> None:
        self.revision += 1
        match event:
            case events.Delta() | events.BlockStarted() | events.BlockEnded() | events.Retrying():
                if step := self.live_step:
                    step.apply(event)
            case events.Saved(entry):
                self._add(entry.id, entry.time, entry.record)
            case events.StepStarted():
                (self.live_step or self._begin_step()).begin(event)
            case events.CallUpdated(call_id):
                if call := self._call(call_id):
                    call.update(event)
            case events.Within(call_id, inner):
                if side := self._side(call_id):
                    side.apply(inner)
            case events.WorkEnded(is_hold=False) | events.StepAbandoned():  # a watched agent streams on through a hold
                self._abandon_live_steps()

    def _add(self, entry_id: str, time: float, record: Record) -> None:
        if self.turns and not isinstance(record, Trial | Expense) and (usage := usage_of(record)):
            self.turns[-1].usage += usage
        match record:
            case Prompt():
                self._abandon_live_steps()
                self._give_up_waiting()
                self.settled, self._step, self._think_first = len(self.items), None, None
                self._sides = []
                self.turns.append(Turn(entry_id, len(self.turns) + 1, record, time))
                self.items.append(self.turns[-1])
            case Reply():
                (self.live_step or self._begin_step()).finish(entry_id, record)
                self.context_tokens = record.usage.tokens or self.context_tokens
            case Result():
                if call := self._call(record.call_id):
                    call.finish(record)
                    self.call_counts[record.name] += 1
                    self.error_counts[record.name] += record.status in FAILURES
                    for owner, side in self._sides:
                        if owner == call.id:
                            side._abandon_live_steps()
            case Aside():
                self._add_aside(entry_id, time, record)
            case Analysis() if self._think_first:
                self._think_first.analysis = record.text
            case Notice():
                self._show(record)
            case Recovery():
                if record.remedy == "abandon":
                    self._give_up_waiting()
                self._show(Notice("warning", recovery_text(record)))
            case Undo() if record.paths:
                self._give_up_waiting()
                self._show(Notice("info", f"Put back as before, and the model will be told: {', '.join(record.paths)}"))
            case Compaction():
                self._give_up_waiting()
                self._show(record)
                self.context_tokens = record.usage.output

    def _give_up_waiting(self) -> None:
        if self._step:
            self._step.give_up_waiting()

    def _show(self, item: Item) -> None:
        """A live step stays last, since that is where its reply will stand in the journal."""
        self.items.insert(len(self.items) - bool(self.live_step), item)

    def _begin_step(self) -> Step:
        follows = tuple(call.name for call in self._step.calls) if self._step else ()
        steps = self.turns[-1].steps if self.turns else []
        awaited = self._step.waiting if self._step else ()
        self._step = Step(len(self.turns), len(steps) + 1, follows, _awaited=awaited)
        steps.append(self._step)
        if not awaited:  # or an earlier step has a card that is still to be filled in
            self.settled = len(self.items)
        self.items.append(self._step)
        return self._step

    def _abandon_live_steps(self) -> None:
        """A request that failed leaves no entry, so it leaves no step."""
        if self.live_step:
            self.live_step.clear()
            self.items.pop()
            steps = self.turns[-1].steps if self.turns else [self.live_step]
            steps.pop()
            self._step = steps[-1] if steps else None
        for _, side in self._sides:
            side._abandon_live_steps()

    def _add_aside(self, entry_id: str, time: float, aside: Aside) -> None:
        if isinstance(aside.record, Prompt):
            self._sides.append((aside.call_id, side := Transcript()))
            consultation = Consultation(aside.call_id, aside.as_thinking, side.items)
            if call := self._call(aside.call_id):
                call.consultations.append(consultation)
            else:
                self._think_first = consultation
                self._show(consultation)
        if found := self._side(aside.call_id):
            found._add(entry_id, time, aside.record)
            if isinstance(aside.record, Notice):
                found._abandon_live_steps()

    def _call(self, call_id: str) -> Call | None:
        return next((call for call in self._step.calls if call.id == call_id), None) if self._step else None

    def _side(self, call_id: str) -> Transcript | None:
        return next((side for owner, side in reversed(self._sides) if owner == call_id), None)
