"""Finding text in a viewport. Only the blocks whose source may hold it are laid out."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice

from thinkchain_tui.ui.drawing.blocks import Block
from thinkchain_tui.ui.widgets.view.selection import Point, Stretch
from thinkchain_tui.ui.widgets.view.viewport import Place, Viewport


class TextSearch:
    """The matches of a query, in any letter case and across wrapped rows."""

    def __init__(self, viewport: Viewport, query: str) -> None:
        self._viewport = viewport
        self._pattern = re.compile(r"\s+".join(map(re.escape, query.split())), re.IGNORECASE)
        self._words = re.findall(r"[^\W_]+", query.casefold()) or list("".join(query.split()))
        self._last_block: tuple[object, list[Stretch]] = (None, [])

    def in_block(self, place: Place) -> list[Stretch]:
        """The matches in the block of a row. A frame asks for each of its rows in turn, so the last answer is kept."""
        block = self._viewport.blocks(place.section)[place.block]
        if (key := (place[:2], block.rows(self._viewport.width))) != self._last_block[0]:
            self._last_block = key, self._within(block, place.section, place.block)
        return self._last_block[1]

    def nearest(self, origin: Point, *, backwards: bool) -> Stretch | None:
        """The first match beyond `origin`, going round the end. Its section is expanded if it hides any."""
        count, step = len(self._viewport.sections), -1 if backwards else 1
        first = min(origin.place.section, count - 1)
        for distance in range(count + 1 if count else 0):
            index = (first + distance * step) % count
            blocks, expanded = self._layout(index)
            for number, block in list(enumerate(blocks))[::step]:
                if distance == 0 and (number - origin.place.block) * step < 0:
                    continue
                for match in self._within(block, index, number)[::step]:
                    if distance or (match.start < origin if backwards else match.start > origin):
                        self._viewport.sections[index].expanded = expanded
                        return match
        return None

    def batches(self) -> Iterator[list[Stretch]]:
        """Every match in order, in steps small enough to pause between. The sections may change meanwhile."""
        index = 0
        while index < len(self._viewport.sections):
            yield from self._batches(self._layout(index)[0], index)
            yield []
            index += 1

    def _layout(self, index: int) -> tuple[Sequence[Block], bool]:
        """The blocks of a section that show the most matches, and whether it must be expanded for those."""
        section = self._viewport.sections[index]
        if not self._may_hold(section.source()):
            return (), section.expanded
        shown = self._viewport.blocks(index)
        if section.expanded or not section.collapsible:
            return shown, section.expanded
        section.expanded = True
        whole = self._viewport.blocks(index)
        section.expanded = False
        beyond = islice(
            chain.from_iterable(self._batches(whole, index)), sum(map(len, self._batches(shown, index))), None
        )
        return (whole, True) if any(beyond) else (shown, False)

    def _may_hold(self, source: str | None) -> bool:
        """Markup may stand between the words in the source, or between bare signs, so each is looked for alone."""
        if source is None:
            return True
        folded = source.casefold()
        return all(word in folded for word in self._words)

    def _batches(self, blocks: Sequence[Block], section: int) -> Iterator[list[Stretch]]:
        return (self._within(block, section, number) for number, block in enumerate(blocks))

    def _within(self, block: Block, section: int, number: int) -> list[Stretch]:
        if not self._may_hold(block.source):
            return []
        texts = [row.text if row.continues else f"\n{row.text}" for row in block.rows(self._viewport.width)]
        starts = list(accumulate(map(len, texts), initial=0))

        def point(offset: int, past: int) -> Point:
            row = bisect_right(starts, offset) - 1
            return Point(Place(section, number, row), offset - starts[row] - texts[row].startswith("\n") + past)

        matches = self._pattern.finditer("".join(texts))
        return [Stretch(point(match.start(), 0), point(match.end() - 1, 1)) for match in matches]
