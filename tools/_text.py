"""Text files as a model sees them (Unicode, LF), mapped to and from their exact bytes."""

import contextlib
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from thinkchain_tui.decoding import BOM, Decoded
from tools.base import Block, ToolError, text

Replacement = tuple[int, int, str]
"""A start and an end in `Document.text`, and what goes between them."""

LINE_END = re.compile(r"\r?\n")


@dataclass(frozen=True)
class Document:
    """A text file that can be edited with no change to the bytes outside the edit."""

    source: Decoded
    stored: str
    """The file's own line ends, with a surrogate standing for each byte that does not decode."""

    @classmethod
    def of(cls, source: Decoded) -> "Document":
        try:
            return cls(source, source.data.decode(source.encoding, "surrogateescape").removeprefix(BOM))
        except UnicodeDecodeError:  # no surrogate stands for a byte below 128, such as half of a UTF-16 unit
            return cls(source, source.text)

    @cached_property
    def text(self) -> str:
        """With LF line ends, and U+FFFD for each byte that does not decode."""
        return re.sub("[\ud800-\udfff]", "\ufffd", with_lf(self.stored))

    def encode(self) -> bytes:
        return self.source.bom + self.stored.encode(self.source.encoding, "surrogateescape")

    def replace(self, replacements: Iterable[Replacement]) -> "Document":
        """Apply replacements, given in order. Whatever lies outside them keeps its bytes."""
        self._check_lossless()
        crlfs = [match.start() - index for index, match in enumerate(re.finditer("\r\n", self.stored))]
        usual_end = "\r\n" if 2 * len(crlfs) > self.stored.count("\n") else "\n"
        pieces, done = [], 0
        for start, end, new in replacements:
            check_encodable(new, self.source)
            start, end = (offset + bisect_left(crlfs, offset) for offset in (start, end))
            pieces += [self.stored[done:start], _with_line_ends(with_lf(new), self.stored[start:end], usual_end)]
            done = end
        return replace(self, stored="".join(pieces) + self.stored[done:])

    def _check_lossless(self) -> None:
        """Some encodings have two forms of one character, and write only one of them."""
        with contextlib.suppress(UnicodeEncodeError):
            if self.of(self.source).encode() == self.source.data:
                return
        encoding = self.source.encoding
        raise ToolError(f"Saving the file as {encoding} would change bytes outside the edit, so it is unchanged.")


def check_encodable(new: str, source: Decoded) -> None:
    if source.encode(new) is None:
        lacking = next(character for character in new if source.encode(character) is None)
        known = "is assumed to be" if source.is_assumed else "is"
        raise ToolError(f"The file's encoding {known} {source.encoding}, which cannot hold {lacking!r}.")


def guess_views(*notes: str) -> list[Block]:
    """What the user is shown of any encodings that were assumed."""
    return [{**text(note), "style": "warning"} for note in notes if note]


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Lines with their ends, counted as editors count them: `str.splitlines` also breaks at a form feed."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _with_line_ends(new: str, old: str, usual_end: str) -> str:
    """Give `new` the line ends of the text that it replaces; where those are mixed, line by line."""
    old_ends = LINE_END.findall(old)
    if len(set(old_ends)) < 2:
        return new.replace("\n", old_ends[0] if old_ends else usual_end)
    *lines, rest = new.split("\n")
    ends = [usual_end] * len(lines)
    matcher = SequenceMatcher(None, LINE_END.split(old)[:-1], lines)
    for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        count = min(old_stop - old_start, new_stop - new_start)
        ends[new_start : new_start + count] = old_ends[old_start : old_start + count]
    return "".join(line + end for line, end in zip(lines, ends, strict=True)) + rest
