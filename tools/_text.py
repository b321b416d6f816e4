"""Text files as a model sees them (Unicode, LF), mapped to and from their exact bytes."""

import codecs
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from tools.base import ToolError

Replacement = tuple[int, int, str]
"""A start and an end in `Document.text`, and what goes between them."""

BYTE_ORDER_MARKS = {  # UTF-32 comes first, since its mark begins with UTF-16's
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
LINE_END = re.compile(r"\r?\n")
SAMPLE = 8192


@dataclass(frozen=True)
class Document:
    bom: bytes
    encoding: str
    stored: str
    """The file's own line ends, with a surrogate standing for each byte that does not decode."""

    @cached_property
    def text(self) -> str:
        """With LF line ends, and U+FFFD for each byte that does not decode."""
        return re.sub("[\ud800-\udfff]", "\ufffd", with_lf(self.stored))

    def encode(self) -> bytes:
        return self.bom + self.stored.encode(self.encoding, _lossless(self.encoding))

    def replace(self, replacements: Iterable[Replacement]) -> "Document":
        """Apply replacements, given in order. Whatever lies outside them keeps its bytes."""
        crlfs = [match.start() - index for index, match in enumerate(re.finditer("\r\n", self.stored))]
        usual_end = "\r\n" if 2 * len(crlfs) > self.stored.count("\n") else "\n"
        pieces, done = [], 0
        for start, end, new in replacements:
            self._check_encodable(new)
            start, end = (offset + bisect_left(crlfs, offset) for offset in (start, end))
            pieces += [self.stored[done:start], _with_line_ends(with_lf(new), self.stored[start:end], usual_end)]
            done = end
        return Document(self.bom, self.encoding, "".join(pieces) + self.stored[done:])

    def _check_encodable(self, new: str) -> None:
        try:
            new.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise ToolError(
                f"The file is in {self.encoding}, which cannot hold {new[error.start]!r}. "
                "Use another character, or write the whole file again as UTF-8."
            ) from None


def decode(data: bytes) -> Document | None:
    """The text that the bytes hold, or None if they are binary."""
    bom = next((mark for mark in BYTE_ORDER_MARKS if data.startswith(mark)), b"")
    encoding = BYTE_ORDER_MARKS[bom] if bom else _guess_encoding(data)
    try:
        stored = data[len(bom) :].decode(encoding, _lossless(encoding))
    except UnicodeDecodeError:
        return None
    sample = stored[:SAMPLE]
    controls = len(re.findall(r"[\x01-\x06\x0e-\x1a\x1c-\x1f]", sample))
    return None if "\0" in stored or controls > 2 + len(sample) // 20 else Document(bom, encoding, stored)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def split_lines(text: str) -> list[str]:
    """Lines with their ends, counted as editors count them: `str.splitlines` also breaks at a form feed."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _guess_encoding(data: bytes) -> str:
    even, odd = data[0:SAMPLE:2], data[1:SAMPLE:2]
    if 2 * odd.count(0) > len(odd) and 0 not in even:
        return "utf-16-le"
    if 2 * even.count(0) > len(even) and 0 not in odd:
        return "utf-16-be"
    decodable = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(decodable.encode())
    wide_characters = len(decodable) - len(decodable.encode("ascii", "ignore"))
    return "utf-8" if stray_bytes <= wide_characters else "cp1252"


def _lossless(encoding: str) -> str:
    return "surrogateescape" if encoding in ("utf-8", "cp1252") else "surrogatepass"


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
