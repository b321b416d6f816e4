"""A row of styled text, and the arithmetic of fitting text into cells."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from rich.cells import cell_len, get_character_cell_size, split_graphemes

from thinkchain_tui.core.text.printable import printable

Span = tuple[str, str]
"""Printable text, and the names of its styles in the palette, such as "muted italic"."""
Spans = tuple[Span, ...]


class Row(NamedTuple):
    spans: Spans = ()
    gutter: Spans = ()
    """Drawn before the text, and never copied."""
    aside: Spans = ()
    """Drawn at the right edge, and never copied."""
    style: str = ""
    """Lies under the text, and reaches the right edge."""
    continues: bool = False
    """The line began on the row above."""
    ornament: bool = False
    """The row stands for no line of text, so a copy leaves it out."""

    @property
    def text(self) -> str:
        return plain(self.spans)


BLANK = Row()


def plain(spans: Iterable[Span]) -> str:
    return "".join([text for text, _ in spans])


def cells(spans: Iterable[Span]) -> int:
    return sum([width_of(text) for text, _ in spans])


def width_of(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def clean_lines(text: str) -> list[str]:
    return printable(text).expandtabs(4).split("\n")


def fitting(text: str, width: int, start: int = 0) -> int:
    """Where the longest run of whole graphemes ends that begins at `start` and takes at most `width` cells."""
    if text[start : start + width + 1].isascii():
        return min(start + width, len(text))
    window = text[start : start + width * 2 + 16]  # room for marks and joiners, which take no cell
    if "\u200d" not in window and "\ufe0f" not in window:  # no emoji sequence, so characters can be measured alone
        return start + bisect_right(list(accumulate(map(get_character_cell_size, window))), width)
    for begin, _, size in split_graphemes(window)[0]:
        width -= size
        if width < 0:
            return start + begin
    return start + len(window)


def cut(spans: Iterable[Span], ends: Iterable[int]) -> Iterator[Spans]:
    """The spans up to each of some rising character offsets."""
    remaining = iter(spans)
    text, style, used, position = "", "", 0, 0
    for end in ends:
        piece = []
        while position < end:
            if used == len(text):
                if (following := next(remaining, None)) is None:
                    break
                (text, style), used = following, 0
            if taken := text[used : used + end - position]:
                piece.append((taken, style))
                used, position = used + len(taken), position + len(taken)
        yield tuple(piece)


def wrap(spans: Sequence[Span], width: int, style: str = "") -> list[Row]:
    """One line as rows. A space at a break stays on its row, past the edge if need be, so that a copy is exact."""
    text, width = plain(spans), max(width, 1)
    ends, start = [], 0
    while (end := max(fitting(text, width, start), start + 1)) < len(text):
        if (space := text.rfind(" ", start, end + 1)) > start + (end - start) // 3:
            end = space + 1
        if end == len(text):
            break
        ends.append(end)
        start = end
    if not ends:
        return [Row(tuple(spans), style=style)]
    return [Row(piece, style=style, continues=index > 0) for index, piece in enumerate(cut(spans, [*ends, len(text)]))]


def clip(spans: Sequence[Span], width: int) -> Spans:
    """As much as fits, with an ellipsis for the rest."""
    text = plain(spans)
    if width <= 0:
        return ()
    if fitting(text, width) == len(text):
        return tuple(spans)
    kept = next(cut(spans, [fitting(text, width - 1)]))
    return (*kept, ("…", kept[-1][1] if kept else "muted"))


def pad(spans: Sequence[Span], width: int, align: str = "left") -> Spans:
    """Exactly `width` cells."""
    clipped = clip(spans, width)
    room = width - cells(clipped)
    before = {"right": room, "center": room // 2}.get(align, 0)
    return ((" " * before, ""), *clipped, (" " * (room - before), ""))


def hang(rows: Iterable[Row], first: Spans, rest: Spans | None = None) -> list[Row]:
    """Put `first` before the first row, and `rest`, or as much space, before the others."""
    others = ((" " * cells(first), ""),) if rest is None else rest
    return [row._replace(gutter=(others if index else first) + row.gutter) for index, row in enumerate(rows)]


def spread(left: Sequence[Span], right: Spans, width: int) -> Row:
    """One row, with `right` at the edge if there is room for it."""
    room = width - cells(right) - 1
    return Row(clip(left, room), aside=right) if right and room >= 8 else Row(clip(left, width))
