"""The painting half of a virtual view: from the rows of a viewport to the cells on screen."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.segment import Segment
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from thinkchain_tui.ui.drawing.palette import Mark, Palette
from thinkchain_tui.ui.drawing.rows import BLANK, Row, Span, wrap
from thinkchain_tui.ui.styles.theming import colors_of
from thinkchain_tui.ui.terminal.painting import paint_now
from thinkchain_tui.ui.widgets.view.viewport import Place, Viewport

MARGINS = 2
"""One column on the left for the cursor, and one on the right for the scroll thumb."""
NO_EDGE: Span = (" ", "")


class Line(NamedTuple):
    """All that decides how one row of the screen looks."""

    row: Row = BLANK
    edge: Span = NO_EDGE
    marks: tuple[Mark, ...] = ()
    has_thumb: bool = False


class Canvas(Widget):
    """Compares each frame with the last, and repaints the rows that differ."""

    ALLOW_SELECT = False
    FOLLOWS: ClassVar[bool] = True
    """Whether it starts at the end, and stays there as content grows."""
    PLACEHOLDER: ClassVar[str] = ""
    """What it says while it has nothing to show."""

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.auto_links = False
        self.viewport = Viewport(follows=self.FOLLOWS)
        self._frame: list[Line] = []
        self._frame_size = Size(0, 0)
        self._strips: dict[Line, Strip] = {}
        self._palette: Palette | None = None
        self._look: object = None

    def redraw(self, *, at_once: bool = False) -> None:
        """Bring the screen up to date, in Textual's next frame or at once. A hidden view does nothing."""
        if not self.is_mounted or not (size := self.size):
            return
        before, is_resized = self._frame, size != self._frame_size
        self._compose_frame(size)
        if is_resized:
            self.refresh()
            return
        changed = [y for y, line in enumerate(self._frame) if line != before[y]]
        if changed and not (at_once and self._palette and paint_now(self, changed)):
            self.refresh(*(Region(0, y, size.width, 1) for y in changed))

    def catch_up(self) -> None:
        """Called before each frame, for a view whose sections follow something else."""

    def rewrapped(self) -> None:
        """Called when the width has changed, and with it the place of every character."""

    def line_for(self, place: Place, row: Row, has_thumb: bool) -> Line:
        return Line(row, has_thumb=has_thumb)

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.refresh())

    def on_show(self) -> None:
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """For `height: auto`. Counting stops at the height of the screen."""
        probe = Viewport(follows=False)
        probe.replace(0, self.viewport.sections)
        probe.resize(max(width - MARGINS, 1), viewport.height)
        probe.lay_out()
        return len(probe.visible) or len(self._placeholder(probe.width))

    def render_lines(self, crop: Region) -> list[Strip]:
        theme, background = look = self.app.current_theme, self.background_colors[1]
        if look != self._look:
            self._palette = Palette(colors_of(theme), background.hex6, monochrome=self.app.no_color)
            self._look, self._strips = look, {}
        if (size := self.size) != self._frame_size and size:
            self._compose_frame(size)
        return super().render_lines(crop)

    def get_line_filters(self) -> Sequence[LineFilter]:
        """A palette holds no ANSI colour, so converting them would copy every row for nothing."""
        return [each for each in super().get_line_filters() if not isinstance(each, ANSIToTruecolor)]

    def render_line(self, y: int) -> Strip:
        width = self._frame_size.width
        if self._palette is None or y >= len(self._frame):
            return Strip.blank(width, self.rich_style)
        line = self._frame[y]
        if (strip := self._strips.get(line)) is None:
            if len(self._strips) > 8 * len(self._frame):
                self._strips.clear()
            edge = Segment(line.edge[0], self._palette.style(line.edge[1]))
            thumb = Segment("▕" if line.has_thumb else " ", self._palette.style("muted"))
            segments = [edge, *self._palette.paint(line.row, self.viewport.width, line.marks), thumb]
            strip = self._strips[line] = Strip(segments, self.viewport.width + MARGINS)
        return strip

    def _compose_frame(self, size: Size) -> None:
        viewport = self.viewport
        if size.width != self._frame_size.width:
            self._strips.clear()
            self.rewrapped()
        self._frame_size = size
        viewport.resize(max(size.width - MARGINS, 1), size.height)
        self.catch_up()
        viewport.lay_out()
        lines = [self.line_for(place, row, y in viewport.thumb) for y, (place, row) in enumerate(viewport.visible)]
        lines = lines or [Line(row) for row in self._placeholder(viewport.width)[: size.height]]
        self._frame = lines + [Line()] * (size.height - len(lines))

    def _placeholder(self, width: int) -> list[Row]:
        return wrap([(self.PLACEHOLDER, "muted")], width) if self.PLACEHOLDER else []
