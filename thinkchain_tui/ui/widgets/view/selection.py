"""A stretch of the text in a viewport: what the mouse selected, or what a search found."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from typing import NamedTuple

from thinkchain_tui.ui.drawing.rows import Row, cells, fitting
from thinkchain_tui.ui.widgets.view.viewport import Place, Viewport


class Point(NamedTuple):
    place: Place
    character: int


class Stretch(NamedTuple):
    start: Point
    end: Point

    def within(self, place: Place, row: Row) -> tuple[int, int] | None:
        """The characters of a row that it covers."""
        if not self.start.place <= place <= self.end.place:
            return None
        first = self.start.character if place == self.start.place else 0
        return first, self.end.character if place == self.end.place else len(row.text)

    def text(self, viewport: Viewport) -> str:
        """Wrapped lines are whole again, with no gutter and no padding."""
        pieces: list[str] = []
        for place, row in takewhile(lambda each: each[0] <= self.end.place, viewport.rows_from(self.start.place)):
            if not row.ornament and (covered := self.within(place, row)):
                pieces += ["" if row.continues or not pieces else "\n", row.text[slice(*covered)]]
        return "".join(pieces)


def cell_at(viewport: Viewport, x: int, y: int) -> Stretch:
    """The character in a cell of a window that is not empty, or the nearest edge of the text."""
    place, row = viewport.visible[max(0, min(y, len(viewport.visible) - 1))]
    column = -1 if y < 0 else viewport.width + 1 if y >= len(viewport.visible) else x - cells(row.gutter)
    start = fitting(row.text, max(column, 0))
    end = start if column < 0 else max(fitting(row.text, column + 1), min(start + 1, len(row.text)))
    return Stretch(Point(place, start), Point(place, end))


def search(viewport: Viewport, query: str, origin: Point, *, backwards: bool) -> Stretch | None:
    """The nearest match beyond `origin`, in any letter case, going round the end. A collapsed one is expanded."""
    count, step = len(viewport.sections), -1 if backwards else 1
    first = min(origin.place.section, count - 1)
    pattern = re.compile(r"\s+".join(map(re.escape, query.split())), re.IGNORECASE)
    words = re.findall(r"[^\W_]+", query.casefold())
    for distance in range(count + 1 if count else 0):
        index = (first + distance * step) % count
        section = viewport.sections[index]
        if not _may_hold(section.source(), words):
            continue
        was_expanded = section.expanded
        for expanded in (False, True) if section.collapsible and not was_expanded else (was_expanded,):
            section.expanded = expanded
            for match in _matches(viewport, index, pattern, words, origin if distance == 0 else None, step):
                return match
        section.expanded = was_expanded
    return None


def _may_hold(source: str | None, words: Sequence[str]) -> bool:
    """Markup may stand between the words in the source, so each is looked for alone."""
    if source is None:
        return True
    folded = source.casefold()
    return all(word in folded for word in words)


def _matches(
    viewport: Viewport, section: int, pattern: re.Pattern[str], words: Sequence[str], origin: Point | None, step: int
) -> Iterator[Stretch]:
    for index, block in list(enumerate(viewport.blocks(section)))[::step]:
        is_behind = origin is not None and (index - origin.place.block) * step < 0
        if is_behind or not _may_hold(block.source, words):
            continue
        texts = [row.text if row.continues else f"\n{row.text}" for row in block.rows(viewport.width)]
        starts = list(accumulate(map(len, texts), initial=0))
        for match in list(pattern.finditer("".join(texts)))[::step]:
            points = []
            for offset, past in ((match.start(), 0), (match.end() - 1, 1)):
                row = bisect_right(starts, offset) - 1
                character = offset - starts[row] - texts[row].startswith("\n") + past
                points.append(Point(Place(section, index, row), character))
            if origin is None or (points[0] > origin if step > 0 else points[0] < origin):
                yield Stretch(*points)
