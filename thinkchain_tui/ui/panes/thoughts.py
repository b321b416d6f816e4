"""The sections of the thinking pane."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Self

from thinkchain_tui.claude.models import THINKING_OFF
from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Call, Consultation, Other, Part, Step, Thought, Turn
from thinkchain_tui.ui.drawing.blocks import Block, Inset, gap, text_blocks
from thinkchain_tui.ui.drawing.rows import Row, Span, cells, clip, wrap
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.panes.growing import Arguments, Prose
from thinkchain_tui.ui.panes.transcript_pane import StepSection
from thinkchain_tui.ui.widgets.view.section import Section

REDACTED = "Redacted: it came encrypted."
EMPTY = "The model thought, but sent no text."
OFF = "Thinking is off for this request."
NOT_ASKED = 'The request asks for no thinking. To see it, send thinking={"type": "adaptive", "display": "summarized"}.'
SKIPPED = "The model chose not to think."

_NATIVE = Inset(style="thought")
_BY_TOOL = Inset((("│ ", "tool"),), "thought")
_BY_TOOL_WORDS = Inset(_BY_TOOL.gutter)
_LONGEST_THOUGHT = 1 << 24


def _heading(title: Callable[[], Sequence[Span]]) -> Block:
    return Block(lambda width: wrap(title(), width), stamp=lambda: tuple(title()))


@cache
def _explanation(text: str, inset: Inset = _NATIVE) -> list[Block]:
    return text_blocks(text, "muted italic", inset)


def _thought_blocks(thought: Thought, prose: Prose, inset: Inset) -> Sequence[Block]:
    if thought.redacted:
        return _explanation(REDACTED, inset)
    return _explanation(EMPTY, inset) if prose.is_blank and thought.ended is not None else prose.blocks()


class TurnHeading(Section):
    def __init__(self, turn: Turn) -> None:
        self._turn = turn

    def source(self) -> str:
        return f"Turn {self._turn.number} {self._turn.prompt.text[:800]}"

    def make_blocks(self) -> Sequence[Block]:
        return [Block(self._draw)]

    def _draw(self, width: int) -> list[Row]:
        title = clip([(f"Turn {self._turn.number}  ", "bold"), (one_line(self._turn.prompt.text), "muted")], width)
        return [Row(title, aside=(("─" * (width - cells(title) - 1), "faint"),))]


class StepThoughts(StepSection):
    """The heading of a step, over its native thinking or the reason why there is none."""

    step: Step

    def __init__(self, step: Step) -> None:
        self.step = step
        self._thoughts: list[Thought] = []
        self._proses: list[Prose] = []
        self._head: Block | None = None

    def follow(self) -> Self:
        self._thoughts = self.step.thoughts
        self._proses += [Prose(_NATIVE) for _ in self._thoughts[len(self._proses) :]]
        del self._proses[len(self._thoughts) :]
        for thought, prose in zip(self._thoughts, self._proses, strict=True):
            prose.follow(thought)
        self.lines = 2 + sum(prose.lines for prose in self._proses)
        self.spaced = self.step.number > 1
        return self

    def source(self) -> str:
        return " ".join([*(text for text, _ in self._title()), *(prose.text for prose in self._proses)])

    def blocks(self) -> Sequence[Block]:
        self._head = self._head or _heading(self._title)
        blocks = [self._head]
        for index, (thought, prose) in enumerate(zip(self._thoughts, self._proses, strict=True)):
            blocks += [*([gap()] if index else []), *_thought_blocks(thought, prose, _NATIVE)]
        if not self._thoughts:
            if (self.step.options.thinking or {"type": "disabled"}).get("type") in THINKING_OFF:
                is_agents_first = self.step.number == 1 and bool(self.step.reply and self.step.reply.imported)
                blocks += _explanation(NOT_ASKED if is_agents_first else OFF)
            elif self.step.parts or self.step.reply:
                blocks += _explanation(SKIPPED)
        return blocks

    def _title(self) -> list[Span]:
        step, thoughts = self.step, self._thoughts
        details = []
        if names := list(dict.fromkeys(step.follows)):
            details.append(f"after {one_line(', '.join(names[:2]))}" + (f" +{len(names) - 2}" if names[2:] else ""))
        if thoughts:
            now = status.tick() / status.TICKS_A_SECOND
            details.append(figures.duration(sum((each.ended or now) - each.started for each in thoughts)))
        if step.reply and step.reply.usage.thinking:
            details.append(f"{figures.tokens(step.reply.usage.thinking)} tokens")
        title = [(f"Step {step.number}", "thinking bold"), ("".join(f" · {each}" for each in details), "muted")]
        is_live = step.reply is None and (not step.parts or bool(thoughts and thoughts[-1].ended is None))
        return [*title, (" ", ""), status.spinner("thinking")] if is_live else title


class ArgumentThought(StepSection):
    """A thought that the model wrote as the argument of a tool."""

    call: Call

    def __init__(self, step: Step) -> None:
        self.step = step
        self._arguments, self._prose = Arguments(_LONGEST_THOUGHT), Prose(_BY_TOOL)
        self._head = _heading(lambda: [(f"◆ {one_line(self.call.name)}", "tool"), (" · tool", "muted")])
        self._read: object = None

    def follow(self, call: Call) -> Self:
        self.call = call
        if (arguments := self._arguments.of(call)) is not self._read:
            self._read = arguments
            self._prose.become(as_text(arguments.get(call.thought_argument, "")), is_whole=call.state != "writing")
            self.lines = 1 + self._prose.lines
        return self

    def source(self) -> str:
        return f"{self.call.name} {self._prose.text}"

    def blocks(self) -> Sequence[Block]:
        return [self._head, *self._prose.blocks()]


class ConsultedThought(StepSection):
    """A separate model call that thinks on behalf of a tool, or before the turn."""

    collapsible = True
    expanded = True

    def __init__(self, consultation: Consultation, step: Step | None, call: Call | None) -> None:
        self.step, self.call, self._consultation = step, call, consultation
        self.spaced = step is not None
        self._head = _heading(self._title)
        self._parts: list[Part] = []
        self._proses: dict[tuple[int, Inset], Prose] = {}

    def follow(self) -> Self:
        steps = status.steps_of(self._consultation)
        self._parts = [part for step in steps for part in step.parts if not isinstance(part, Other)]
        before, self._proses = self._proses, {}
        for index, part in enumerate(self._parts):
            inset = _BY_TOOL if isinstance(part, Thought) else _BY_TOOL_WORDS
            prose = self._proses[index, inset] = before.get((index, inset)) or Prose(inset)
            if isinstance(part, Call):
                prose.become(f"→ `{one_line(part.name).replace('`', '')}`", is_whole=True)
            else:
                prose.follow(part)
        self.lines = 2 + sum(prose.lines for prose in self._proses.values())
        return self

    def source(self) -> str:
        return " ".join([*(text for text, _ in self._title()), *(prose.text for prose in self._proses.values())])

    def blocks(self) -> Sequence[Block]:
        blocks = [self._head]
        for part, prose in zip(self._parts, self._proses.values(), strict=True) if self.expanded else ():
            if own := _thought_blocks(part, prose, _BY_TOOL) if isinstance(part, Thought) else prose.blocks():
                blocks += [*([gap(_BY_TOOL)] if blocks[1:] else []), *own]
        return blocks

    def _title(self) -> list[Span]:
        steps = status.steps_of(self._consultation)
        name = one_line(self.call.name) if self.call else "think first"
        details = [one_line(steps[0].options.model)] if steps else []
        if steps:
            ended = steps[-1].reply.ended if steps[-1].reply else time.time()
            details.append(figures.duration(ended - steps[0].started))
        title = [(f"{status.disclosure(self.expanded)} {name}", "tool"), ("".join(f" · {d}" for d in details), "muted")]
        return [*title, (" ", ""), status.spinner("tool")] if status.is_working(self._consultation.items) else title
