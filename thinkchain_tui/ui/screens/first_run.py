"""The dialog that offers the ways to begin when there is no key."""

from collections.abc import Hashable

from textual.app import ComposeResult

from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.choices import choice_rows
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.row_list import RowList

WAYS = (
    Choice("key", "Enter an API key", "saved in a file that only you can read"),
    Choice("endpoint", "Use another endpoint", "any Anthropic-compatible server"),
    Choice("cloud", "Use Claude on a cloud", "Bedrock, Vertex, Foundry and others"),
    Choice("tools", "Work on tools by hand", "edit and run them with no model"),
    Choice("demo", "See the demo", "a scripted model, with no network"),
)


class FirstRunDialog(Dialog[Hashable]):
    def __init__(self, title: str, about: str) -> None:
        super().__init__(title, "{view.activate} choose · {view.up}{view.down} move · {dialog.close} close")
        self._about, self._ways = about, RowList()
        self._ways.set_rows(choice_rows(WAYS))

    def body(self) -> ComposeResult:
        yield Label(self._about, "question")
        yield self._ways

    def on_row_list_chosen(self, message: RowList.Chosen) -> None:
        self.close(message.key)
