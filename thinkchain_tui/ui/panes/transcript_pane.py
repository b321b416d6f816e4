"""What the conversation, thinking and timeline panes share: sections that follow a transcript."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar, cast

from textual.events import DescendantFocus
from textual.message import Message
from textual.timer import Timer

from thinkchain_tui.core.display.blocks import hint
from thinkchain_tui.core.transcript.steps import Call, Item, Step
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.ui.drawing.rows import Span
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.widgets.view.canvas import NO_EDGE
from thinkchain_tui.ui.widgets.view.section import DisplaySection, Section
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView

S = TypeVar("S", bound=Section)
ITEMS_AT_ONCE = 400
"""A longer transcript is listed in slices, so that keys get their turn in between."""


@dataclass
class StepSelected(Message):
    """The user moved the cursor onto a step."""

    step: Step


@dataclass
class StepOpened(Message):
    """The user asked for the details of a step, or of one of its calls."""

    step: Step
    call: Call | None


class StepSection(Section):
    """A section that may stand for a step, or for a call in one."""

    selectable = True
    step: Step | None = None
    call: Call | None = None


class TranscriptPane(VirtualView):
    """Sections of settled items are made once. Those of the others are listed anew when the transcript changes."""

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.transcript = Transcript()
        self._settled_items = self._settled_sections = 0
        self._seen_revision = -1
        self._unsettled: dict[Hashable, Section] = {}
        self._reusable: dict[Hashable, Section] = {}
        self._highlighted: Step | None = None
        self._next_slice: Timer | None = None
        self._lists_in_slices = False
        self.show(self.transcript)

    @property
    def version(self) -> Hashable:
        return id(self.transcript), self.transcript.revision

    @property
    def selected_step(self) -> Step | None:
        return self.cursor.step if isinstance(self.cursor, StepSection) else self._highlighted

    @property
    def selected_call(self) -> Call | None:
        return self.cursor.call if isinstance(self.cursor, StepSection) else None

    def show(self, transcript: Transcript, start: int = 0) -> None:
        """Draw the items from index `start` on, and go to the end."""
        self.transcript, self._highlighted, self._unsettled = transcript, None, {}
        self._not_yet_shown: list[Section] = []
        self.set_sections(self.begin())
        self._settled_items, self._settled_sections = start, len(self.viewport.sections)
        self.invalidate()

    def sync(self) -> None:
        """Show what has changed, and move what is animated."""
        if self.transcript.revision != self._seen_revision or self.is_animated():
            self.redraw(at_once=True)

    def select_step(self, step: Step | None) -> None:
        """Highlight a step and scroll to it. No message is posted."""
        if step is not None and step is self.selected_step:
            return
        self.catch_up()
        self.cursor, self._highlighted = None, step
        for index, section in enumerate(self.viewport.sections if step else ()):
            if isinstance(section, StepSection) and section.step is step:
                self.cursor = section
                self.viewport.reveal(index)
                break
        self.redraw()

    def begin(self) -> list[Section]:
        """Forget the previous transcript, and give the sections that go above the first item."""
        return []

    def resume_after(self, section: Section | None) -> None:
        """Called with the last settled section, before those that follow it are listed again."""

    def sections_for(self, item: Item) -> Iterable[Section]:
        raise NotImplementedError

    def sections_after(self, count: int) -> Iterable[Section]:
        """Sections that are not of the transcript, and go after its first `count` items."""
        return ()

    def is_animated(self) -> bool:
        """Whether anything moves with the clock."""
        return status.is_working(self.transcript.unsettled)

    def kept(self, owner: object, kind: Callable[..., S], *arguments: object, slot: int = 0) -> S:
        """The section of this kind that `owner` had in this slot last time, or else a new one."""
        key = (id(owner), kind, slot)
        section = self._unsettled[key] = self._reusable.get(key) or kind(owner, *arguments)
        return cast(S, section)

    def invalidate(self) -> None:
        self._seen_revision = -1
        self.redraw()

    def catch_up(self) -> None:
        if self._seen_revision == self.transcript.revision:
            return
        items, start = self.transcript.items, self._settled_sections
        first = self._settled_items = min(self._settled_items, len(items))
        self._reusable, self._unsettled = self._unsettled, {}
        sections, self._not_yet_shown = self._not_yet_shown, []
        self.resume_after(sections[-1] if sections else self.viewport.sections[start - 1] if start else None)
        for index in range(first, len(items)):
            if self._lists_in_slices and first + ITEMS_AT_ONCE <= index < self.transcript.settled:
                self._pause_listing(start, sections)
                return
            sections += self.sections_after(index)
            sections += self.sections_for(items[index])
            if index < self.transcript.settled:
                self._settled_items, self._settled_sections = index + 1, start + len(sections)
                self._unsettled.clear()
        sections += self.sections_after(len(items))
        if self.cursor in self.viewport.sections[start:] and self.cursor not in sections:
            self.cursor = None
        self.viewport.replace(start, sections)
        self._seen_revision = self.transcript.revision

    def _pause_listing(self, start: int, listed: list[Section]) -> None:
        self._settled_sections, self._not_yet_shown, self.cursor = start, listed, None
        self.viewport.replace(start, [DisplaySection([hint("Loading…")])])
        if self._next_slice:
            self._next_slice.stop()
        self._next_slice = self.set_timer(0.001, self.redraw)

    def on_mount(self) -> None:
        """The first frame lists everything. At a launch no key is waiting yet, and slices would take twice as long."""
        self.call_after_refresh(setattr, self, "_lists_in_slices", True)

    def on_show(self) -> None:
        """If it took the focus while hidden, it had no row to put the cursor on."""
        if self.has_focus:
            self.redraw()
            self.watch_has_focus(True)
            self.post_message(DescendantFocus(self))

    def cursor_moved(self, section: Section) -> None:
        self._highlighted = None
        if isinstance(section, StepSection) and section.step:
            self.post_message(StepSelected(section.step))

    def edge_for(self, section: Section) -> Span:
        edge = super().edge_for(section)
        is_highlighted = self._highlighted and isinstance(section, StepSection) and section.step is self._highlighted
        return ("▏", "primary") if is_highlighted and edge is NO_EDGE else edge
