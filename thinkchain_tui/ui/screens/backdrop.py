"""The dimmed screen behind a dialog.

Textual draws and dims all of it again whenever one cell of it changes. Over a turn or an evaluation, that took so much
of the event loop that keys lagged in the dialog.
"""

import functools
from typing import Any, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen, Screen
from textual.strip import Strip

from thinkchain_tui.ui.textual_internals import forget_lines, rows_of, take_changed_rows

T = TypeVar("T")


class BackdropScreen(ModalScreen[T]):
    """A modal screen that dims again only the rows that have changed behind it."""

    def __init__(self) -> None:
        super().__init__()
        self._dimmed: dict[int, Strip] = {}

    def render_line(self, y: int) -> Strip:
        if self._behind() is None:
            return super().render_line(y)
        self._dim(take_changed_rows(self))
        return self._dimmed.get(y) or Strip.blank(self.size.width, self.rich_style)

    def _dim(self, rows: set[int]) -> None:
        if not rows or (behind := self._behind()) is None:
            return
        if isinstance(behind, BackdropScreen):  # Textual tells only the topmost screen what has changed
            behind._dim(rows)
            forget_lines(behind)
        base, tint, width = self.rich_style, self.styles.background, self.size.width
        for row, segments in rows_of(behind, rows).items():
            dimmed = [Segment(text, _dimmed(style, base, tint)) for text, style, _ in segments]
            self._dimmed[row] = Strip(dimmed).adjust_cell_length(width, base)

    def _behind(self) -> Screen[Any] | None:
        stack = self.app.screen_stack
        return stack[stack.index(self) - 1] if self in stack[1:] and self.styles.background.a < 1 else None


@functools.lru_cache(maxsize=1024)
def _dimmed(style: Style | None, base: Style, tint: Color) -> Style:
    (segment,) = BackgroundScreen.process_segments([Segment("", style)], tint)
    return base + segment.style
