"""A field of one line, with the same editing keys as a text box."""

from textual import events
from textual.geometry import Size
from textual.reactive import Reactive
from textual.widgets import Input

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.terminal.painting import paint_now


class LineBox(Input, inherit_bindings=False):
    BINDINGS = [
        bind("line.submit", "submit"),
        bind("text.left", "cursor_left"),
        bind("text.right", "cursor_right"),
        bind("text.word_left", "cursor_left_word"),
        bind("text.word_right", "cursor_right_word"),
        bind("text.start", "home"),
        bind("text.end", "end"),
        bind("text.select_left", "cursor_left(True)"),
        bind("text.select_right", "cursor_right(True)"),
        bind("text.select_word_left", "cursor_left_word(True)"),
        bind("text.select_word_right", "cursor_right_word(True)"),
        bind("text.select_to_start", "home(True)"),
        bind("text.select_to_end", "end(True)"),
        bind("text.select_all", "select_all"),
        bind("text.delete_left", "delete_left"),
        bind("text.delete_right", "delete_right"),
        bind("text.delete_word_left", "delete_left_word"),
        bind("text.delete_word_right", "delete_right_word"),
        bind("text.delete_to_start", "delete_left_all"),
        bind("text.delete_to_end", "delete_right_all"),
        bind("text.cut", "cut"),
        bind("text.paste", "paste"),
    ]

    virtual_size = Reactive(Size(0, 0))  # Textual's own has the whole screen laid out again after each key

    def __init__(self, text: str = "", *, placeholder: str = "", secret: bool = False) -> None:
        super().__init__(printable(text), placeholder, password=secret, compact=True)
        self.cursor_blink = False

    def on_key(self, event: events.Key) -> None:
        """Type a character, and show it ahead of Textual's next frame."""
        if event.is_printable and event.character:
            event.stop()
            event.prevent_default()
            self.replace(event.character, *self.selection)
            paint_now(self, [0])
