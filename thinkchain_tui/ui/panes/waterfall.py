"""The rows of the timeline: a label, a bar on the turn's time axis, and as many figures as there is room for."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.transcript.steps import Phase
from thinkchain_tui.ui.drawing.rows import Row, Span, cells, pad

GLYPHS = {"waiting": "·", "thinking": "▒", "writing": "█", "startup": "─", "tool": "━", "approval": "╌"}
"""By phase, which is also the name of its colour."""
_COLUMNS = (("time", 7, 0), ("in", 8, 54), ("out", 7, 34), ("cached", 12, 82), ("thinking", 12, 94), ("cost", 8, 66))
"""Each column's name, its width, and the width of the pane from which it shows."""


class Lane(NamedTuple):
    """One row, before it is fitted to a width."""

    label: Sequence[Span]
    phases: Sequence[Phase]
    seconds: float | None
    usage: Usage | None = None
    remark: Span = ("", "")
    """Stands where a step has its tokens."""


def lane_row(lane: Lane, origin: float, length: float, width: int) -> Row:
    """`origin` is the time at the left end of the bar, and `length` the seconds from there to its right end."""
    columns = _columns(width)
    values = _values(lane.seconds, lane.usage)
    right: list[Span] = [
        (values.get(name, "").rjust(size), "" if name == "time" else "muted") for name, size in columns
    ]
    if lane.remark[0] and (room := cells(right[1:]) - 2) >= cells([lane.remark]):
        right[1:] = [("  ", ""), *pad([lane.remark], room)]
    room = width - cells(right)
    label_width = min(max(room * 2 // 5, 14), 24, room)
    bar = _bar(lane.phases, origin, length, room - label_width - 1)
    if bar and not bar[0][1]:  # a long name may run on until its bar begins
        label_width += len(bar.pop(0)[0])
    return Row((*pad(lane.label, label_width), *([(" ", ""), *bar] if room > label_width else []), *right))


def total_row(label: Sequence[Span], seconds: float, usage: Usage, width: int) -> Row:
    """Totals stand over their columns. The cost always shows, in place of tokens if need be."""
    columns = _columns(width)
    if len(columns) > 1 and columns[-1][0] != "cost":
        columns[-1] = ("cost", columns[-1][1])
    values = _values(seconds, usage)
    right = [(f" {values.get(name, '')}".rjust(size), "bold" if name == "time" else "") for name, size in columns]
    return Row((*pad(label, max(width - cells(right), 0)), *right))


def legend_rows(width: int) -> list[Row]:
    lines: list[list[Span]] = [[]]
    for kind, glyph in GLYPHS.items():
        entry = [(glyph * 2, kind), (f" {kind}", "muted")]
        if lines[-1] and cells([*lines[-1], *entry]) > width:
            lines.append([])
        lines[-1] += [*entry, ("  ", "")]
    return [Row(gutter=tuple(line), ornament=True) for line in lines]


def _columns(width: int) -> list[tuple[str, int]]:
    return [(name, size) for name, size, least in _COLUMNS if width >= max(least, 16)]


def _values(seconds: float | None, usage: Usage | None) -> dict[str, str]:
    values = {"time": "" if seconds is None else figures.duration(seconds)}
    if usage and (usage.prompt or usage.output):
        values |= {
            "in": f"↑{figures.tokens(usage.prompt)}",
            "out": f"↓{figures.tokens(usage.output)}",
            "cached": f"{usage.cache_read / usage.prompt:.0%} cached" if usage.cache_read else "",
            "thinking": f"{figures.tokens(usage.thinking)} think" if usage.thinking else "",
            "cost": "" if usage.cost is None else figures.dollars(usage.cost),
        }
    return values


def _bar(phases: Sequence[Phase], origin: float, length: float, width: int) -> list[Span]:
    """However short, a phase gets a cell, which only a later phase can take from it."""
    if width <= 0:
        return []
    kinds, scale = [""] * width, width / max(length, 0.001)
    for kind, started, ended in phases:
        first = max(0, min(round((started - origin) * scale), width - 1))
        last = max(first + 1, min(round((ended - origin) * scale), width))
        kinds[first:last] = [kind] * (last - first)
    return [(GLYPHS.get(kind, " ") * len(list(run)), kind) for kind, run in groupby(kinds)]
