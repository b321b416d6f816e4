"""A progress bar on one line of a terminal, which is wiped at the end. A pipe gets none."""

import asyncio
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from typing import Protocol, Self

import click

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


class ProgressBar:
    def __init__(self, work: Work) -> None:
        self._work, self._is_drawn = work, False

    def __enter__(self) -> Self:
        self._drawing = asyncio.create_task(self._draw())
        return self

    def __exit__(self, *error: object) -> None:
        self._drawing.cancel()
        self.wipe()

    def above(self, show: Callable[[str], None]) -> Callable[[str], None]:
        """The same way of printing, which first makes room."""

        def show_above(text: str) -> None:
            self.wipe()
            show(text)

        return show_above

    def wipe(self) -> None:
        if self._is_drawn:
            click.echo(f"\r{'':{_columns()}}\r", nl=False, err=True)
            self._is_drawn = False

    async def _draw(self) -> None:
        began = time.monotonic()
        while sys.stderr.isatty():
            jobs = self._work.jobs
            statuses = [job.result.status for job in jobs if job.result]
            filled = WIDTH * len(statuses) // max(len(jobs), 1)
            facts = [f"{len(statuses)} of {len(jobs)}"]
            facts += [f"{statuses.count(status)} {status}" for status in ("failed", "error") if status in statuses]
            facts += filter(None, [dollars(self._work.spent.cost), duration(time.monotonic() - began), self._work.note])
            line = one_line(f"{'━' * filled}{'─' * (WIDTH - filled)} {' · '.join(facts)}", _columns())
            click.echo(f"\r{line:{_columns()}}", nl=False, err=True)
            self._is_drawn = True
            await asyncio.sleep(0.2)


def _columns() -> int:
    return shutil.get_terminal_size().columns - 1
