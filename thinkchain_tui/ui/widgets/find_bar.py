"""Searching within a pane."""

from textual.binding import Binding
from textual.widgets import Input

from thinkchain_tui.ui.widgets.virtual_view import VirtualView


class FindBar(Input):
    BINDINGS = [
        Binding("up,enter", "find(True)", "Find the match before", show=False, id="find.previous"),
        Binding("down", "find(False)", "Find the match after", show=False, id="find.next"),
    ]
    _view: VirtualView | None = None

    def open(self, view: VirtualView, query: str) -> None:
        self._view, self.display = view, True
        self.placeholder = f"Find in the {view.id}: ↑ earlier, ↓ later, Esc closes"
        self.value = query
        self.focus()

    def close(self) -> None:
        if self._view:
            self._view.clear_selection()
        self._view, self.display, self.value = None, False, ""

    def action_find(self, backwards: bool) -> None:
        is_missing = bool(self._view and not self._view.find(self.value, backwards) and self.value.strip())
        self.set_class(is_missing, "-missing")
        self.border_subtitle = "no match" if is_missing else ""

    def on_input_changed(self) -> None:
        if self._view:
            self._view.clear_selection()
        self.action_find(backwards=True)
