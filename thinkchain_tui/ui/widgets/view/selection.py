"""A stretch of the text in a viewport: what the mouse selected, or what a search found."""

from itertools import takewhile
from typing import NamedTuple

from thinkchain_tui.ui.drawing.rows import Row, cells, fitting
from thinkchain_tui.ui.widgets.view.viewport import Place, Viewport


class Point(NamedTuple):
    place: Place
    character: int


class Stretch(NamedTuple):
    start: Point
    end: Point

    def within(self, place: Place, row: Row) -> tuple[int, int] | None:
        """The characters of a row that it covers."""
        if not self.start.place <= place <= self.end.place:
            return None
        first = self.start.character if place == self.start.place else 0
        return first, self.end.character if place == self.end.place else len(row.text)

    def text(self, viewport: Viewport) -> str:
        """Wrapped lines are whole again, with no gutter and no padding."""
        pieces: list[str] = []
        for place, row in takewhile(lambda each: each[0] <= self.end.place, viewport.rows_from(self.start.place)):
            if not row.ornament and (covered := self.within(place, row)):
                pieces += ["" if row.continues or not pieces else "\n", row.text[slice(*covered)]]
        return "".join(pieces)


def cell_at(viewport: Viewport, x: int, y: int) -> Stretch:
    """The character in a cell of a window that is not empty, or the nearest edge of the text."""
    place, row = viewport.visible[max(0, min(y, len(viewport.visible) - 1))]
    column = -1 if y < 0 else viewport.width + 1 if y >= len(viewport.visible) else x - cells(row.gutter)
    start = fitting(row.text, max(column, 0))
    end = start if column < 0 else max(fitting(row.text, column + 1), min(start + 1, len(row.text)))
    return Stretch(Point(place, start), Point(place, end))
