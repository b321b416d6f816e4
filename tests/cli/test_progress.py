import asyncio
import io
import sys
from types import SimpleNamespace

import pyte

from tests.support.waiting import until
from thinkchain_tui.cli.headless import warn
from thinkchain_tui.cli.progress import ProgressBar
from thinkchain_tui.core.journal.records import Usage

JOBS = [SimpleNamespace(result=SimpleNamespace(status="failed")), SimpleNamespace(result=None)]
WORK = SimpleNamespace(jobs=JOBS, spent=Usage(cost=0.25), note="[bold]waiting")


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def text(self):
        screen = pyte.Screen(80, 10)
        pyte.Stream(screen).feed(self.getvalue().replace("\n", "\r\n"))
        return "\n".join(map(str.rstrip, screen.display)).strip()


async def test_a_warning_goes_above_the_bar_which_is_wiped_at_the_end(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with ProgressBar(WORK):
        await until(lambda: "1 of 2 · 1 failed · $0.250" in terminal.text() and "[bold]waiting" in terminal.text())
        warn("[red]Careful.")
    assert terminal.text() == "[red]Careful."


async def test_a_pipe_gets_no_bar(capsys):
    with ProgressBar(WORK):
        await asyncio.sleep(0)
    assert capsys.readouterr() == ("", "")
