"""Searching within a pane."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.widgets import Input

from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.virtual_view import VirtualView

KEYS = "↑ earlier  ↓ later  Esc close"


class FindBar(HorizontalGroup):
    BINDINGS = [
        Binding("up", "find(True)", "Find the match before", show=False, id="find.previous"),
        Binding("down", "find(False)", "Find the match after", show=False, id="find.next"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._view: VirtualView | None = None
        self._query, self._state = Input(compact=True), Label(KEYS, "state")

    def compose(self) -> ComposeResult:
        yield Label("Find", "name")
        yield self._query
        yield self._state

    def open(self, view: VirtualView, query: str) -> None:
        self._view, self.display = view, True
        self._query.placeholder, self._query.value = f"in the {view.id}", query
        self.screen.set_focus(self._query)

    def close(self) -> None:
        if self._view:
            self._view.clear_selection()
        self._view, self.display, self._query.value = None, False, ""

    def action_find(self, backwards: bool) -> None:
        query = self._query.value
        is_missing = bool(self._view and not self._view.find(query, backwards) and query.strip())
        self.set_class(is_missing, "-missing")
        self._state.say("no match" if is_missing else KEYS)

    def on_input_changed(self) -> None:
        if self._view:
            self._view.clear_selection()
        self.action_find(backwards=True)

    def on_input_submitted(self) -> None:
        self.action_find(backwards=True)
