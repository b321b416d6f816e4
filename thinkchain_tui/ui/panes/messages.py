"""The sections of the conversation, other than tool cards."""

import math
import time
from collections.abc import Hashable, Sequence
from functools import partial

from thinkchain_tui.core import events
from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.journal.records import Compaction, Notice
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Consultation, Step, Thought, Turn, Words
from thinkchain_tui.ui.drawing.blocks import Block, Inset, batches, lines_block, text_blocks, text_rows
from thinkchain_tui.ui.drawing.rows import Row, Span, clean_lines, clip, hang, wrap
from thinkchain_tui.ui.drawing.stream import markdown_blocks
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.panes.growing import Prose
from thinkchain_tui.ui.panes.transcript_pane import StepSection
from thinkchain_tui.ui.widgets.view.section import Section

_INDENT = Inset((("  ", ""),))
_FOLDED = Inset((("│ ", "faint"),))
_LEVELS = {"info": ("· ", "muted"), "warning": ("! ", "warning"), "error": ("✗ ", "error")}


def marked_blocks(mark: Span, text: str, style: str) -> list[Block]:
    """Text with a glyph before its first row."""

    def draw(lines: Sequence[str], first: Span, width: int) -> list[Row]:
        return hang(text_rows(lines, style, width - 2), (first,))

    return [
        lines_block(partial(draw, lines, ("  ", "") if index else mark), lines, Inset())
        for index, lines in enumerate(batches(clean_lines(text)))
    ]


class PromptSection(Section):
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self.lines = 2 + len(turn.prompt.text) // 60

    def source(self) -> str:
        return " ".join([self._turn.prompt.text, *self._attachments()])

    def _attachments(self) -> list[str]:
        return [f"+ {one_line(str(each.get('name', 'attachment')))}" for each in self._turn.prompt.attachments]

    def make_blocks(self) -> Sequence[Block]:
        blocks = marked_blocks(("❯ ", "primary bold"), self._turn.prompt.text.strip("\n"), "primary bold")
        return blocks + [block for name in self._attachments() for block in text_blocks(name, "muted", _INDENT)]


class WordsSection(StepSection):
    def __init__(self, step: Step) -> None:
        self.step, self.prose = step, Prose()

    def follow(self, part: Words) -> None:
        if part.marks:
            self.prose.become(part.marked_text, is_whole=True)
        else:
            self.prose.follow(part)
        self.lines = self.prose.lines

    def source(self) -> str:
        return self.prose.text

    def blocks(self) -> Sequence[Block]:
        return self.prose.blocks()


class SourcesSection(Section):
    """The sources that a step's answer cites."""

    def __init__(self, step: Step) -> None:
        self._text = "\n".join(step.citations.lines)

    def source(self) -> str:
        return self._text

    def make_blocks(self) -> Sequence[Block]:
        return text_blocks(self._text, "muted")


class NoticeSection(Section):
    def __init__(self, notice: Notice) -> None:
        self._notice = notice

    def source(self) -> str:
        return self._notice.text

    def make_blocks(self) -> Sequence[Block]:
        mark = _LEVELS.get(self._notice.level, _LEVELS["info"])
        return marked_blocks(mark, self._notice.text, mark[1])


class WorkingSection(Section):
    """Stands for a step that has nothing to show yet, and counts down to a retry."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self._retrying: events.Retrying | None = None
        self._retry_time = 0.0

    def make_blocks(self) -> Sequence[Block]:
        return [Block(self._draw, stamp=self._stamp)]

    def follow(self) -> None:
        if self._step.retrying is not self._retrying:
            self._retrying = self._step.retrying
            self._retry_time = time.time() + (self._retrying.seconds if self._retrying else 0)

    def _stamp(self) -> Hashable:
        return status.tick(), self._retrying, len(self._step.parts)

    def _draw(self, width: int) -> list[Row]:
        if retry := self._retrying:
            left = math.ceil(self._retry_time - time.time())
            when = f"in {left}s" if left > 0 else "now"
            text = f"retrying {when} ({retry.attempt}/{retry.attempts}): {one_line(retry.reason, 500)}"
            return hang(wrap([(text, "warning")], width - 2), (("↻ ", "warning"),))
        is_thinking = bool(self._step.parts) and isinstance(self._step.parts[-1], Thought)
        glyph = status.spinner("thinking" if is_thinking else "muted")
        return [Row(gutter=(glyph, (" thinking" if is_thinking else " waiting for the model", "muted")), ornament=True)]


class Fold(StepSection):
    """A line that expands to some Markdown."""

    collapsible = True

    def __init__(self) -> None:
        self._head = Block(lambda width: [Row(clip(self.title(), width))], stamp=lambda: tuple(self.title()))
        self._body: Sequence[Block] = ()
        self._body_text = ""

    def title(self) -> list[Span]:
        raise NotImplementedError

    def source(self) -> str:
        raise NotImplementedError

    def blocks(self) -> Sequence[Block]:
        if self.expanded and (text := self.source()) != self._body_text:
            self._body, self._body_text = markdown_blocks(text, _FOLDED), text
        return [self._head, *self._body] if self.expanded else [self._head]


class CompactionSection(Fold):
    def __init__(self, compaction: Compaction) -> None:
        super().__init__()
        self._compaction = compaction

    def title(self) -> list[Span]:
        title = f"{status.disclosure(self.expanded)} Compacted"
        return [(title, "accent"), ("  a summary now stands for all of the above", "muted")]

    def source(self) -> str:
        return self._compaction.summary


class ThinkFirstSection(Fold):
    def __init__(self, consultation: Consultation) -> None:
        super().__init__()
        self._consultation = consultation

    def title(self) -> list[Span]:
        consultation = self._consultation
        if consultation.analysis is None and status.is_working(consultation.items):
            return [status.spinner("thinking"), (" Thinking first", "thinking")]
        replies = [step.reply for step in status.steps_of(consultation) if step.reply]
        took = figures.duration(replies[-1].ended - replies[0].started) if replies else ""
        detail = "no analysis" if consultation.analysis is None else took
        return [(f"{status.disclosure(self.expanded)} Thought first", "thinking"), (f"  {detail}", "muted")]

    def source(self) -> str:
        return self._consultation.analysis or ""


class OtherConversationSection(Fold):
    """One that an evaluated agent held beside the conversation with its answer."""

    def __init__(self, consultation: Consultation) -> None:
        super().__init__()
        self._consultation = consultation

    def title(self) -> list[Span]:
        steps = figures.plural(len(status.steps_of(self._consultation)), "step")
        name = one_line(self._consultation.call_id)
        return [(f"{status.disclosure(self.expanded)} The agent's {name}", "accent"), (f"  {steps}", "muted")]

    def source(self) -> str:
        paragraphs = []
        for item in self._consultation.items:
            if isinstance(item, Turn):
                paragraphs.append(f"❯ {item.prompt.text}")
            elif isinstance(item, Step):
                paragraphs += [item.words, *(f"→ {call.name} {as_text(call.arguments)}" for call in item.calls)]
        return "\n\n".join(filter(None, paragraphs))
