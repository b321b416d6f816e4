"""A row of a list whose content follows work in progress."""

from collections.abc import Callable, Hashable

from thinkchain_tui.ui.drawing.blocks import Block
from thinkchain_tui.ui.drawing.rows import Row
from thinkchain_tui.ui.widgets.row_list import ListRow


class LiveRow(ListRow):
    """It is drawn anew for each frame that shows it, so it never needs to be told of a change."""

    def __init__(self, key: Hashable, draw: Callable[[int], Row]) -> None:
        super().__init__(key, lambda width, is_current: ())
        self._blocks = [Block(lambda width: [draw(width)], stamp=object)]
