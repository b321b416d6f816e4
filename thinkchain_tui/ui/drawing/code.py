"""Listings of source code, which may arrive a line at a time."""

from collections.abc import Iterable, Sequence
from functools import partial

from thinkchain_tui.ui.drawing.blocks import BATCH, FLUSH, Block, Inset, lines_block
from thinkchain_tui.ui.drawing.rows import Row, clean_lines, clip, hang, wrap
from thinkchain_tui.ui.drawing.syntax import CodeLine, highlight

_PADDING = ((" ", "on-code"),)


class CodeListing:
    """Cuts code into blocks that are highlighted apart. The cuts depend on the text alone, not on how it arrived."""

    def __init__(self, language: str, blocks: list[Block], inset: Inset = FLUSH) -> None:
        self._language, self._blocks, self._inset = language, blocks, inset
        self._lines: list[str] = []
        self._size = 0
        self._previewed: list[Row] = []
        self._previewed_lines = self._previewed_width = 0

    def add(self, line: str) -> None:
        # A line at the margin after a blank one is seldom inside a string or a comment.
        is_fresh_start = len(self._lines) >= BATCH and not self._lines[-1] and line[:1].strip()
        if is_fresh_start or len(self._lines) >= 3 * BATCH or self._size > 20_000:
            self.close()
        self._lines.append(line)
        self._size += len(line)

    def close(self) -> None:
        self._blocks.append(lines_block(partial(code_rows, self._lines, self._language), self._lines, self._inset))
        self._lines, self._size = [], 0
        self._previewed, self._previewed_lines = [], 0

    def preview(self, unfinished: Sequence[str]) -> Block:
        """The lines that are in no block yet, and the one that is still arriving."""
        return Block(partial(self._draw_preview, unfinished), self._inset)

    def _draw_preview(self, unfinished: Sequence[str], width: int) -> list[Row]:
        """Lexes on from the last line that left nothing open, so that a frame costs a line or two."""
        if width != self._previewed_width:
            self._previewed, self._previewed_lines, self._previewed_width = [], 0, width
        whole = self._lines[self._previewed_lines :]
        lines = highlight([*whole, *unfinished], self._language)
        closed = max((count for count, line in enumerate(lines[: len(whole)], 1) if line.is_closed), default=0)
        self._previewed += _rows(lines[:closed], width)
        self._previewed_lines += closed
        return self._previewed + _rows(lines[closed:], width)


def code_blocks(source: str, language: str, inset: Inset = FLUSH) -> list[Block]:
    blocks: list[Block] = []
    listing = CodeListing(language, blocks, inset)
    for line in clean_lines(source.removesuffix("\n")):
        listing.add(line)
    listing.close()
    return blocks


def code_rows(lines: Sequence[str], language: str, width: int) -> list[Row]:
    return _rows(highlight(lines, language), width)


def caption_rows(language: str, width: int) -> list[Row]:
    """The top edge of a fenced listing, which names its language."""
    return [Row(aside=clip([(f"{language} ", "muted")], width), style="on-code", ornament=True)] if language else []


def _rows(lines: Iterable[CodeLine], width: int) -> list[Row]:
    rows = [row for line in lines for row in wrap(line.spans, width - 2, "on-code text")]
    return hang(rows, _PADDING, _PADDING)
