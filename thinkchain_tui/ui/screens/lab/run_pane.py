"""One run of a report: why it failed, and its conversation, live or as it was saved."""

import asyncio

from textual.content import Content

from thinkchain_tui.core.display.blocks import hint, styled
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.revisiting import conversation_of
from thinkchain_tui.lab.report.results import RunResult, TaskOutline
from thinkchain_tui.lab.report.text import GLYPHS, change_blocks
from thinkchain_tui.ui.panes.status import expense
from thinkchain_tui.ui.screens.lab.retry import AttemptPane
from thinkchain_tui.ui.screens.lab.run_grid import STYLES
from thinkchain_tui.workbench.workbench import Workbench

ROWS_FOR_THE_REST = 30
"""Diffs get what is left of the screen's height after so many rows."""


class RunPane(AttemptPane):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(id="run", classes="side")
        self._bench = bench
        self._shown: object = None

    def follow(self, name: str, task: TaskOutline, run: RunResult | Transcript | None) -> None:
        """`run` is the result of one that has ended, the transcript of one under way, or None."""
        if (shown := (name, id(run))) == self._shown:
            return self.sync()
        self._shown, self.border_title = shown, Content(one_line(name))
        self.border_subtitle = Content(expense(run.seconds, run.usage)) if isinstance(run, RunResult) else None
        self.workers.cancel_group(self, "reading")
        if isinstance(run, RunResult):
            self.run_worker(self._read(run, task), group="reading")
        elif run:
            self._put([hint("Under way.")], run)
        else:
            self._put([hint("This run has not been made yet."), hint(f"❯ {task.prompt}")], Transcript())
        return None

    async def _read(self, run: RunResult, task: TaskOutline) -> None:
        banner = _banner(run, task, diff_rows=self.app.size.height - ROWS_FOR_THE_REST)
        try:
            conversation = await asyncio.to_thread(conversation_of, self._bench.shared, run)
        except UserError as error:
            self._put([*banner, styled(str(error), "warning")], Transcript())
        else:
            self._put(banner, conversation.transcript)

    def _put(self, above: list[Json], transcript: Transcript) -> None:
        self.set_banner(above)
        self.show(transcript)


def _banner(run: RunResult, task: TaskOutline, diff_rows: int) -> list[Json]:
    """Long diffs are only named, so that the conversation stays in view."""
    expected = [hint(f"Expected: {task.expects}")] if task.expects and run.status == "failed" else []
    changes = change_blocks(run)
    if changes and sum(diff.count("\n") + 1 for diff in run.changes.values()) > diff_rows:
        changes = [hint(one_line(f"Files changed: {', '.join(run.changes)}"))]
    return [_outcome(run), *expected, *changes]


def _outcome(run: RunResult) -> Json:
    glyph = GLYPHS[run.status]
    lines = [f"{glyph} {'Not graded: ' if run.status == 'error' else ''}{each}" for each in run.failures]
    return styled("\n".join(lines or [f"{glyph} Passed"]), STYLES[run.status])
