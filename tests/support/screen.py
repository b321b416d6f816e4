"""The full-screen app under a Pilot, driven and read as a user would."""

import contextlib
import logging

from textual import events

from tests.support.waiting import until
from thinkchain_tui.ui.app import WorkbenchApp
from thinkchain_tui.ui.screens.dialog import Dialog
from thinkchain_tui.ui.screens.main import MainScreen


class Screen:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.bench, self.main = app, pilot, app.bench, app.main

    @property
    def text(self):
        """What the topmost screen shows."""
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())

    async def see(self, *texts):
        await until(lambda: all(text in self.text for text in texts), lambda: f"{texts} not in:\n{self.text}")

    async def miss(self, text):
        await until(lambda: text not in self.text, lambda: f"{text!r} is still in:\n{self.text}")

    async def dialog(self, *texts):
        """Wait until a dialog shows these, and takes keys."""
        await self.see(*texts)
        await until(lambda: isinstance(self.app.screen, Dialog) and self.app.screen.is_listening, lambda: self.text)
        await self.pilot.pause()

    async def back(self):
        await until(lambda: self.app.screen is self.main, lambda: self.text)
        await self.pilot.pause()

    async def press(self, *keys):
        """As someone who means each key: a letter has acted before the next is pressed."""
        for key in keys:
            await self.pilot.press(key)
            if gate := getattr(self.app.screen, "_letters", None):
                gate.release()
                await self.pilot.pause()

    async def click_on(self, text):
        await self.see(text)
        y, line = next((y, line) for y, line in enumerate(self.text.splitlines()) if text in line)
        await self.pilot.click(offset=(line.index(text), y))

    def burst(self, text):
        """Keys with no pause between them, as a fast typist or tmux sends them."""
        for character in text:
            name = {"\r": "enter", "\b": "backspace"}.get(character)
            self.app.post_message(events.Key(name or character, None if name else character))

    async def type(self, text):
        self.burst(text)
        await self.pilot.pause()

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def send(self, line):
        await self.type(line + "\r")

    async def turn(self, prompt):
        before = len(self.bench.conversation.transcript.turns)
        await self.send(prompt)
        await until(lambda: len(self.bench.conversation.transcript.turns) > before, lambda: self.text)
        await self.idle()

    async def idle(self):
        await until(lambda: not self.bench.conversation.activity, lambda: self.text)
        await self.pilot.pause()

    async def focus(self, pane):
        for _ in range(8):
            if self.main.grid.focused_pane == pane:
                return
            await self.press("tab")
        raise AssertionError(f"Tab never reached {pane}")


@contextlib.contextmanager
def faults_raised():
    """The screen logs a fault in an action and goes on. Under test, that must not pass for a message."""
    faults, handler, log = [], logging.Handler(logging.ERROR), logging.getLogger(MainScreen.__module__)
    handler.emit = lambda record: faults.append(record.exc_info[1])
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        if faults:
            raise faults[0]


@contextlib.asynccontextmanager
async def on_screen(bench, size=(160, 48), *, loaded=True):
    """With `loaded`, the tools have loaded and are drawn."""
    app = WorkbenchApp(bench)
    app.suspend = contextlib.nullcontext  # there is no terminal to lend to an editor
    with faults_raised():
        async with app.run_test(size=size, notifications=True) as pilot:
            screen = Screen(app, pilot)
            await until(lambda: bench.shared.toolbox.folders.files)
            if loaded:
                await bench.tools.current()
                await until(lambda: not app.main._has_changed)
                await pilot.pause()
            yield screen
