"""A progress bar on one line of a terminal, which is wiped at the end. A pipe gets none."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Sequence
from typing import Protocol, Self

from thinkchain_tui import lazy
from thinkchain_tui.cli.headless import output, warn
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text.figures import dollars, duration
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.run.engine import Job

WIDTH = 20


class Work(Protocol):
    """An evaluation, or work that makes one after another."""

    @property
    def jobs(self) -> Sequence[Job]: ...

    @property
    def spent(self) -> Usage: ...

    @property
    def note(self) -> str: ...


class ProgressBar(contextlib.ExitStack):
    """While it is entered, whatever goes to stderr is printed above it."""

    def __init__(self, work: Work) -> None:
        super().__init__()
        self._work = work

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            progress = lazy.rich.progress
            bar = progress.Progress(
                progress.BarColumn(WIDTH),
                progress.TextColumn("{task.description}", markup=False),
                console=lazy.rich.console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            self.callback(asyncio.create_task(self._follow(self.enter_context(bar))).cancel)
        return self

    async def _follow(self, bar: "lazy.rich.progress.Progress") -> None:
        row, began = bar.add_task(""), time.monotonic()
        while True:
            jobs = self._work.jobs
            statuses = [job.result.status for job in jobs if job.result]
            facts = [f"{len(statuses)} of {len(jobs)}"]
            facts += [f"{statuses.count(status)} {status}" for status in ("failed", "error") if status in statuses]
            facts += filter(None, [dollars(self._work.spent.cost), duration(time.monotonic() - began), self._work.note])
            words = one_line(" · ".join(facts), bar.console.width - WIDTH - 1)
            bar.update(row, completed=len(statuses), total=len(jobs), description=words)
            await asyncio.sleep(0.2)


def output_above_bar(text: str) -> None:
    """As `output`. A terminal that has both streams gets it by stderr, which the bar makes room for."""
    (warn if sys.stdout.isatty() and sys.stderr.isatty() else output)(text)
