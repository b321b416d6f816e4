"""Readers of text that is still arriving. Each reads on from where it stopped, so that the work stays linear."""

from collections.abc import Sequence

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.transcript.steps import Call, Part, partial_arguments
from thinkchain_tui.ui.drawing.blocks import FLUSH, Block, Inset
from thinkchain_tui.ui.drawing.stream import MarkdownStream, is_due


class Prose:
    """Markdown that follows a part, and keeps its blocks when a saved reply puts an equal part in that one's place."""

    def __init__(self, inset: Inset = FLUSH) -> None:
        self.size = 0
        self.is_blank = True
        self._inset = inset
        self._part: Part | None = None
        self._pieces_read = 0
        self._read: list[str] = []
        self._is_closed = False
        self._stream: MarkdownStream | None = None

    @property
    def text(self) -> str:
        return "".join(self._read)

    @property
    def lines(self) -> int:
        return 2 + self.size // 45

    def follow(self, part: Part) -> None:
        if part is self._part:
            self._add("".join(part.pieces[self._pieces_read :]), part.ended is not None)
        else:
            self.become(part.text, is_whole=part.ended is not None)
        self._part, self._pieces_read = part, len(part.pieces)

    def become(self, text: str, *, is_whole: bool) -> None:
        if not text.startswith(self.text):
            self.size, self.is_blank, self._read, self._stream = 0, True, [], None
        self._add(text[self.size :], is_whole)

    def blocks(self) -> Sequence[Block]:
        if self._stream is None:
            self._stream = MarkdownStream(self._inset)
            self._stream.feed(self.text)
        if self._is_closed:
            self._stream.close()
        return self._stream.blocks()

    def _add(self, text: str, is_whole: bool) -> None:
        if self._is_closed and (text or not is_whole):
            self._stream = None
        self._is_closed = is_whole
        if text:
            self._read.append(text)
            self.size += len(text)
            self.is_blank = self.is_blank and text.isspace()
            if self._stream:
                self._stream.feed(text)


class Arguments:
    """The arguments of a call, as far as they have come, but of an unfinished call no more than `limit` characters."""

    def __init__(self, limit: int) -> None:
        self.size = 0
        self._limit = limit
        self._call: Call | None = None
        self._pieces_read = self._parsed_size = 0
        self._parsed: Json = {}

    def of(self, call: Call) -> Json:
        """The same object for as long as there is nothing new."""
        if call.input is not None:
            return call.input
        if call is not self._call:
            self._call, self._parsed = call, {}
            self.size = self._pieces_read = self._parsed_size = 0
        self.size += sum(map(len, call.pieces[self._pieces_read :]))
        self._pieces_read = len(call.pieces)
        unread = min(self.size, self._limit) - self._parsed_size
        if is_due(unread, self._parsed_size) or (unread and call.ended is not None):
            self._parsed_size += unread
            self._parsed = partial_arguments(call.text[: self._limit]) or self._parsed
        return self._parsed
