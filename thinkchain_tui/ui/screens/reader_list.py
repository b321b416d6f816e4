"""The list that stands beside the page in a reader."""

from collections.abc import Callable, Sequence

from textual.app import ComposeResult
from textual.containers import Vertical

from thinkchain_tui.commands.front_end import Choice, ListPage
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.ui.widgets.choices import choice_rows
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.row_list import RowList

REFRESH_SECONDS = 0.5


class ReaderList(Vertical):
    """Lists the items of a `ListPage`, follows it as it grows, and has the selected item shown."""

    def __init__(self, show: Callable[[Sequence[Json]], None]) -> None:
        super().__init__()
        self.rows, self.search = RowList(), LineBox(placeholder="Search")
        self._show = show
        self._page: ListPage | None = None
        self._listed: Sequence[Choice] | None = None
        self._shown: Choice | None = None

    def compose(self) -> ComposeResult:
        yield self.search
        yield self.rows

    def on_mount(self) -> None:
        self.set_interval(REFRESH_SECONDS, self._refresh_rows)

    def follow(self, page: ListPage | None) -> None:
        """With no page, the list is hidden."""
        self._page, self._listed, self._shown = page, None, None
        self.display, self.search.display, self.search.value = page is not None, False, ""
        self._refresh_rows()

    def on_input_changed(self) -> None:
        self._refresh_rows()

    def on_input_submitted(self) -> None:
        self.rows.focus()

    def on_row_list_highlighted(self) -> None:
        self._show_selected()

    def _refresh_rows(self) -> None:
        if self._page and (listed := self._page.choices(self.search.value.strip())) != self._listed:
            self._listed = listed
            self.rows.set_rows(choice_rows(listed), self.rows.current)
            self._show_selected()

    def _show_selected(self) -> None:
        selected = next((each for each in self._listed or () if each.key == self.rows.current), None)
        if self._page and (selected is None or selected != self._shown):  # showing it again would scroll it
            self._shown = selected
            self._show(self._page.item(selected and selected.key))
