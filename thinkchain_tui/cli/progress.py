"""A progress bar on one line of a terminal, which is wiped at the end. A pipe gets none."""

import asyncio
import shutil
import sys
import time
from collections.abc import Callable
from typing import Self

import click

from thinkchain_tui.core.text.figures import dollars, duration
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.run.engine import Evaluation

WIDTH = 20


class ProgressBar:
    def __init__(self, evaluation: Evaluation | None = None) -> None:
        self.evaluation = evaluation
        self._is_drawn = False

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
            if evaluation := self.evaluation:
                statuses = [job.result.status for job in evaluation.jobs if job.result]
                filled = WIDTH * len(statuses) // max(len(evaluation.jobs), 1)
                facts = [f"{len(statuses)} of {len(evaluation.jobs)}", dollars(evaluation.budget.spent.cost)]
                facts += [f"{statuses.count(status)} {status}" for status in ("failed", "error") if status in statuses]
                facts += filter(None, [duration(time.monotonic() - began), evaluation.note])
                line = one_line(f"{'━' * filled}{'─' * (WIDTH - filled)} {' · '.join(facts)}", _columns())
                click.echo(f"\r{line:{_columns()}}", nl=False, err=True)
                self._is_drawn = True
            await asyncio.sleep(0.2)


def _columns() -> int:
    return shutil.get_terminal_size().columns - 1
