"""Searching within a pane."""

from textual.app import ComposeResult
from textual.containers import HorizontalGroup

from thinkchain_tui.ui.keys.bindings import bind, keys_of
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView

KEYS = "{find.previous} earlier  {find.next} later  {cancel} close"


class FindBar(HorizontalGroup):
    BINDINGS = [
        bind("find.previous", "find(True)"),
        bind("find.next", "find(False)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._view: VirtualView | None = None
        self._query, self._state = LineBox(), Label("", "state")

    def compose(self) -> ComposeResult:
        yield Label("Find", "name")
        yield self._query
        yield self._state

    def open(self, view: VirtualView, query: str) -> None:
        self._view, self.display = view, True
        self._query.placeholder, self._query.value = f"in the {view.id}", query
        self._state.say(keys_of(self).fill(KEYS))
        self.screen.set_focus(self._query)

    def close(self) -> None:
        if self._view:
            self._view.clear_selection()
        self._view, self.display, self._query.value = None, False, ""

    def action_find(self, backwards: bool) -> None:
        query = self._query.value
        is_missing = bool(self._view and not self._view.find(query, backwards) and query.strip())
        self.set_class(is_missing, "-missing")
        self._state.say("no match" if is_missing else keys_of(self).fill(KEYS))

    def on_input_changed(self) -> None:
        if self._view:
            self._view.clear_selection()
        self.action_find(backwards=True)

    def on_input_submitted(self) -> None:
        self.action_find(backwards=True)
