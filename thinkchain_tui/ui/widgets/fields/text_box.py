"""A text field that grows with its text. Enter submits it, and pasted text never does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textual import events
from textual.content import Content
from textual.geometry import Offset, Region
from textual.message import Message
from textual.strip import Strip
from textual.widgets import TextArea

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.terminal.painting import paint_now
from thinkchain_tui.ui.textual_internals import rewrap


class TextBox(TextArea, inherit_bindings=False):
    BINDINGS = [
        bind("text.submit", "submit"),
        bind("text.new_line", "new_line"),
        bind("text.left", "cursor_left"),
        bind("text.right", "cursor_right"),
        bind("text.up", "cursor_up"),
        bind("text.down", "cursor_down"),
        bind("text.word_left", "cursor_word_left"),
        bind("text.word_right", "cursor_word_right"),
        bind("text.start", "cursor_line_start"),
        bind("text.end", "cursor_line_end"),
        bind("text.select_left", "cursor_left(True)"),
        bind("text.select_right", "cursor_right(True)"),
        bind("text.select_up", "cursor_up(True)"),
        bind("text.select_down", "cursor_down(True)"),
        bind("text.select_word_left", "cursor_word_left(True)"),
        bind("text.select_word_right", "cursor_word_right(True)"),
        bind("text.select_to_start", "cursor_line_start(True)"),
        bind("text.select_to_end", "cursor_line_end(True)"),
        bind("text.select_all", "select_all"),
        bind("text.delete_left", "delete_left"),
        bind("text.delete_right", "delete_right"),
        bind("text.delete_word_left", "delete_word_left"),
        bind("text.delete_word_right", "delete_word_right"),
        bind("text.delete_to_start", "delete_to_start_of_line"),
        bind("text.delete_to_end", "delete_to_end_of_line_or_delete_line"),
        bind("text.cut", "cut"),
        bind("text.paste", "paste"),
        bind("text.undo", "undo"),
        bind("text.redo", "redo"),
        bind("view.page_up", "cursor_page_up"),
        bind("view.page_down", "cursor_page_down"),
    ]

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, text: str = "", *, placeholder: str = "", **options: Any) -> None:
        self._is_replaying = False
        hint = Content(printable(placeholder))
        super().__init__(printable(text), placeholder=hint, compact=True, highlight_cursor_line=False, **options)
        self.cursor_blink = False

    def on_mount(self) -> None:
        if self.text:
            self.move_cursor(self.document.end)

    def set_text(self, text: str) -> None:
        """As one edit, which undo can take back."""
        self.replace(printable(text), (0, 0), self.document.end)
        self.move_cursor(self.document.end)

    def action_submit(self) -> None:
        row, column = self.cursor_location
        if self.document[row][:column].endswith("\\"):
            self.replace("\n", (row, column - 1), (row, column), maintain_selection_offset=False)
        else:
            self.submit()

    def submit(self) -> None:
        self.post_message(self.Submitted(self.text))

    def action_new_line(self) -> None:
        self.type("\n")

    def type(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def take(self, event: events.Key | events.Paste) -> None:
        """What was typed or pasted while the focus was elsewhere. It can edit the text, but never submit it."""
        if isinstance(event, events.Paste):
            self.on_paste(event)
        elif event.is_printable and event.character:
            self.type(event.character)
        elif event.key == "backspace":
            self.action_delete_left()

    def pasted(self, text: str) -> str:
        return printable(text.replace("\r\n", "\n").replace("\r", "\n"))

    async def on_key(self, event: events.Key) -> None:
        """Textual runs a binding only once its key has bubbled to the app, so later letters could overtake it."""
        if event.is_printable and event.character and not self.read_only:
            event.stop()
            event.prevent_default()
            self._echo(event.character)
        if event.is_printable or self.is_taken(event):
            return
        active = self.screen.active_bindings.get(event.key)
        if active and active.node is self and await self.app.run_action(active.binding.action, self):
            event.stop()
            event.prevent_default()

    def undo(self) -> None:
        self._replay(super().undo)

    def redo(self) -> None:
        self._replay(super().redo)

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        return Offset() if self._is_replaying else super().scroll_cursor_visible(center, animate)

    def render_lines(self, crop: Region) -> list[Strip]:
        """A mouse that moves before the next layout may still find it, once it has been removed and has no styles."""
        return super().render_lines(crop) if self.is_attached else [Strip.blank(crop.width)] * crop.height

    def is_taken(self, event: events.Key) -> bool:
        """Whether the screen has a use of its own for this key."""
        return False

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.type(self.pasted(event.text))

    def _echo(self, character: str) -> None:
        """Type it, and show it ahead of Textual's next frame unless the box must grow or scroll for it."""
        height = self.wrapped_document.height
        self.type(character)
        if self.wrapped_document.height == height == self.size.height:
            paint_now(self, [self.cursor_screen_offset.y - self.content_region.y])

    def _replay(self, edits: Callable[[], None]) -> None:
        """Textual fails on a cursor in lines that have just gone, and may wrap too few of those that came."""
        self._is_replaying = True
        try:
            edits()
        finally:
            self._is_replaying = False
        rewrap(self)
        self.scroll_cursor_visible()
