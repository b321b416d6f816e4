"""Rows that go straight to the terminal leave it showing what Textual's compositor would have drawn."""

import contextlib
import threading

import pyte
import pytest
from textual.drivers.headless_driver import HeadlessDriver

from tests.support.api import Reply, say
from tests.support.screen import Screen
from tests.support.waiting import until
from thinkchain_tui.ui.app import WorkbenchApp
from thinkchain_tui.ui.screens.questions import TextDialog

SIZE = (80, 24)


class Emulator(HeadlessDriver):
    is_headless = False

    def start_application_mode(self):
        self.cells, self.frames = pyte.Screen(*SIZE), []
        self.cells.set_mode(pyte.modes.LNM)
        self._stream = pyte.Stream(self.cells)
        super().start_application_mode()

    def write(self, data):
        self._stream.feed(data)
        self.frames.append("\n".join(self.cells.display))


class Emulated(Screen):
    @property
    def terminal(self):
        return self.app._driver

    @property
    def shown(self):
        return "\n".join(line.rstrip() for line in self.terminal.cells.display)

    async def shows(self, *texts):
        await until(lambda: all(text in self.shown for text in texts) and self.shown == self.text, lambda: self.shown)


@contextlib.asynccontextmanager
async def emulated(bench):
    app = WorkbenchApp(bench, Emulator)
    async with app.run_test(size=SIZE, headless=False, notifications=True) as pilot:
        await until(lambda: bench.shared.toolbox.folders.files)
        yield Emulated(app, pilot)


def lines(name):
    return say("".join(f"- {name} {number} {'word ' * 12}\n" for number in range(25)))


@pytest.fixture
def gates():
    events = [threading.Event() for _ in range(3)]
    yield events
    for each in events:
        each.set()


async def test_an_answer_and_typing_show_whole_and_never_paint_over_a_toast_or_a_dialog(api, project, gates):
    api.script([lines("one"), gates[0], lines("two"), gates[1], lines("three"), gates[2], lines("four")])
    async with emulated(project.workbench()) as screen:
        await screen.send("go")
        await screen.type("typed " * 20)
        await screen.shows("one 24", "typed typed")

        screen.app.notify("\n\nA toast in the way", timeout=600)
        await screen.shows("A toast in the way")
        screen.terminal.frames.clear()
        gates[0].set()
        await screen.shows("two 24")
        assert all("A toast in the way" in frame for frame in screen.terminal.frames)

        screen.app.clear_notifications()
        await screen.press("f1")
        await screen.dialog("Help")
        gates[1].set()
        await until(lambda: "three 24" in screen.bench.conversation.transcript.live_step.words)
        await screen.shows("Help")

        await screen.press("escape")
        gates[2].set()
        await screen.idle()
        await screen.shows("four 24", "typed typed")


async def test_an_answer_goes_on_showing_behind_two_dialogs(api, project, gates):
    api.script([say("Begun.\n\n"), gates[0], say("Ended.")])
    async with emulated(project.workbench()) as screen:
        await screen.send("go")
        await screen.shows("Begun.")
        for title in ("Lower", "Upper"):
            await screen.app.push_screen(TextDialog(title, ""))
            await screen.dialog(title)
        gates[0].set()
        await screen.shows("Upper", "End")


async def test_an_answer_too_fast_to_read_shows_its_latest_words_when_it_pauses(api, project, gates):
    api.script(Reply([say("word " * 4000 + "Latest."), gates[0]], chunk=5))
    async with emulated(project.workbench()) as screen:
        await screen.send("go")
        await screen.shows("Latest.")


async def test_a_line_that_is_longer_than_its_field_scrolls_to_what_is_typed(project):
    async with emulated(project.workbench()) as screen:
        await screen.press("f1")
        await screen.dialog("Help")
        await screen.type("begin " + "." * 100 + " end")
        await screen.shows(". end")
        await screen.press("home")
        await screen.shows("begin .")


async def test_no_colour_is_painted_where_the_user_wants_none(api, project, gates, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr("textual.constants.COLOR_SYSTEM", "truecolor")
    api.script([say("Plain."), gates[0], say("```python\nimport os\n```")])
    async with emulated(project.workbench()) as screen:
        await screen.send("go")
        await screen.shows("Plain.")
        gates[0].set()
        await screen.shows("import os")

        colours = {cell.fg for row in screen.terminal.cells.buffer.values() for cell in row.values()}
        assert all(colour == "default" or colour[:2] == colour[2:4] == colour[4:] for colour in colours), colours
