"""The unit of layout: a few rows that are drawn when first seen, and then kept."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from thinkchain_tui.ui.drawing.rows import BLANK, Row, Spans, cells, clean_lines, wrap

T = TypeVar("T")
BATCH = 64
"""Long content is cut into blocks of this many lines, so that only those on screen are laid out."""


class Inset(NamedTuple):
    """A gutter and a base style for every row of a block."""

    gutter: Spans = ()
    style: str = ""


FLUSH = Inset()


class Block:
    """`draw` makes the rows for a width. It is called again only when the width changes, or what `stamp` returns."""

    __slots__ = ("_draw", "_inset", "_key", "_rows", "_stamp", "lines", "source")

    def __init__(
        self,
        draw: Callable[[int], Sequence[Row]],
        inset: Inset = FLUSH,
        *,
        stamp: Callable[[], Hashable] | None = None,
        source: str | None = None,
        lines: int = 1,
    ) -> None:
        self._draw, self._inset, self._stamp = draw, inset, stamp
        self._key: Hashable = None
        self._rows: Sequence[Row] = ()
        self.source = source
        """The text that it draws, if known, so that a search can pass it by without laying it out."""
        self.lines = lines
        """A guess at its height."""

    def rows(self, width: int) -> Sequence[Row]:
        key = (width, self._stamp()) if self._stamp else width
        if key != self._key:
            gutter, style = self._inset
            rows = self._draw(max(width - cells(gutter), 1))
            if gutter or style:
                rows = [row._replace(gutter=gutter + row.gutter, style=f"{style} {row.style}") for row in rows]
            self._key, self._rows = key, rows
        return self._rows


def gap(inset: Inset = FLUSH) -> Block:
    return Block(lambda _: [BLANK], inset, source="")


def text_blocks(text: str, style: str = "", inset: Inset = FLUSH) -> list[Block]:
    return [lines_block(partial(text_rows, lines, style), lines, inset) for lines in batches(clean_lines(text))]


def text_rows(lines: Sequence[str], style: str, width: int) -> list[Row]:
    return [row for line in lines for row in wrap([(line, style)], width)]


def lines_block(draw: Callable[[int], Sequence[Row]], lines: Sequence[str], inset: Inset) -> Block:
    source = "\n".join(lines)
    return Block(draw, inset, source=source, lines=max(len(lines), len(source) // 80))


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))
