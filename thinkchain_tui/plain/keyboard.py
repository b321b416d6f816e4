"""Lines from standard input, read without holding up the event loop."""

import asyncio
import contextlib
import os
import select
import stat
import termios
from collections import deque
from collections.abc import Iterator

from thinkchain_tui.config.files import decode_aloud
from thinkchain_tui.errors import UserError

QUIET = 0.4
"""Seconds without a key before a question takes its answer."""
LONGEST_LINE = 4095
"""Linux drops whatever is typed or pasted on a line beyond this."""
_LOCAL_MODES, _CONTROL_CHARACTERS = 3, 6


class Keyboard:
    """Reads standard input, and keeps what was typed ahead apart from the answers to questions."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.is_terminal = os.isatty(descriptor)
        self._is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        self.ahead: deque[str] = deque()
        """Lines that came before they were asked for. They can be prompts and commands, but never answers."""
        self._partial = b""
        self._has_ended = False
        self._waiting: list[asyncio.Event] = []

    async def line(self) -> str | None:
        """The next line, or None at the end of input."""
        while not (self.ahead or self._has_ended):
            await self._readable()
            self._take()
        if self.ahead:
            return self.ahead.popleft()
        self._has_ended = False  # a terminal can be read on after Ctrl+D
        return None

    def has_typed_ahead(self) -> bool:
        return bool(self.ahead) or self._has_input()

    def rest_of_paste(self) -> list[str]:
        """The lines that reached a terminal together with the last one."""
        self._take_waiting()
        return [self.ahead.popleft() for _ in range(len(self.ahead))]

    async def settle(self) -> str:
        """Wait for the typing to stop. Whole lines wait their turn, and the keys of an unfinished one are returned."""
        self._take_waiting()
        keys = b""
        with self._without(termios.ICANON), contextlib.suppress(TimeoutError):
            while True:
                await asyncio.wait_for(self._readable(), QUIET)
                if not (more := self._read()):
                    break
                keys += more
        return _text(keys).strip()

    async def answer(self) -> str | None:
        """The next line typed at a terminal, whatever is waiting in `ahead`. Call `settle` before asking."""
        await self._readable()
        return _text(data) if (data := self._read()) else None

    def hidden(self) -> contextlib.AbstractContextManager[None]:
        return self._without(termios.ECHO) if self.is_terminal else contextlib.nullcontext()

    def check_whole(self, text: str) -> None:
        if self.is_terminal and LONGEST_LINE in map(len, text.encode().split(b"\n")):
            raise UserError(
                f"Nothing was sent, because the terminal cut a line at {LONGEST_LINE} bytes. "
                "Put the text in a file, and attach it with @path."
            )

    def _take_waiting(self) -> None:
        while not self._has_ended and self._has_input():
            self._take()

    def _take(self) -> None:
        data = self._read()
        self._has_ended = not data
        *lines, self._partial = (self._partial + (data or (b"\n" if self._partial else b""))).split(b"\n")
        self.ahead += map(_text, lines)

    def _read(self) -> bytes:
        try:
            return os.read(self._descriptor, 2**16)
        except OSError:  # the terminal has hung up
            return b""

    def _has_input(self) -> bool:
        return bool(select.select([self._descriptor], [], [], 0)[0])

    async def _readable(self) -> None:
        """The latest to wait is served first, so a server's question may come while the prompt is up."""
        if self._is_file:  # kqueue would accept it, and then never report its end
            return
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        try:
            loop.add_reader(self._descriptor, lambda: self._waiting[-1].set())
        except OSError:  # a device such as /dev/null cannot be polled, and never keeps its reader waiting
            return
        self._waiting.append(ready)
        try:
            await ready.wait()
            while not self._has_input():  # Ctrl+C empties a terminal's buffer, and a read would then block
                ready.clear()
                await ready.wait()
        finally:
            self._waiting.remove(ready)
            if not self._waiting:
                loop.remove_reader(self._descriptor)

    @contextlib.contextmanager
    def _without(self, mode: int) -> Iterator[None]:
        before, during = termios.tcgetattr(self._descriptor), termios.tcgetattr(self._descriptor)
        during[_LOCAL_MODES] &= ~mode
        if mode == termios.ICANON:
            during[_CONTROL_CHARACTERS][termios.VMIN], during[_CONTROL_CHARACTERS][termios.VTIME] = 1, 0
        termios.tcsetattr(self._descriptor, termios.TCSANOW, during)
        try:
            yield
        finally:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(self._descriptor, termios.TCSANOW, before)


def _text(line: bytes) -> str:
    return decode_aloud(line, "Standard input").text.rstrip("\r\n")
