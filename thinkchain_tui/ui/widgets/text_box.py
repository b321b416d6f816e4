"""A text field that grows with its text. Enter submits it, and pasted text never does."""

from dataclasses import dataclass
from typing import Any

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.message import Message
from textual.widgets import TextArea

from thinkchain_tui.core.printable import printable


class TextBox(TextArea):
    BINDINGS = [
        Binding("enter", "submit", "Send", show=False, id="text.submit"),
        Binding("shift+enter,ctrl+j", "new_line", "New line (also \\ then Enter)", show=False, id="text.new_line"),
    ]

    @dataclass
    class Submitted(Message):
        text: str

    def __init__(self, text: str = "", *, placeholder: str = "", **options: Any) -> None:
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

    def type_key(self, event: events.Key) -> None:
        """Take a key that was pressed while the focus was elsewhere. It can edit the text, but never submit it."""
        if event.is_printable and event.character:
            self.type(event.character)
        elif event.key == "backspace":
            self.action_delete_left()

    def pasted(self, text: str) -> str:
        return printable(text.replace("\r\n", "\n").replace("\r", "\n"))

    async def on_key(self, event: events.Key) -> None:
        """Textual runs a binding only once its key has bubbled to the app, so later letters could overtake it."""
        if event.is_printable or event.key == "ctrl+c" or self.is_taken(event):
            return
        active = self.screen.active_bindings.get(event.key)
        if active and active.node is self and await self.app.run_action(active.binding.action, self):
            event.stop()
            event.prevent_default()

    def is_taken(self, event: events.Key) -> bool:
        """Whether the screen has a use of its own for this key."""
        return False

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.type(self.pasted(event.text))
