"""A scrolling view that lays out only what is visible, with a cursor, selection and search."""

from collections.abc import Hashable, Sequence

from textual import events
from textual.geometry import Offset
from textual.timer import Timer

from thinkchain_tui.ui.drawing.palette import Mark
from thinkchain_tui.ui.drawing.rows import Row, Span
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.widgets.view.canvas import NO_EDGE, Canvas, Line
from thinkchain_tui.ui.widgets.view.search import TextSearch
from thinkchain_tui.ui.widgets.view.section import Section
from thinkchain_tui.ui.widgets.view.selection import Point, Stretch, cell_at
from thinkchain_tui.ui.widgets.view.viewport import END, START, Place

STRIDE = 3
"""The rows that one notch of the wheel scrolls, or one arrow key within a tall section."""


class VirtualView(Canvas, can_focus=True):
    DEFAULT_CSS = "VirtualView { width: 1fr; height: 1fr; }"
    FOCUS_ON_CLICK = False  # people click to raise the window, or to copy, and then go on typing
    ROWS_TAKE_FOCUS = False
    """Whether a click on a row says that the keys are meant for it."""
    BINDINGS = [
        bind("view.up", "move(-1)"),
        bind("view.down", "move(1)"),
        bind("view.page_up", "page(-1)"),
        bind("view.page_down", "page(1)"),
        bind("view.home", "scroll_home"),
        bind("view.end", "scroll_end"),
        bind("view.activate", "activate"),
    ]

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.cursor: Section | None = None
        self._selected: Stretch | None = None
        self._found: Stretch | None = None
        self._search: TextSearch | None = None
        self._pressed: Stretch | None = None
        self._pointer = Offset()
        self._thumb_grip: int | None = None
        self._has_dragged = False
        self._drag_timer: Timer | None = None

    @property
    def selected_text(self) -> str:
        return self._selected.text(self.viewport) if self._selected else ""

    @property
    def version(self) -> Hashable:
        """This differs whenever the content does."""
        return tuple(self.viewport.sections)

    def clear_selection(self) -> None:
        """Forget what the mouse selected and what a search found."""
        self._selected = self._found = self._search = None
        self.redraw()

    def set_sections(self, sections: Sequence[Section]) -> None:
        self.viewport.replace(0, sections)
        self.viewport.top, self.viewport.following, self.viewport.visible = START, self.FOLLOWS, []
        self.cursor = self._selected = self._found = self._pressed = None

    def find(self, query: str, backwards: bool = False) -> Stretch | None:
        """Show the next match, starting from the last one or else from the window."""
        self.catch_up()
        viewport = self.viewport
        viewport.width = viewport.width or 80  # it has never been shown
        edge = viewport.visible[-1][0] if backwards and viewport.visible else viewport.top
        origin = self._found.start if self._found else Point(edge, viewport.width if backwards else -1)
        self._search = TextSearch(viewport, query) if query.strip() else None
        self._found = self._search.nearest(origin, backwards=backwards) if self._search else None
        if self._found:
            viewport.go_to(self._found.start.place, viewport.height // 3)
        self.redraw()
        return self._found

    def cursor_moved(self, section: Section) -> None:
        """Called when the user has put the cursor on a section."""

    def activate(self, section: Section, clicks: int) -> None:
        """Called for Enter, which counts as no clicks, and for each click."""
        if section.collapsible:
            section.expanded = not section.expanded
            self._selected = self._found = None
            index = self.viewport.sections.index(section)
            self.viewport.go_to(min(Place(index, 1), self.viewport.top))
            if not clicks:  # under the mouse, the row stays where it is
                self.viewport.reveal(index)

    def edge_for(self, section: Section) -> Span:
        return ("▌", "primary") if section is self.cursor and self.has_focus else NO_EDGE

    def line_for(self, place: Place, row: Row, has_thumb: bool) -> Line:
        marks = self._marks_on(place, row) if self._search or self._selected else ()
        edge = self.edge_for(self.viewport.sections[place.section]) if place.block else NO_EDGE
        return Line(row, edge, marks, has_thumb)

    def rewrapped(self) -> None:
        self._selected = self._found = self._pressed = None

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        stops = [self.viewport.sections[index] for index in self._visible_stops()]
        if has_focus and stops and self.cursor not in stops:
            self.cursor = stops[-1]
        self.redraw()

    def scroll_rows(self, rows: int) -> None:
        self.viewport.scroll(rows)
        self.redraw()

    def action_page(self, direction: int) -> None:
        self.scroll_rows(direction * max(self.viewport.height - 1, 1))

    def action_scroll_home(self) -> None:
        self._jump(START, 0)

    def action_scroll_end(self) -> None:
        self._jump(END, -1)

    def action_move(self, direction: int) -> None:
        """Go to the next stop, but first scroll through what is left of this one."""
        viewport, stops = self.viewport, self._visible_stops()
        here = next((index for index in stops if viewport.sections[index] is self.cursor), None)
        if here is None and stops:
            self._put_cursor(stops[0 if direction > 0 else -1])
        elif here is None:
            viewport.scroll(direction)
        else:
            onward = range(here + direction, len(viewport.sections) if direction > 0 else -1, direction)
            target = next((index for index in onward if viewport.sections[index].selectable), None)
            if target is None or viewport.is_cut(here, direction):
                viewport.scroll(direction * STRIDE)
            else:
                viewport.reveal(target, end_first=direction < 0)
                self._put_cursor(target)
        self.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """With nothing to activate, Enter is left to the dialog around the view."""
        return action != "activate" or self.cursor is not None

    def action_activate(self) -> None:
        if self.cursor in self.viewport.sections and self.cursor:
            self.activate(self.cursor, 0)
            self.redraw()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        if not self.viewport.at_start:
            event.stop()
            self.scroll_rows(-STRIDE)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        if not self.viewport.at_end:
            event.stop()
            self.scroll_rows(STRIDE)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._has_dragged = False
        if event.button != 1 or (at := event.get_content_offset(self)) is None or not self.viewport.visible:
            return
        self.capture_mouse()
        self._pointer, thumb = at, self.viewport.thumb
        if thumb and at.x == self.size.width - 1:
            self._thumb_grip = at.y - thumb.start if at.y in thumb else len(thumb) // 2
            self._has_dragged = True
            if at.y not in thumb:
                self._drag()
        else:
            self._pressed = cell_at(self.viewport, at.x - 1, at.y)  # first, since clearing draws a new frame
            for view in self.screen.query(VirtualView):  # one selection a screen, so that it is plain what gets copied
                view.clear_selection()
            self._drag_timer = self._drag_timer or self.set_interval(0.05, self._drag_past_edge)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        is_held = self._pressed is not None or self._thumb_grip is not None
        if is_held and (at := event.get_content_offset_capture(self)) != self._pointer:
            self._pointer, self._has_dragged = at, True
            self._drag()

    def on_mouse_up(self) -> None:
        self.release_mouse()
        self._let_go()

    def on_mouse_release(self) -> None:
        """A dialog that opens in mid-drag gets the MouseUp."""
        if self.app.mouse_captured is not self:
            self._let_go()

    def on_hide(self) -> None:
        self.on_mouse_up()

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if self._has_dragged or at is None or at.y >= len(self.viewport.visible):
            return
        place = self.viewport.visible[at.y][0]
        if place.block and self.viewport.sections[place.section].selectable:
            if self.ROWS_TAKE_FOCUS:
                self.screen.set_focus(self)
            self._put_cursor(place.section)
            self.activate(self.viewport.sections[place.section], event.chain)
            self.redraw()

    def _marks_on(self, place: Place, row: Row) -> tuple[Mark, ...]:
        matches = self._search.in_block(place) if self._search else []
        styled = [(each, "found" if each == self._found else "match") for each in matches]
        styled += [(self._selected, "selected")] if self._selected else []
        return tuple((*covered, style) for each, style in styled if (covered := each.within(place, row)))

    def _let_go(self) -> None:
        if self._drag_timer:
            self._drag_timer.stop()
        self._pressed = self._thumb_grip = self._drag_timer = None

    def _drag(self) -> None:
        viewport, (x, y) = self.viewport, self._pointer
        if self._thumb_grip is not None:
            viewport.go_to_fraction((y - self._thumb_grip) / max(viewport.height - len(viewport.thumb), 1))
        elif self._pressed and viewport.visible:
            reached = cell_at(viewport, x - 1, y)
            self._selected = Stretch(min(self._pressed.start, reached.start), max(self._pressed.end, reached.end))
        self.redraw()

    def _drag_past_edge(self) -> None:
        y = self._pointer.y
        if self._pressed and (beyond := min(y, 0) or max(y - self.viewport.height + 1, 0)):
            self.scroll_rows(beyond)
            self._drag()

    def _jump(self, place: Place, stop: int) -> None:
        self.viewport.go_to(place)
        self.redraw()
        if self.has_focus and (stops := self._visible_stops()):
            self._put_cursor(stops[stop])
            self.redraw()

    def _visible_stops(self) -> list[int]:
        sections = self.viewport.sections
        shown = {place.section for place, _ in self.viewport.visible if place.block}
        return sorted(index for index in shown if sections[index].selectable)

    def _put_cursor(self, index: int) -> None:
        self.cursor = self.viewport.sections[index]
        self.cursor_moved(self.cursor)
