"""A window on a list of sections. It is anchored to a row, so nothing above or below it is ever measured."""

import operator
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, takewhile
from typing import NamedTuple

from thinkchain_tui.ui.drawing.blocks import Block, gap
from thinkchain_tui.ui.drawing.rows import Row
from thinkchain_tui.ui.widgets.view.section import Section

_GAP = gap()
_NO_GAP = Block(lambda _: (), source="")
_FAR = 1 << 60


class Place(NamedTuple):
    """Where a row is. Block 0 of a section is the gap above it."""

    section: int
    block: int = 0
    row: int = 0


Placed = tuple[Place, Row]
START = Place(0)
END = Place(_FAR)


class Viewport:
    """Sections change between frames. So `visible` and `thumb` keep what the last frame showed, which is what a
    user aims at, and nothing measures by them without a fresh `lay_out`."""

    def __init__(self, *, follows: bool) -> None:
        self.sections: list[Section] = []
        self.width = self.height = 0
        self.top = START
        self.following = self._follows = follows
        self.visible: list[Placed] = []
        self.thumb = range(0)
        """The rows of the scroll thumb. Empty if everything is visible."""
        self.at_start = self.at_end = True
        self._offsets = [0]  # the guessed height of all that is above each section, and then of the whole

    def replace(self, start: int, sections: Sequence[Section]) -> None:
        """Put these in place of all from `start` on. If the top row's section is among them, it stays on top."""
        if start <= self.top.section < len(self.sections) and (anchor := self.sections[self.top.section]) in sections:
            self.top = self.top._replace(section=start + sections.index(anchor))
        before = self.sections[start:]
        self.sections[start:] = sections
        unmoved = start + sum(takewhile(bool, map(operator.is_, before, sections)))
        self.visible = [each for each in self.visible if each[0].section < unmoved]
        self._offsets[start:] = accumulate((max(each.lines, 1) for each in sections), initial=self._offsets[start])

    def blocks(self, section: int) -> list[Block]:
        blocks = self.sections[section].blocks()
        has_gap = blocks and section and self.sections[section].spaced and self.sections[section - 1].lines
        return [_GAP if has_gap else _NO_GAP, *blocks]

    def rows_from(self, place: Place) -> Iterator[Placed]:
        for section in range(place.section, len(self.sections)):
            blocks = self.blocks(section)
            for block in range(place.block if section == place.section else 0, len(blocks)):
                rows = blocks[block].rows(self.width)
                for row in range(place.row if (section, block) == place[:2] else 0, len(rows)):
                    yield Place(section, block, row), rows[row]

    def rows_before(self, place: Place) -> Iterator[Placed]:
        """Nearest first."""
        for section in range(min(place.section, len(self.sections) - 1), -1, -1):
            if (section, 0, 0) == place:
                continue
            blocks = self.blocks(section)
            for block in range(min(place.block if section == place.section else _FAR, len(blocks) - 1), -1, -1):
                rows = blocks[block].rows(self.width)
                for row in range(min(place.row if (section, block) == place[:2] else _FAR, len(rows)) - 1, -1, -1):
                    yield Place(section, block, row), rows[row]

    def lay_out(self) -> None:
        """Find the visible rows. A window that reaches the end follows it from then on."""
        ahead = [] if self.following else list(islice(self.rows_from(self.top), self.height + 1))
        self.at_end = len(ahead) <= self.height
        if self.at_end:
            behind = list(islice(self.rows_before(END), self.height + 1))
            self.visible, self.at_start = behind[: self.height][::-1], len(behind) <= self.height
            self.following = self._follows
        else:
            self.visible, self.at_start = ahead[:-1], next(self.rows_before(ahead[0][0]), None) is None
        self.top = self.visible[0][0] if self.visible else START
        self.thumb = self._measure_thumb()

    def resize(self, width: int, height: int) -> None:
        if width != self.width and self.width and not self.following and self.top.row:
            self.top = self.top._replace(row=self.top.row * self.width // width)
        self.width, self.height = width, height

    def go_to(self, place: Place, rows_above: int = 0) -> None:
        above = list(islice(self.rows_before(place), rows_above))
        self.top, self.following = above[-1][0] if above else place, False

    def scroll(self, rows: int) -> None:
        if rows < 0:
            self.go_to(self.top, -rows)
        elif not self.following and (below := list(islice(self.rows_from(self.top), rows + 1))):
            self.top = below[-1][0]

    def reveal(self, section: int, *, end_first: bool = False) -> None:
        """Scroll no further than it takes to show a section, or as much as fits from its start or its end."""
        start, after = Place(section, 1), Place(section + 1)
        if self.height:
            self.lay_out()
        if not self.visible:
            self.go_to(start)
            return
        own = list(islice(takewhile(lambda each: each[0] < after, self.rows_from(start)), self.height + 1))
        if len(own) > self.height:
            self.go_to(*((after, self.height) if end_first else (start, 0)))
        elif not own or own[0][0] < self.top:
            self.go_to(start)
        elif own[-1][0] > self.visible[-1][0]:
            self.go_to(after, self.height)

    def is_cut(self, section: int, direction: int) -> bool:
        """Whether the section goes on beyond the top (-1) or the bottom (1) of the window."""
        if direction < 0:
            beyond = next(self.rows_before(self.top), None)
        else:
            beyond = next(islice(self.rows_from(self.visible[-1][0]), 1, None), None)
        return beyond is not None and beyond[0].section == section and beyond[0].block > 0

    def go_to_fraction(self, fraction: float) -> None:
        if not 0 < fraction < 1 or not self.sections:
            self.go_to(START if fraction <= 0 else END)
            return
        offset = fraction * max(self._offsets[-1] - self.height, self._offsets[-1] / 2)
        section = bisect_right(self._offsets, offset) - 1
        share = (offset - self._offsets[section]) / (self._offsets[section + 1] - self._offsets[section])
        blocks = self.blocks(section)
        ends = list(accumulate(max(block.lines, 1) for block in blocks))
        block = min(bisect_right(ends, share * ends[-1]), len(blocks) - 1)
        within = 1 - (ends[block] - share * ends[-1]) / max(blocks[block].lines, 1)
        self.go_to(Place(section, block, int(within * len(blocks[block].rows(self.width)))))

    def _measure_thumb(self) -> range:
        """By guesswork, but for the two ends."""
        if (self.at_start and self.at_end) or self.height < 2:
            return range(0)
        size = max(1, min(self.height * self.height // self._offsets[-1], self.height * 3 // 4))
        travel = self.height - size
        if self.at_start or self.at_end:
            start = travel if self.at_end else 0
        else:
            above, below = self._offset(self.top), self._offsets[-1] - self._offset(self.visible[-1][0])
            start = max(1, min(round(travel * above / (above + below)), travel - 1))
        return range(start, start + size)

    def _offset(self, place: Place) -> float:
        blocks = self.blocks(place.section)
        heights = [max(block.lines, 1) for block in blocks]
        within = heights[place.block] * place.row / max(len(blocks[place.block].rows(self.width)), place.row + 1)
        start, end = self._offsets[place.section : place.section + 2]
        return start + (end - start) * (sum(heights[: place.block]) + within) / sum(heights)
