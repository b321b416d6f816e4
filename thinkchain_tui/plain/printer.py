"""Standard output, as text that no terminal can mistake for commands."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator

from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.plain.stdout import OutputFailed, write_stdout


class Printer:
    """Writes lines around the prompt, and holds news back while a question or an editor has the terminal."""

    def __init__(self, on_closed: Callable[[], object]) -> None:
        self._on_closed = on_closed
        self.failure: OutputFailed | None = None
        self._is_mid_line = False
        self._prompt = ""
        self._holds = 0
        self._held: list[Callable[[], None]] = []

    def write(self, text: str) -> None:
        if not text:
            return
        self._is_mid_line = not text.endswith("\n")
        try:
            write_stdout(printable(text).encode(sys.stdout.encoding, "replace"))
        except BrokenPipeError:  # the reader has gone
            self._on_closed()
        except OutputFailed as error:
            self.failure = error
            self._on_closed()

    def begin(self, text: str) -> None:
        """Write at the start of a line."""
        self.write(f"\n{text}" if self._is_mid_line else text)

    def say(self, text: str) -> None:
        """Write whole lines, and after them the prompt again if it was up."""
        self.begin(f"{text}\n{self._prompt}")

    def show(self, blocks: Iterable[Json]) -> None:
        if text := plain_text(blocks):
            self.say(text)

    @contextlib.contextmanager
    def prompting(self, prompt: str) -> Iterator[None]:
        self.begin(prompt)
        self._prompt = prompt
        try:
            yield
        finally:
            self._prompt = ""

    def saw_enter(self) -> None:
        self._is_mid_line = False

    def when_free(self, output: Callable[[], None]) -> None:
        """Do that now, or once the question or the editor that has the terminal is done with it."""
        if self._holds:
            self._held.append(output)
        else:
            output()

    @contextlib.contextmanager
    def reserved(self) -> Iterator[None]:
        prompt, self._prompt = self._prompt, ""
        self._holds += 1
        try:
            yield
        finally:
            self._holds -= 1
            while self._held and not self._holds:
                self._held.pop(0)()
            if prompt:
                self._prompt = prompt
                self.begin(prompt)
