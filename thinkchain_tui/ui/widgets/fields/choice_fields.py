"""The fields of a form in which values are chosen: one from a list, or any number of them."""

from collections.abc import Sequence
from functools import partial

from textual.message import Message
from textual.widgets import Select

from thinkchain_tui.ui.drawing.rows import Row, clip
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.widgets.row_list import ListRow, RowList
from thinkchain_tui.ui.widgets.view.section import Section


class ChoiceSubmitted(Message):
    """Enter was pressed, which submits the form as it does in every other field."""


class ChoiceBox(Select[int]):
    """A choice of one. Space and the arrows open the list."""

    BINDINGS = [bind("text.submit", "submit"), bind("form.choose", "show_overlay")]

    def action_submit(self) -> None:
        self.post_message(ChoiceSubmitted())


class Checklist(RowList):
    """A choice of any number, each by its position. Space or a click ticks one."""

    ROWS_TAKE_FOCUS = True
    BINDINGS = [bind("text.submit", "submit"), bind("form.tick", "activate", priority=True)]

    def __init__(self, labels: Sequence[str], ticked: Sequence[int]) -> None:
        super().__init__()
        self.ticked = list(ticked)
        rows = [
            ListRow(position, partial(self._row, position, label), lambda: tuple(self.ticked))
            for position, label in enumerate(labels)
        ]
        self.set_rows(rows)

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    def activate(self, section: Section, clicks: int) -> None:
        position = self.viewport.sections.index(section)
        if position in self.ticked:
            self.ticked.remove(position)
        else:
            self.ticked.append(position)

    def action_submit(self) -> None:
        self.post_message(ChoiceSubmitted())

    def _row(self, position: int, label: str, width: int, is_current: bool) -> list[Row]:
        box = ("[✓] ", "success") if position in self.ticked else ("[ ] ", "muted")
        return [Row(clip([box, (label, "")], width))]
