"""A trial's samples: a line each, which opens to its thinking and its calls."""

import json
from collections.abc import Callable, Sequence

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.trials.tally import Sample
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
        self, number: int, sample: Sample, style_of: Callable[[str], str], is_live: Callable[[], bool]
    ) -> None:
        self._number, self._sample, self._style_of, self._is_live = number, sample, style_of, is_live
        self._head = Block(self._draw, stamp=lambda: (self.expanded, sample.is_done or (is_live() and status.tick())))
        self._thinking = Prose(_THOUGHT)
        self._ending: list[Block] = []

    def blocks(self) -> Sequence[Block]:
        sample = self._sample
        if not self.expanded:
            return [self._head]
        self._thinking.become(sample.thinking, is_whole=sample.is_done)
        if sample.is_done and not self._ending:
            self._ending = self._outcome()
        return [self._head, *self._thinking.blocks(), *self._ending]

    def _draw(self, width: int) -> list[Row]:
        sample = self._sample
        if sample.is_done:
            choice = (one_line(sample.choice or "failed"), self._style_of(sample.choice))
            gist = "" if self.expanded else sample.problem or _arguments(sample) or sample.text
        else:
            choice, gist = status.spinner("thinking") if self._is_live() else ("stopped", "muted"), ""
        start = (f"{status.disclosure(self.expanded)} {self._number:>2} ", "muted")
        return [Row(clip([start, choice, (f"  {one_line(gist)}", "muted")], width))]

    def _outcome(self) -> list[Block]:
        sample = self._sample
        calls = (
            f"→ {call.get('name')} {json.dumps(call.get('input'), ensure_ascii=False)}"
            for call in sorted(sample.calls, key=lambda call: str(call.get("name")))
        )
        unthought = "No thinking came with this sample." if sample.choice and self._thinking.is_blank else ""
        parts = {"muted italic": unthought, "": sample.text.strip(), "tool": "\n".join(calls), "error": sample.problem}
        return [*(block for style, text in parts.items() if text for block in text_blocks(text, style, _OPEN)), gap()]


class SampleList(VirtualView):
    FOLLOWS = False
    PLACEHOLDER = "Each sample will appear here, with its thinking."

    def __init__(self, style_of: Callable[[str], str], id: str) -> None:
        super().__init__(id=id, classes="side")
        self._style_of = style_of

    def follow(self, samples: Sequence[Sample], is_live: Callable[[], bool] = lambda: False) -> None:
        """`samples` only grows. The first one starts open, to show what the others hold."""
        known = len(self.viewport.sections)
        added = [SampleSection(n, each, self._style_of, is_live) for n, each in enumerate(samples[known:], known + 1)]
        if added and not known:
            added[0].expanded, self.cursor = True, added[0]
        self.viewport.replace(known, added)
        self.redraw()


def _arguments(sample: Sample) -> str:
    return " ".join(json.dumps(call.get("input"), ensure_ascii=False) for call in sample.calls)
