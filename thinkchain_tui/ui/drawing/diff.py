"""The hunks of a unified diff, with line numbers. Signs stay, so that it reads without colour."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from thinkchain_tui.ui.drawing.blocks import FLUSH, Block, Inset, batches, lines_block
from thinkchain_tui.ui.drawing.rows import Row, clean_lines, hang, wrap

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_STYLES = {"+": ("success", "on-added"), "-": ("error", "on-removed"), "@": ("muted", "on-code")}


def diff_blocks(text: str, inset: Inset = FLUSH) -> list[Block]:
    lines = clean_lines(text.removesuffix("\n"))
    numbers = list(_numbers(lines))
    digits = max(map(len, numbers))
    return [
        lines_block(partial(_rows, some_lines, some_numbers, digits), some_lines, inset)
        for some_lines, some_numbers in zip(batches(lines), batches(numbers), strict=True)
    ]


def _numbers(lines: Sequence[str]) -> Iterator[str]:
    """A removed line has its old number, and any other its new one."""
    old = new = -1
    for line in lines:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
        if hunk or old < 0 or line.startswith("\\"):
            yield ""
        else:
            yield str(old if line.startswith("-") else new)
            old, new = old + (not line.startswith("+")), new + (not line.startswith("-"))


def _rows(lines: Sequence[str], numbers: Sequence[str], digits: int, width: int) -> list[Row]:
    rows = []
    for line, number in zip(lines, numbers, strict=True):
        colour, ground = _STYLES.get(line[:1], ("text", "on-code"))
        margin = f" {number:>{digits}} " if digits and width >= 30 else " "
        indent = len(margin) + 1  # past the signs, so that a wrapped line cannot seem to have one
        wrapped = wrap([(line, colour)], width - indent, ground)
        rows += hang(wrapped, ((margin, f"muted {ground}"),), ((" " * indent, ground),))
    return rows
