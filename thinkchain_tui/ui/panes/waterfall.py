"""The rows of the timeline: a label, a bar on the turn's time axis, and as many figures as there is room for."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import NamedTuple

from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.transcript.steps import Phase
from thinkchain_tui.ui.drawing.rows import Row, Span, cells, pad

GLYPHS = {"waiting": "·", "thinking": "▒", "writing": "█", "tool": "━", "approval": "╌", "startup": "─"}
"""By phase, which is also the name of its colour."""
_FIGURES = (("time", 7, 16), ("in", 8, 54), ("out", 7, 34), ("cached", 12, 82), ("thinking", 12, 94), ("cost", 8, 66))
"""Each column's name, its width, and the width of the pane from which it shows."""
EXTRAS = ("thinking", "cached")
"""These columns show only if there is something to put in them, and give way to a long label in this order."""
NARROWEST_LABEL = 17
"""It holds any step's label, so the bars stay put while a step's word changes."""


class Lane(NamedTuple):
    """One row, before it is fitted to a width."""

    label: Sequence[Span]
    phases: Sequence[Phase]
    seconds: float | None
    usage: Usage | None = None
    remark: Span = ("", "")
    """Stands where a step has its tokens."""


class Columns(NamedTuple):
    """The widths that the rows of one turn share. No duration has a say in them."""

    width: int
    label: int
    bar: int
    figures: list[tuple[str, int]]


def fit_columns(width: int, widest_label: int, extras: Collection[str]) -> Columns:
    """Labels get the room that they need, as long as the bars keep a third of what the figures leave."""
    wanted = max(widest_label, NARROWEST_LABEL)
    shown = {name: size for name, size, least in _FIGURES if width >= least and (name in extras or name not in EXTRAS)}
    for name in EXTRAS:
        if (width - sum(shown.values())) * 2 // 3 < wanted:
            shown.pop(name, None)
    room = width - sum(shown.values())
    label = min(wanted, max(room * 2 // 3, NARROWEST_LABEL), room)
    return Columns(width, label, max(room - label - 1, 0), list(shown.items()))


def extras_of(usage: Usage) -> set[str]:
    return {name for name, count in zip(EXTRAS, (usage.thinking, usage.cache_read), strict=True) if count}


def lane_row(lane: Lane, origin: float, length: float, columns: Columns) -> Row:
    """`origin` is the time at the left end of the bar, and `length` the seconds from there to its right end."""
    values = _values(lane.seconds, lane.usage)
    right: list[Span] = [
        (values.get(name, "").rjust(size), "" if name == "time" else "muted") for name, size in columns.figures
    ]
    if lane.remark[0] and (room := cells(right[1:]) - 2) >= cells([lane.remark]):
        right[1:] = [("  ", ""), *pad([lane.remark], room)]
    bar = [(" ", ""), *_bar(lane.phases, origin, length, columns.bar)] if columns.bar else []
    return Row((*pad(lane.label, columns.label), *bar, *right))


def total_row(label: Sequence[Span], seconds: float, usage: Usage, columns: Columns) -> Row:
    """Totals stand over their columns. The cost always shows, in place of tokens if need be."""
    shown = list(columns.figures)
    if len(shown) > 1:
        shown[-1] = ("cost", shown[-1][1])
    values = _values(seconds or None, usage)
    right = [(f" {values.get(name, '')}".rjust(size), "bold" if name == "time" else "") for name, size in shown]
    return Row((*pad(label, max(columns.width - cells(right), 0)), *right))


def legend(width: int) -> list[Span]:
    """What the glyphs of a bar stand for: as many as fit."""
    spans: list[Span] = []
    for kind, glyph in GLYPHS.items():
        if cells(more := [*spans, (f" {glyph}", kind), (f" {kind} ", "muted")]) <= width:
            spans = more
    return spans


def _values(seconds: float | None, usage: Usage | None) -> dict[str, str]:
    values = {"time": "" if seconds is None else figures.duration(seconds)}
    if usage and (usage.prompt or usage.output):
        values |= {
            "in": f"↑{figures.tokens(usage.prompt)}",
            "out": f"↓{figures.tokens(usage.output)}",
            "cached": f"{usage.cache_read / usage.prompt:.0%} cached" if usage.cache_read else "",
            "thinking": f"{figures.tokens(usage.thinking)} think" if usage.thinking else "",
            "cost": figures.dollars(usage.cost) if usage.cost else "",
        }
    return values


def _bar(phases: Sequence[Phase], origin: float, length: float, width: int) -> list[Span]:
    """However short, a phase gets a cell, which only a later phase can take from it."""
    kinds, scale = [""] * width, width / max(length, 0.001)
    for kind, started, ended in phases:
        first = max(0, min(round((started - origin) * scale), width - 1))
        last = max(first + 1, min(round((ended - origin) * scale), width))
        kinds[first:last] = [kind] * (last - first)
    return [(GLYPHS.get(kind, " ") * len(list(run)), kind) for kind, run in groupby(kinds)]
