"""A list with one current row, which shows even while the keys go to a search box."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from textual.message import Message

from thinkchain_tui.ui.drawing.blocks import Block
from thinkchain_tui.ui.drawing.rows import Row, Span
from thinkchain_tui.ui.widgets.view.canvas import NO_EDGE, Line
from thinkchain_tui.ui.widgets.view.section import Section
from thinkchain_tui.ui.widgets.view.viewport import Place
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView


class ListRow(Section):
    """One row of a list. A row with no key is a heading."""

    spaced = False
    lines = 1

    def __init__(
        self, key: Hashable, draw: Callable[[int, bool], Sequence[Row]], state: Callable[[], Hashable] = lambda: None
    ) -> None:
        """`draw` is given the width, and whether this is the current row. While the row is in view, it is called
        again whenever one of those changes, or what `state` returns."""
        self.key, self.selectable = key, key is not None
        self.is_current: Callable[[ListRow], bool] = lambda row: False
        self._draw, self._state = draw, state

    def make_blocks(self) -> Sequence[Block]:
        def draw(width: int) -> Sequence[Row]:
            return self._draw(width, self.is_current(self))

        return [Block(draw, stamp=lambda: (self.is_current(self), self._state()))]


class RowList(VirtualView):
    FOLLOWS = False

    @dataclass
    class Highlighted(Message):
        key: Hashable

    @dataclass
    class Chosen(Message):
        key: Hashable

    @property
    def current(self) -> Hashable:
        return self.cursor.key if isinstance(self.cursor, ListRow) else None

    @property
    def shows_cursor(self) -> bool:
        return True

    def set_rows(self, rows: Sequence[ListRow], current: Hashable = None) -> None:
        """The cursor goes to `current` if that is listed, and else to the first row."""
        stops = [row for row in rows if row.selectable]
        has_moved = current is None or current != self.current
        for row in rows:
            row.is_current = lambda row: row is self.cursor and self.shows_cursor
        top = self.viewport.top
        self.set_sections(rows)
        self.cursor = next((row for row in stops if row.key == current), stops[0] if stops else None)
        if not has_moved and top.section < len(rows):
            self.viewport.top = Place(top.section)
        self.redraw()
        if has_moved:
            self.reveal_cursor()

    def go_to(self, key: Hashable) -> None:
        if row := next((row for row in self.viewport.sections if isinstance(row, ListRow) and row.key == key), None):
            self.cursor = row
            self.reveal_cursor()
            self.cursor_moved(row)

    def reveal_cursor(self) -> None:
        if self.cursor and self.viewport.height:
            self.viewport.reveal(self.viewport.sections.index(self.cursor))
            self.redraw()

    def action_move(self, direction: int) -> None:
        stops = [row for row in self.viewport.sections if row.selectable]
        if self.cursor in stops and self.cursor:
            position = min(max(stops.index(self.cursor) + direction, 0), len(stops) - 1)
            self.cursor = stops[position]
            if position == 0:
                self.viewport.go_to(Place(0))  # with its heading
            self.reveal_cursor()
            self.cursor_moved(self.cursor)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.viewport.height - 1, 1))

    def watch_has_focus(self, has_focus: bool) -> None:
        """The cursor stays on its row, wherever the list has been scrolled to."""
        cursor = self.cursor
        super().watch_has_focus(has_focus)
        self.cursor = cursor
        self.redraw()
        if has_focus:
            self.reveal_cursor()

    def on_resize(self) -> None:
        self.redraw()
        self.reveal_cursor()

    def cursor_moved(self, section: Section) -> None:
        self.post_message(self.Highlighted(self.current))

    def activate(self, section: Section, clicks: int) -> None:
        self.post_message(self.Chosen(self.current))

    def edge_for(self, section: Section) -> Span:
        return ("▌", "primary") if section is self.cursor and self.shows_cursor else NO_EDGE

    def line_for(self, place: Place, row: Row, has_thumb: bool) -> Line:
        line = super().line_for(place, row, has_thumb)
        return line if line.edge is NO_EDGE or place.row else line._replace(row=row._replace(style="selected"))
