"""The dialog in which a tool that has reached `breakpoint()` is debugged."""

import asyncio
import re
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Container, HorizontalGroup, Vertical

from thinkchain_tui.config.files import ConfigError, read_text
from thinkchain_tui.core.display.blocks import heading, styled
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.ui.drawing.rows import Row, clean_lines, clip
from thinkchain_tui.ui.drawing.syntax import CodeLine, highlight
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.widgets.controls import Label
from thinkchain_tui.ui.widgets.fields.line_box import LineBox
from thinkchain_tui.ui.widgets.lines import Lines
from thinkchain_tui.ui.widgets.view.section import DisplaySection
from thinkchain_tui.ui.widgets.view.viewport import END
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView

HINTS = "{line.submit} run · {prompt.earlier} earlier · {view.page_up} scroll · {dialog.close} stop the call"
COMMANDS = "n next line · s step in · c continue · p NAME print · help"
LONGEST_OUTPUT = 100_000
FRAME = re.compile(r"^> (?P<path>.+)\((?P<line>\d{1,9})\)[\w<>]+\(\).*\n-> (?P<text>.*)", re.MULTILINE)
"""How pdb says where it has stopped."""


class Source(Lines):
    """The code around the line at which pdb has stopped."""

    _code: list[CodeLine] = []
    _line = 0

    async def follow(self, frame: re.Match[str]) -> None:
        line = int(frame["line"])
        self._code = await asyncio.to_thread(_code_of, Path(frame["path"]), line, frame["text"])
        self._line, self.display = line, bool(self._code)
        self.show(self._draw)

    def on_resize(self) -> None:
        self.show(self._draw)

    def _draw(self, width: int) -> list[Row]:
        height, digits = self.size.height, len(str(len(self._code)))
        start = max(min(self._line - 1 - height // 2, len(self._code) - height), 0)
        rows = []
        for number, code in enumerate(self._code[start : start + height], start + 1):
            is_current = number == self._line
            margin = (f"{'→' if is_current else ' '} {number:>{digits}}  ", "bold" if is_current else "muted")
            rows.append(Row(clip([margin, *code.spans], width), style="selected" if is_current else ""))
        return rows


def _code_of(path: Path, line: int, text: str) -> list[CodeLine]:
    """The lines of a file, or none if it no longer holds the text that pdb quotes."""
    try:
        lines = clean_lines(read_text(path).rstrip("\n"))
    except ConfigError:
        return []
    is_same = "".join(lines[line - 1 : line]).split() == text.split()
    return highlight(lines, "python") if is_same else []


class Console(VirtualView, can_focus=False):
    """The commands so far, and what pdb wrote in answer."""

    def add(self, block: Json) -> None:
        section = DisplaySection([block])
        section.spaced = False
        self.viewport.replace(len(self.viewport.sections), [section])
        self.viewport.go_to(END)
        self.redraw()


class DebuggerDialog(Dialog[None]):
    """Shows the code and what pdb writes, and takes its commands. Those typed ahead wait their turn."""

    SIZE = "large"
    AUTO_FOCUS = "LineBox"
    BINDINGS = [
        bind("prompt.earlier", "recall(-1)"),
        bind("prompt.later", "recall(1)"),
        bind("view.page_up", "page(-1)"),
        bind("view.page_down", "page(1)"),
    ]

    def __init__(self, tool: str, folder: Path) -> None:
        """Paths within `folder` are shown without it."""
        super().__init__(f"Debugging {tool}", HINTS)
        self._folder = folder
        self._source, self._session = Source(), Console()
        self._prompt, self._box = Label("", "prompt"), LineBox(placeholder=COMMANDS)
        self._lines: asyncio.Queue[str | None] = asyncio.Queue()
        self._earlier: list[str] = []
        self._recalled = 0

    def body(self) -> ComposeResult:
        with Container(classes="halves"):
            yield self._source
            with Vertical():
                yield self._session
                yield HorizontalGroup(self._prompt, self._box)

    async def read_line(self, output: str) -> str | None:
        written, _, prompt = output[-LONGEST_OUTPUT:].rpartition("\n")
        if frame := FRAME.search(written):
            await self._source.follow(frame)
        if written:
            text = written.replace(f" {self._folder}/", " ")
            self._session.add(styled(text, "error" if text.startswith("***") else ""))
        self._prompt.say(prompt)
        if (line := await self._lines.get()) is not None:
            self._session.add(heading(prompt + line))
        return line

    def close(self, result: None) -> None:
        self._lines.put_nowait(None)
        super().close(result)

    def on_input_submitted(self, message: LineBox.Submitted) -> None:
        self._lines.put_nowait(message.value)
        if message.value.strip():
            self._earlier.append(message.value)
        self._recalled = len(self._earlier)
        self._box.clear()

    def action_recall(self, direction: int) -> None:
        if 0 <= self._recalled + direction <= len(self._earlier):
            self._recalled += direction
            self._box.value = [*self._earlier, ""][self._recalled]
            self._box.action_end()

    def action_page(self, direction: int) -> None:
        self._session.action_page(direction)
