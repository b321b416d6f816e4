"""A few rows that do not scroll, drawn in the same styles as the panes."""

from collections.abc import Callable, Sequence

from thinkchain_tui.ui.drawing.blocks import Block
from thinkchain_tui.ui.drawing.rows import Row
from thinkchain_tui.ui.widgets.view.canvas import Canvas
from thinkchain_tui.ui.widgets.view.section import Section


class _Drawn(Section):
    def __init__(self, draw: Callable[[int], Sequence[Row]]) -> None:
        self._blocks = [Block(draw)]

    def blocks(self) -> Sequence[Block]:
        return self._blocks


class Lines(Canvas):
    FOLLOWS = False

    def show(self, draw: Callable[[int], Sequence[Row]]) -> None:
        self.viewport.replace(0, [_Drawn(draw)])
        self.redraw()
