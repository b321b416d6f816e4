"""Markdown that arrives in pieces, cut into blocks that never need a second look."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from thinkchain_tui.ui.drawing.blocks import FLUSH, Block, Inset, gap, lines_block, text_blocks
from thinkchain_tui.ui.drawing.code import CodeListing, caption_rows
from thinkchain_tui.ui.drawing.markdown import first_line, language_of, markdown_rows, parser, parts
from thinkchain_tui.ui.drawing.rows import clean_lines

if TYPE_CHECKING:
    from markdown_it.token import Token

LARGEST_BLOCK = 40_000
"""A paragraph, item or table of more characters is drawn as plain text."""
_FENCE_MARKS = ("```", "~~~")


class _Fence(NamedTuple):
    listing: CodeListing
    closing: re.Pattern[str]
    indent: int


def is_due(unread: int, read: int) -> bool:
    """Whether to go over an unfinished text again. A long one must have grown by a share, which keeps work linear."""
    return unread > 0 and (read < 2000 or unread * 16 > read)


class MarkdownStream:
    """A block is finished once a whole line has begun the next, so the result does not depend on the pieces.

    Nothing is parsed until `blocks` is called.
    """

    def __init__(self, inset: Inset = FLUSH) -> None:
        self.is_closed = False
        self._inset = inset
        self._unread: list[str] = []
        self._unread_size = 0
        self._is_complete = False
        self._finished: list[Block] = []
        self._shown: list[Block] = []
        self._open: list[str] = []  # whole lines that are in no finished block
        self._open_size = self._parsed_size = 0
        self._rest = ""  # the line that is still arriving
        self._fence: _Fence | None = None
        self._follows_blank = False

    def feed(self, text: str) -> None:
        self._unread.append(text)
        self._unread_size += len(text)

    def close(self) -> None:
        self.is_closed = True

    def blocks(self) -> Sequence[Block]:
        if self.is_closed and not self._is_complete:
            self._read()
            self._complete()
        elif is_due(self._unread_size, self._open_size + len(self._rest)):
            self._read()
            self._shown = self._finished + self._preview()
        return self._shown

    def _read(self) -> None:
        whole, newline, self._rest = "".join([self._rest, *self._unread]).rpartition("\n")
        self._unread, self._unread_size = [], 0
        if newline:
            for line in clean_lines(whole + newline)[:-1]:
                self._take(line)
            self._split()

    def _complete(self) -> None:
        if self._rest:
            self._take(clean_lines(self._rest.removesuffix("\r"))[0])
        self._split(to_the_end=True)
        if self._fence:
            self._fence.listing.close()
        self._shown, self._is_complete = self._finished, True

    def _take(self, line: str) -> None:
        if self._fence is None:
            self._open.append(line)
            self._open_size += len(line) + 1
            if line.startswith(_FENCE_MARKS) and is_due(self._open_size - self._parsed_size, self._parsed_size):
                self._split()  # so that the parser need not read the code
        elif self._fence.closing.fullmatch(line):
            self._fence.listing.close()
            self._fence, self._follows_blank = None, True
        else:
            self._fence.listing.add(_dedent(line, self._fence.indent))

    def _split(self, *, to_the_end: bool = False) -> None:
        lines = self._open
        openings = [part[0] for part in parts(parser(inline=False).parse("\n".join(lines) + "\n"))] if lines else []
        starts = [*map(first_line, openings), len(lines)]
        self._open = []
        for opening, start, end in zip(openings, starts, starts[1:], strict=False):
            if start:
                self._follows_blank = self._follows_blank or not lines[start - 1].strip()
            if opening.type == "fence":
                self._begin_fence(opening, lines[start:end])
            elif end < len(lines) or to_the_end:
                self._finished += self._gap(opening.type == "list_item_open") + self._prose(lines[start:end])
                self._follows_blank = False
            else:
                self._open = lines[start:]
        if lines and not openings:
            self._follows_blank = True
        self._open_size = self._parsed_size = sum(len(line) + 1 for line in self._open)

    def _begin_fence(self, opening: Token, lines: Sequence[str]) -> None:
        language = language_of(opening)
        self._finished += [*self._gap(False), Block(partial(caption_rows, language), self._inset, source="")]
        closing = re.compile(f" {{0,3}}{opening.markup[0]}{{{len(opening.markup)},}} *")
        self._fence = _Fence(
            CodeListing(language, self._finished, self._inset), closing, lines[0].index(opening.markup)
        )
        for line in lines[1:]:
            if self._fence:
                self._take(line)

    def _preview(self) -> list[Block]:
        rest = clean_lines(self._rest.removesuffix("\r"))
        if self._fence:
            may_close = not rest[0].strip("`~ ")
            return [self._fence.listing.preview([] if may_close else [_dedent(rest[0], self._fence.indent)])]
        lines = self._open + rest
        if not any(map(str.strip, lines)):
            return []
        return self._gap(bool(re.match(r" *([-+*]|\d+[.)])( |$)", lines[0]))) + self._prose(lines)

    def _gap(self, is_item: bool) -> list[Block]:
        return [gap(self._inset)] if self._finished and (self._follows_blank or not is_item) else []

    def _prose(self, lines: Sequence[str]) -> list[Block]:
        if sum(map(len, lines)) > LARGEST_BLOCK:
            return text_blocks("\n".join(lines).rstrip(), "", self._inset)
        return [lines_block(partial(markdown_rows, lines), lines, self._inset)]


def markdown_blocks(text: str, inset: Inset = FLUSH) -> Sequence[Block]:
    stream = MarkdownStream(inset)
    stream.feed(text)
    stream.close()
    return stream.blocks()


def _dedent(line: str, indent: int) -> str:
    return line[:indent].lstrip(" ") + line[indent:]
