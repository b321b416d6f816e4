"""Sends a widget's changed rows straight to the terminal.

Textual's compositor takes several messages, a timer and a pass over every widget nearby to repaint one row. That was
most of the cost of a streamed frame, and most of the wait for a key's echo.
"""

from collections.abc import Iterable

from textual.geometry import Offset, Region
from textual.widget import Widget

from thinkchain_tui.ui.textual_internals import forget_lines, layers_of, show_strips


def paint_now(widget: Widget, rows: Iterable[int]) -> bool:
    """Paint rows of its content. If any of it is hidden, do nothing and return False: that needs the compositor."""
    if (content := _uncovered_content(widget)) is None:
        return False
    filters, background, strips = widget.get_line_filters(), widget.background_colors[1], {}
    for y in rows:
        strip = widget.render_line(y).adjust_cell_length(content.width)
        for each in filters:
            strip = strip.apply_filter(each, background)
        strips[Offset(content.x, content.y + y)] = strip
    forget_lines(widget)
    show_strips(widget.screen, strips)
    return True


def _uncovered_content(widget: Widget) -> Region | None:
    if not widget.is_attached or not widget.screen.is_active:
        return None
    layers = layers_of(widget.screen)
    if widget not in layers:
        return None
    region, clip = layers[widget]
    content = region.shrink(widget.styles.gutter)
    for other, (area, _) in layers.items():
        if other is widget:
            break
        if area.overlaps(content):
            return None
    return content if clip.contains_region(content) else None
