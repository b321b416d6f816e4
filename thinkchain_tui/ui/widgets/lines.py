"""A few rows that do not scroll, drawn in the same styles as the panes."""

from collections.abc import Callable, Sequence

from thinkchain_tui.ui.drawing.rows import Row
from thinkchain_tui.ui.widgets.view.canvas import Canvas
from thinkchain_tui.ui.widgets.view.section import DrawnSection


class Lines(Canvas):
    FOLLOWS = False

    def show(self, draw: Callable[[int], Sequence[Row]]) -> None:
        self.viewport.replace(0, [DrawnSection(draw)])
        self.redraw()
