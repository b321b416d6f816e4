"""What the retry and trials screens share: what changed, two sides, a verdict, and keys for the next experiment."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from textual import events
from textual.app import ComposeResult

from thinkchain_tui.commands.handlers.lab import SCRIPTED
from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Step
from thinkchain_tui.lab.differences import Difference, difference_blocks
from thinkchain_tui.ui.drawing.rows import Row, Span, wrap
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.dialog import CLOSE, Dialog
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.lines import Lines
from thinkchain_tui.workbench.workbench import Workbench

FRAME = 1 / 20


class Experiment(Dialog[str]):
    """It closes with the name of what the user wants next. Esc first stops the work, and then closes."""

    SIZE = "whole"
    CSS_PATH = "lab.tcss"
    BINDINGS = [
        bind("lab.next", "app.focus_next"),
        bind("lab.previous", "app.focus_previous"),
    ]
    ONWARD: Mapping[str, str] = {}
    """The actions on offer once the work is done, and a word for each."""

    def __init__(
        self, kind: str, bench: Workbench, step: Step, task: asyncio.Task[Ending], edit: Callable[[], object]
    ) -> None:
        prompt = bench.conversation.transcript.turns[step.turn - 1].prompt.text
        super().__init__(f"{kind} of step {step.number} · {one_line(prompt, 100)}")
        self.bench, self.work, self._edit = bench, task, edit
        self._changes, self._verdict = BlocksView(id="changes"), Lines(id="verdict")
        self._said: Sequence[Span] = ()

    def sides(self) -> ComposeResult:
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def verdict(self) -> Sequence[Span]:
        raise NotImplementedError

    def own_hints(self) -> list[str]:
        return []

    def body(self) -> ComposeResult:
        yield self._changes
        yield from self.sides()
        yield self._verdict

    def show_changes(self, found: list[Difference] | None) -> None:
        self._changes.display = found is not None
        self._changes.show(difference_blocks(found or []))

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    def on_key(self, event: events.Key) -> None:
        action = self.keys.action_for(event)
        if action == "edit":
            self._edit()
        elif action in self.ONWARD and self.work.done():
            self.close(action)

    def action_close(self) -> None:
        if self.work.done():
            super().action_close()
        else:
            self.bench.conversation.cancel()

    def redraw(self) -> None:
        self.draw()
        if (said := self.verdict()) != self._said:
            self._said = said
            self._verdict.show(self._verdict_rows)
            self._verdict.refresh(layout=True)
        onward = [f"{{{name}}} {does}" for name, does in {"edit": "edit", **self.ONWARD}.items()]
        hints = " · ".join([*self.own_hints(), *onward, CLOSE] if self.work.done() else ["{dialog.close} stop"])
        if hints != self._hints:
            self.set_hints(hints)

    async def _follow(self) -> None:
        while not self.work.done():
            self.redraw()
            await asyncio.wait([self.work], timeout=FRAME)
        self.redraw()

    def _verdict_rows(self, width: int) -> list[Row]:
        label = wrap([(SCRIPTED, "warning")], width) if self.bench.launch.demo else []
        return [*wrap(self._said, width), *label]
