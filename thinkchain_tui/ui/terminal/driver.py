"""Reads and writes the terminal. It takes keys on any layout, and a paste in whole pieces."""

import codecs
import contextlib
import os
import select
from collections.abc import Iterator

from textual import constants
from textual.drivers.linux_driver import LinuxDriver
from textual.events import Paste
from textual.message import Message

from thinkchain_tui.ui.terminal.key_reports import REPORT_LAYOUT_KEYS, fixed
from thinkchain_tui.ui.textual_internals import SequenceParser

PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"
LONGEST_PASTE = 4_000_000
STDERR = 2  # where Textual draws


class InputParser(SequenceParser):
    def __init__(self) -> None:
        super().__init__()
        self._tail = ""
        """The end of the last read, which may hold the start of a marker."""
        self._pieces: list[str] | None = None
        self._length = 0

    def rewrite(self, sequence: str) -> str:
        return fixed(sequence)

    def feed(self, data: str) -> Iterator[Message]:
        while data:
            marker = PASTE_START if self._pieces is None else PASTE_END
            before, found, rest = (self._tail + data).partition(marker)
            new = data[: len(data) - len(rest)]
            self._tail, data = "" if found else before[-len(marker) :], rest
            if self._pieces is None:
                yield from super().feed(new)
                self._pieces, self._length = [] if found else None, 0
                continue
            if self._length <= LONGEST_PASTE + len(marker):  # enough to tell that it is too long
                self._pieces.append(new)
                self._length += len(new)
            if found:
                text, self._pieces = "".join(self._pieces).removesuffix(marker), None
                list(super().feed(marker))  # Textual's parser saw the paste start, and must see it end
                yield Paste(text if len(text) > LONGEST_PASTE else text.replace("\0", ""))


class TerminalDriver(LinuxDriver):
    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        if not constants.DISABLE_KITTY_KEY:
            self.write(REPORT_LAYOUT_KEYS)

    def write(self, data: str) -> None:
        """Textual's thread for this would wait for the interpreter's lock, and so would each frame."""
        unwritten = memoryview(data.encode(errors="replace"))
        with contextlib.suppress(OSError):  # the terminal has gone, and SIGHUP follows
            while unwritten:
                unwritten = unwritten[os.write(STDERR, unwritten) :]

    def run_input_thread(self) -> None:
        parser, decoder = InputParser(), codecs.getincrementaldecoder("utf-8")("replace")
        while not self.exit_event.is_set():
            has_input = select.select([self.fileno], [], [], 0.1)[0]
            text = decoder.decode(os.read(self.fileno, 2**16)) if has_input else ""
            for message in (*parser.feed(text), *parser.tick()):
                self.process_message(message)
