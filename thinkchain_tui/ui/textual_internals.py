"""Every use of Textual's private names. Each has a test, and Textual is pinned to a minor version."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

from rich.console import Console
from rich.segment import Segment
from textual._compositor import CompositorUpdate
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.content import Content
from textual.events import Key
from textual.geometry import Offset, Region
from textual.keys import Keys
from textual.notifications import Notification
from textual.screen import Screen
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import TextArea


class AppInternals(App[str], inherit_bindings=False):
    """An app that can list and withdraw its toasts, and report a crash in its own words."""

    @property
    def toasts(self) -> list[Notification]:
        return list(self._notifications)

    def withdraw(self, toast: Notification) -> None:
        self._unnotify(toast, refresh=False)

    def crashed(self, error: Exception | None) -> None:
        raise NotImplementedError

    def _fatal_error(self) -> None:
        self.crashed(self._exception)


class SequenceParser(XTermParser):
    """Textual's parser of terminal input, with a hook for each escape sequence that may be a key."""

    def rewrite(self, sequence: str) -> str:
        """Return the sequence to parse in its place, or nothing to ignore it."""
        return sequence

    def _parse_extended_key(self, sequence: str) -> Any:  # type: ignore[override]  # theirs is wrapped in a cache
        rewritten = self.rewrite(sequence)
        return super()._parse_extended_key(rewritten) if rewritten else [Key(Keys.Ignore, sequence)]


def forget_layout(widget: Widget) -> None:
    """Textual keeps where a widget's children go until its size or its children change."""
    widget._clear_arrangement_cache()


def forget_lines(widget: Widget) -> None:
    """Textual keeps each line that it has drawn of a widget, until a refresh."""
    widget._styles_cache.clear()


def set_border_title(widget: Widget, title: Content) -> None:
    """Repaint the top border alone. Setting `border_title` repaints the widget and all that is in it."""
    widget._border_title = title
    widget.refresh(Region(0, 0, widget.outer_size.width, 1).translate(-widget.content_offset))


def take_changed_rows(widget: Widget) -> set[int]:
    """The rows that were refreshed since this was last asked."""
    rows = {y for region in widget._dirty_regions for y in region.line_range}
    widget._dirty_regions.clear()
    return rows


def rows_of(screen: Screen[Any], rows: Container[int]) -> dict[int, list[Segment]]:
    """Those rows of a screen, as they look now."""
    compositor = screen._compositor
    chops = compositor._render_chops(compositor.size.region, rows.__contains__)
    return {y: [each for strip in row.values() for each in strip or ()] for y, row in enumerate(chops) if y in rows}


def layers_of(screen: Screen[Any]) -> Mapping[Widget, tuple[Region, Region]]:
    """The region and clip of each widget that shows, frontmost first."""
    return screen._compositor.visible_widgets


@dataclass(slots=True)
class _Strips(CompositorUpdate):
    strips: Mapping[Offset, Strip]

    def render_segments(self, console: Console) -> str:
        return "".join([f"\x1b[{y + 1};{x + 1}H{strip.render(console)}" for (x, y), strip in self.strips.items()])


def show_strips(screen: Screen[Any], strips: Mapping[Offset, Strip]) -> None:
    screen.app._display(screen, _Strips(strips))  # type: ignore[arg-type]  # it takes any CompositorUpdate


def rewrap(area: TextArea) -> None:
    area._rewrap_and_refresh_virtual_size()
