"""Choosing one thing from a searchable list."""

from collections.abc import Callable, Hashable, Sequence

from textual.app import ComposeResult

from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.choices import choice_rows
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.row_list import RowList

CHOOSE = "{line.submit} choose · {view.up}{view.down} move · {dialog.close} close"


class Matches(RowList, can_focus=False):
    PLACEHOLDER = "Nothing matches."


class Picker(Dialog[Hashable]):
    """Lists choices under a search box. With `typed`, which says what it would be, the search can be chosen too."""

    BINDINGS = [
        bind("view.up", "move(-1)"),
        bind("view.down", "move(1)"),
        bind("view.page_up", "move(-10)"),
        bind("view.page_down", "move(10)"),
    ]

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice],
        *,
        current: Hashable = None,
        typed: str = "",
        hints: str = CHOOSE,
        preview: Callable[[Hashable], None] = lambda key: None,
    ) -> None:
        super().__init__(title, hints)
        self._choices, self._takes_typed, self._preview = choices, bool(typed), preview
        self._search = LineBox(placeholder=f"Search, or type {typed}" if typed else "Search")
        self._query = ""
        self._shown: list[Choice] = []
        self.matches, self.note = Matches(), Label("", "about -note")
        self._filter(current)

    def body(self) -> ComposeResult:
        yield self._search
        yield self.note
        yield self.matches

    def set_choices(self, choices: Sequence[Choice]) -> None:
        self._choices = choices
        self._filter(self.matches.current)

    def action_move(self, rows: int) -> None:
        self.matches.action_move(rows)

    def on_input_changed(self) -> None:
        self._filter(None)
        self._preview(self.matches.current)

    def on_input_submitted(self) -> None:
        if self._search.value.strip() != self._query:
            self._filter(None)
        if self.matches.current is not None:
            self.close(self.matches.current)

    def on_row_list_highlighted(self, message: RowList.Highlighted) -> None:
        self._preview(message.key)

    def on_row_list_chosen(self, message: RowList.Chosen) -> None:
        self.close(message.key)

    def _filter(self, current: Hashable) -> None:
        query = self._query = self._search.value.strip()
        shown = [each for each in self._choices if not query or (each.key is not None and each.matches(query))]
        if query:
            shown.sort(key=lambda each: (each.key != query, query.lower() not in each.label.lower()))
        if self._takes_typed and query and all(str(each.key) != query for each in shown):
            shown.append(Choice(query, query, "as typed"))
        self.matches.set_rows(choice_rows(shown), current)
        if shown != self._shown:
            self._shown = shown
            self.matches.refresh(layout=True)
