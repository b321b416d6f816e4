"""What the lab's screens share: work to follow, a verdict below it, and keys for what comes next."""

import asyncio
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from textual import events
from textual.app import ComposeResult

from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Step
from thinkchain_tui.lab.differences import Difference, difference_blocks
from thinkchain_tui.ui.drawing.rows import Row, Span, wrap
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.screens.dialog import CLOSE, Dialog
from thinkchain_tui.ui.screens.frame import BETWEEN, KEYS
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.lines import Lines
from thinkchain_tui.ui.widgets.view.canvas import MARGINS
from thinkchain_tui.workbench.workbench import Workbench

STYLES = Path(__file__).with_name("lab.tcss")
BAR = 20
STOP = "{dialog.close} stop"
Edit = Callable[[Collection[str]], object]
"""Offers tools to edit, with those that are named first."""


class Experiment(Dialog[str]):
    """A lab screen closes with the name of what the user wants next. Esc first stops the work."""

    SIZE = "whole"
    FRAME = 1 / 20
    BINDINGS = [
        bind("lab.next", "app.focus_next"),
        bind("lab.previous", "app.focus_previous"),
    ]

    def __init__(self, title: str, bench: Workbench, task: asyncio.Task[Ending] | None, edit: Edit) -> None:
        super().__init__(title)
        self.use_styles(STYLES)
        self.bench, self._work, self._edit = bench, task, edit
        self._changes, self._verdict = BlocksView(id="changes"), Lines(id="verdict")
        self._changes.display = False
        self._said: Sequence[Sequence[Span]] = ()

    @property
    def is_done(self) -> bool:
        return not self._work or self._work.done()

    @property
    def problem(self) -> str:
        """Why the work stopped short, unless the user stopped it."""
        return one_line(str(self.bench.conversation.failure or ""), 400)

    def sides(self) -> ComposeResult:
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def verdict(self) -> Sequence[Sequence[Span]]:
        """The lines below the sides."""
        raise NotImplementedError

    def tools_in_play(self) -> Collection[str]:
        raise NotImplementedError

    def offers(self) -> Mapping[str, str]:
        """A caption for each key that works now, by its name. The last are the first to give way in the footer."""
        raise NotImplementedError

    def body(self) -> ComposeResult:
        yield self._changes
        yield from self.sides()
        yield self._verdict

    def show_changes(self, found: list[Difference] | None) -> None:
        self._changes.display = found is not None
        self._changes.show(difference_blocks(found or []))

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    def on_resize(self) -> None:
        self.redraw()

    def on_screen_resume(self) -> None:
        self.redraw()

    def on_key(self, event: events.Key) -> None:
        action = self.keys.action_for(event)
        if action == "edit":
            self._edit(self.tools_in_play())
        elif action:
            self.action_choose(action)

    def action_choose(self, name: str) -> None:
        if name in self.offers():
            self.close(name)

    def action_close(self) -> None:
        if self.is_done:
            super().action_close()
        else:
            self.bench.conversation.cancel()

    def redraw(self) -> None:
        if not self.is_active:  # behind a dialog, each frame would have to be dimmed too
            return
        self.draw()
        if (said := self.verdict()) != self._said:
            self._said, size = said, self._verdict.size
            self._verdict.show(self._verdict_rows)
            if len(self._verdict_rows(size.width - MARGINS)) != size.height:
                self._verdict.refresh(layout=True)
        offers = (f"{{{name}}} {does}" for name, does in self.offers().items())
        self.set_hints(BETWEEN.join([*offers, KEYS, CLOSE if self.is_done else STOP]))

    async def _follow(self) -> None:
        while self._work and not self._work.done():
            self.redraw()
            await asyncio.wait([self._work], timeout=self.FRAME)
        self.redraw()

    def _verdict_rows(self, width: int) -> list[Row]:
        caveat = self.bench.launch.notes.caveat
        label = [[(caveat, "warning")]] if caveat else []
        return [row for line in (*self._said, *label) for row in wrap(line, width)]


def progress(done: int, planned: int, note: str) -> list[Span]:
    filled = BAR * done // max(planned, 1)
    bar = [("━" * filled, "primary"), ("─" * (BAR - filled), "faint")]
    return [status.spinner(), (" ", ""), *bar, (f" {done} of {planned}", ""), (f"  {one_line(note)}", "muted")]


def step_title(kind: str, bench: Workbench, step: Step) -> str:
    prompt = bench.conversation.transcript.turns[step.turn - 1].prompt.text
    return f"{kind} of step {step.number} · {one_line(prompt, 100)}"
