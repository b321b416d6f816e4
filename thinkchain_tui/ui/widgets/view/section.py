"""What a virtual view shows: a list of sections, each of a few blocks."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from thinkchain_tui.ui.drawing.blocks import Block
from thinkchain_tui.ui.drawing.display import display_blocks


class Section:
    """Making one must cost next to nothing, since most are never seen. The work belongs in `blocks`."""

    selectable = False
    """The cursor stops here."""
    spaced = True
    """A blank row goes above it."""
    collapsible = False
    expanded = False
    lines = 2
    """A guess at its height, for the scroll thumb. Zero only if it is empty."""

    def blocks(self) -> Sequence[Block]:
        """Called for every frame that shows the section."""
        raise NotImplementedError

    def source(self) -> str | None:
        """All of its text, shown or collapsed, so that a search can pass it by. None if its blocks must be asked."""
        return None


class DisplaySection(Section):
    """Display blocks of the toolkit."""

    def __init__(self, display: Iterable[object]) -> None:
        self._display = tuple(display)
        self.lines = 4 * len(self._display)

    def blocks(self) -> Sequence[Block]:
        return self._blocks

    @cached_property
    def _blocks(self) -> list[Block]:
        blocks = display_blocks(self._display)
        self.lines = sum(block.lines for block in blocks)
        return blocks
