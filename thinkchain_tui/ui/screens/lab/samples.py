"""A trial's samples: a line each, which opens to its thinking and its calls."""

import json
from collections.abc import Callable, Sequence

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.run.engine import Job
from thinkchain_tui.lab.trials.samples import problem_of
from thinkchain_tui.ui.drawing.blocks import Block, Inset, gap, text_blocks
from thinkchain_tui.ui.drawing.rows import Row, clip
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.panes.growing import Prose
from thinkchain_tui.ui.widgets.view.section import Section
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView

_OPEN = Inset((("│ ", "faint"),))
_THOUGHT = _OPEN._replace(style="thought")


class SampleSection(Section):
    selectable = collapsible = True
    spaced = False
    lines = 1

    def __init__(
        self, number: int, sample: Job | RunResult, style_of: Callable[[str], str], is_live: Callable[[], bool]
    ) -> None:
        self._number, self._sample, self._style_of, self._is_live = number, sample, style_of, is_live
        self._head = Block(self._draw, stamp=lambda: (self.expanded, bool(self._run) or (is_live() and status.tick())))
        self._thinking = Prose(_THOUGHT)
        self._ending: list[Block] = []

    @property
    def _run(self) -> RunResult | None:
        """None until the sample has ended."""
        return self._sample.result if isinstance(self._sample, Job) else self._sample

    def blocks(self) -> Sequence[Block]:
        if not self.expanded:
            return [self._head]
        if run := self._run:
            self._thinking.become(run.thinking, is_whole=True)
            self._ending = self._ending or self._outcome(run)
        elif isinstance(self._sample, Job) and self._sample.run:
            self._thinking.become(self._sample.run.saved.thinking, is_whole=False)
        return [self._head, *self._thinking.blocks(), *self._ending]

    def _draw(self, width: int) -> list[Row]:
        if run := self._run:
            choice = (one_line(run.choice or "failed"), self._style_of(run.choice))
            gist = "" if self.expanded else problem_of(run) or _arguments(run) or run.answer
        else:
            choice, gist = status.spinner("thinking") if self._is_live() else ("stopped", "muted"), ""
        start = (f"{status.disclosure(self.expanded)} {self._number:>2} ", "muted")
        return [Row(clip([start, choice, (f"  {one_line(gist)}", "muted")], width))]

    def _outcome(self, run: RunResult) -> list[Block]:
        calls = (
            f"→ {call.name} {json.dumps(call.input, ensure_ascii=False)}"
            for call in sorted(run.calls, key=lambda call: call.name)
        )
        unthought = "No thinking came with this sample." if run.choice and self._thinking.is_blank else ""
        parts = {"muted italic": unthought, "": run.answer.strip(), "tool": "\n".join(calls), "error": problem_of(run)}
        return [*(block for style, text in parts.items() if text for block in text_blocks(text, style, _OPEN)), gap()]


class SampleList(VirtualView):
    FOLLOWS = False
    PLACEHOLDER = "Each sample will appear here, with its thinking."

    def __init__(self, style_of: Callable[[str], str], id: str) -> None:
        super().__init__(id=id, classes="side")
        self._style_of = style_of

    def follow(self, samples: Sequence[Job | RunResult], is_live: Callable[[], bool] = lambda: False) -> None:
        """`samples` only grows. The first one starts open, to show what the others hold."""
        known = len(self.viewport.sections)
        added = [SampleSection(n, each, self._style_of, is_live) for n, each in enumerate(samples[known:], known + 1)]
        if added and not known:
            added[0].expanded, self.cursor = True, added[0]
        self.viewport.replace(known, added)
        self.redraw()


def _arguments(run: RunResult) -> str:
    return " ".join(json.dumps(call.input, ensure_ascii=False) for call in run.calls)
