"""The two smallest dialogs: yes or no, and one piece of text."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.dialog import CLOSE, Dialog
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.controls import Label, button
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.fields.text_box import TextBox

T = TypeVar("T")
SCROLL = "{view.up}{view.down} read it all"


class Details(BlocksView):
    """Shows what the user is asked to agree to. While some of it is out of view, the dialog's footer says so."""

    def __init__(self, blocks: Sequence[Json], hints: str) -> None:
        super().__init__(blocks)
        self._hints = hints

    def on_resize(self) -> None:
        self.redraw()
        if isinstance(self.screen, Dialog):
            is_whole = self.viewport.at_start and self.viewport.at_end
            self.screen.set_hints(self._hints if is_whole else f"{SCROLL} · {self._hints}")


class QuestionDialog(Dialog[T]):
    """A dialog with `Details`, which the arrows scroll wherever the focus is."""

    BINDINGS = [bind("view.up", "read(-1)"), bind("view.down", "read(1)")]

    def action_read(self, rows: int) -> None:
        self.query_one(Details).scroll_rows(rows)


class ConfirmDialog(QuestionDialog[bool]):
    BINDINGS = [
        bind("confirm.yes", "answer(True)"),
        bind("confirm.no", "answer(False)"),
    ]

    def __init__(self, title: str, details: Sequence[Json], yes: str, no: str) -> None:
        super().__init__(title)
        self._details, self._yes, self._no = details, yes, no

    def body(self) -> ComposeResult:
        yield Details(self._details, CLOSE)
        with HorizontalGroup(classes="buttons"):
            yield button(f"{self.keys.label('confirm.yes')}  {self._yes}", "answer(True)", "-main")
            yield button(f"{self.keys.label('confirm.no')}  {self._no}", "answer(False)")


class TextDialog(Dialog[str]):
    """Asks for a piece of text. `accept` gets it, and may raise UserError to keep the dialog open."""

    def __init__(
        self,
        title: str,
        about: str,
        text: str = "",
        *,
        accept: Callable[[str], object] = lambda text: None,
        secret: bool = False,
        long: bool = False,
    ) -> None:
        hints = "{text.submit} save · {text.new_line} new line" if long else "{line.submit} accept"
        super().__init__(title, hints + " · {dialog.close} cancel")
        self._about, self._accept = about, accept
        self._field = TextBox(text) if long else LineBox(text, secret=secret)
        self._fault = Label("", "fault")

    def body(self) -> ComposeResult:
        yield Label(self._about, "about")
        yield self._field
        yield self._fault

    def on_input_submitted(self, message: LineBox.Submitted) -> None:
        self._submit(message.value)

    def on_text_box_submitted(self, message: TextBox.Submitted) -> None:
        self._submit(message.text)

    def _submit(self, text: str) -> None:
        try:
            self._accept(text)
        except UserError as error:
            self._fault.say(str(error))
        else:
            self.close(text)
