"""A progress bar on one line of a terminal, which is wiped at the end. A pipe gets none."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from thinkchain_tui import lazy
from thinkchain_tui.cli.headless import output, warn
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text.figures import dollars, duration
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.run.engine import Evaluation

WIDTH = 20


class Progress(NamedTuple):
    """How far some work has come. The bar shows the time so far between the summary and the note."""

    done: int
    total: int
    summary: str
    note: str = ""


def progress_of(evaluation: Evaluation, spent: Usage, note: str) -> Progress:
    statuses, total = [job.result.status for job in evaluation.jobs if job.result], len(evaluation.jobs)
    troubles = [f"{statuses.count(status)} {status}" for status in ("failed", "error") if status in statuses]
    summary = " · ".join([f"{len(statuses)} of {total}", *troubles, dollars(spent.cost)])
    return Progress(len(statuses), total, summary, note)


def evaluation_bar(evaluation: Evaluation) -> contextlib.AbstractContextManager[None]:
    return progress_bar(lambda: progress_of(evaluation, evaluation.spent, evaluation.note))


@contextlib.contextmanager
def progress_bar(read: Callable[[], Progress]) -> Iterator[None]:
    """While it is entered, whatever goes to stderr is printed above it."""
    with contextlib.ExitStack() as stack:
        if sys.stderr.isatty():
            progress = lazy.rich.progress
            bar = progress.Progress(
                progress.BarColumn(WIDTH),
                progress.TextColumn("{task.description}", markup=False),
                console=lazy.rich.console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            stack.callback(asyncio.create_task(_follow(read, stack.enter_context(bar))).cancel)
        yield


async def _follow(read: Callable[[], Progress], bar: "lazy.rich.progress.Progress") -> None:
    row, began = bar.add_task(""), time.monotonic()
    while True:
        done, total, summary, note = read()
        words = " · ".join(filter(None, [summary, duration(time.monotonic() - began), note]))
        bar.update(row, completed=done, total=total, description=one_line(words, bar.console.width - WIDTH - 1))
        await asyncio.sleep(0.2)


def output_above_bar(text: str) -> None:
    """As `output`. A terminal that has both streams gets it by stderr, which the bar makes room for."""
    (warn if sys.stdout.isatty() and sys.stderr.isatty() else output)(text)
