import asyncio
import contextlib
import os
import pty
import sys
import threading

import pytest

from tests.support.waiting import until
from thinkchain_tui.plain import keyboard
from thinkchain_tui.plain.chat import Chat


class Terminal:
    """A real pseudo-terminal, with the chat at its other end and in this process."""

    def __init__(self, monkeypatch):
        self.ours, theirs = pty.openpty()
        self.files = os.fdopen(theirs), os.fdopen(os.dup(theirs), "w", encoding="utf-8")
        self.monkeypatch, self.text, self.seen, self.task = monkeypatch, "", 0, None
        self.reader = threading.Thread(target=self.read)
        self.reader.start()

    def read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.ours, 65536):
                self.text += data.decode(errors="replace").replace("\r", "")

    def open(self, bench):
        self.monkeypatch.setattr(sys, "stdin", self.files[0])
        self.monkeypatch.setattr(sys, "stdout", self.files[1])
        self.task = asyncio.create_task(Chat(bench).attend())

    def type(self, keys):
        os.write(self.ours, keys.encode())

    async def see(self, text):
        await until(lambda: text in self.text[self.seen :], lambda: self.text)
        self.seen = self.text.index(text, self.seen) + len(text)

    async def after(self, text, line):
        await self.see(text)
        self.type(f"{line}\n")

    async def leave(self):
        await self.see("You: ")
        self.type("\x04")
        return await self.task


@pytest.fixture
async def terminal(project, monkeypatch):
    monkeypatch.setattr(keyboard, "QUIET", 0.02)
    terminal = Terminal(monkeypatch)
    yield terminal
    terminal.task.cancel()
    await asyncio.wait([terminal.task])
    for file in terminal.files:
        file.close()
    terminal.reader.join()
    os.close(terminal.ours)
