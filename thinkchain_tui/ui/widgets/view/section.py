"""What a virtual view shows: a list of sections, each of a few blocks."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from thinkchain_tui.ui.drawing.blocks import Block
from thinkchain_tui.ui.drawing.display import display_blocks
from thinkchain_tui.ui.drawing.rows import Row


class Section:
    """Making one must cost next to nothing, since most are never seen. The work belongs in `make_blocks`."""

    selectable = False
    """The cursor stops here."""
    spaced = True
    """A blank row goes above it."""
    collapsible = False
    expanded = False
    lines = 2
    """A guess at its height, for the scroll thumb. Zero only if it is empty."""

    def make_blocks(self) -> Sequence[Block]:
        """Called once, when the section is first shown."""
        raise NotImplementedError

    def blocks(self) -> Sequence[Block]:
        """Called for every frame that shows the section. One whose blocks come and go overrides this instead."""
        return self._made

    def source(self) -> str | None:
        """All of its text, shown or collapsed, so that a search can pass it by. None if its blocks must be asked."""
        return None

    @cached_property
    def _made(self) -> Sequence[Block]:
        return self.make_blocks()


class DrawnSection(Section):
    """The rows that a function draws for a width."""

    def __init__(self, draw: Callable[[int], Sequence[Row]], lines: int = 1) -> None:
        self._draw, self.lines = draw, lines

    def make_blocks(self) -> Sequence[Block]:
        return [Block(self._draw, lines=self.lines)]


class DisplaySection(Section):
    """Display blocks of the toolkit."""

    def __init__(self, display: Iterable[object]) -> None:
        self._display = tuple(display)
        self.lines = 4 * len(self._display)

    def make_blocks(self) -> Sequence[Block]:
        blocks = display_blocks(self._display)
        self.lines = sum(block.lines for block in blocks)
        return blocks
