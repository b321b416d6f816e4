import asyncio
import contextlib
import io
import itertools
import threading
from types import SimpleNamespace

import pyte
import pytest

from tests.lab.evals.test_drafting import fresh_tasks, write_with
from tests.support.waiting import until
from thinkchain_tui.cli import main
from thinkchain_tui.cli.headless import warn
from thinkchain_tui.cli.progress import evaluation_bar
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


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    return Terminal()


async def test_a_warning_goes_above_the_bar_which_is_wiped_at_the_end(terminal):
    with contextlib.redirect_stderr(terminal), evaluation_bar(WORK):
        await until(lambda: "1 of 2 · 1 failed · $0.250" in terminal.text() and "[bold]waiting" in terminal.text())
        warn("[red]Careful.")
    assert terminal.text() == "[red]Careful."


async def test_a_pipe_gets_no_bar(capsys):
    with evaluation_bar(WORK):
        await asyncio.sleep(0)
    assert capsys.readouterr() == ("", "")


def test_a_draft_counts_its_tasks_as_they_are_written(api, project, shop, terminal, monkeypatch, capsys):
    write_with(api, fresh_tasks())
    answer, is_counted, numbers = api.otherwise, threading.Event(), itertools.count()
    api.otherwise = lambda request: [is_counted, *answer(request)] if next(numbers) else answer(request)
    monkeypatch.setattr(terminal, "flush", lambda: "1 of 3 tasks · $0." in terminal.text() and is_counted.set())
    monkeypatch.setattr("thinkchain_tui.cli.headless.keep_log", lambda paths: None)

    with contextlib.chdir(project.dir), contextlib.redirect_stderr(terminal), pytest.raises(SystemExit, match="0"):
        main(["draft", "evals/a.toml", "--tasks=3", "--trust", "--yes"])

    assert is_counted.is_set() and terminal.text() == ""
    assert "Wrote 3 tasks" in capsys.readouterr().out
