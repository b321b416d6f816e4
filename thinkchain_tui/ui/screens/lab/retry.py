"""A retry, streaming beside the attempt that it may replace."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content

from thinkchain_tui.commands.handlers.lab import KEEP_OLD
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Item, Step
from thinkchain_tui.lab.retry import Attempt, Retry
from thinkchain_tui.ui.drawing.rows import Row, Span, clip, spread
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.panes.conversation import ConversationPane
from thinkchain_tui.ui.panes.messages import WorkingSection
from thinkchain_tui.ui.panes.thoughts import ArgumentThought, StepThoughts
from thinkchain_tui.ui.panes.tool_card import ToolCard
from thinkchain_tui.ui.screens.lab.experiment import Edit, Experiment, step_title
from thinkchain_tui.ui.widgets.lines import Lines
from thinkchain_tui.ui.widgets.view.section import Section


class AttemptPane(ConversationPane):
    """The conversation with its thinking in line. It stays at the top, so that two can be read across."""

    FOLLOWS = False
    PLACEHOLDER = ""

    def sections_for(self, item: Item) -> Iterator[Section]:
        if isinstance(item, Step):
            yield self.kept(item, StepThoughts).follow()
        for section in super().sections_for(item):
            if isinstance(section, ToolCard) and section.call.thought_argument and isinstance(item, Step):
                yield self.kept(item, ArgumentThought, slot=item.calls.index(section.call)).follow(section.call)
            elif not isinstance(section, WorkingSection) or (isinstance(item, Step) and item.retrying):
                yield section


class Side(Vertical):
    """One attempt: its choice and figures, over the whole of it."""

    def __init__(self, title: str, attempt: Attempt, id: str) -> None:
        super().__init__(id=id, classes="side")
        self.border_title = Content(title)
        self._attempt, self._head, self._pane = attempt, Lines(classes="head"), AttemptPane()
        self._pane.show(attempt.transcript, attempt.start)

    def compose(self) -> ComposeResult:
        yield self._head
        yield self._pane

    def draw(self, style: str, is_live: bool) -> None:
        self._head.show(lambda width: self._head_rows(style, is_live, width))
        self._pane.sync()

    def _head_rows(self, style: str, is_live: bool, width: int) -> list[Row]:
        attempt = self._attempt
        choice = (one_line(attempt.choice), f"{style} bold")
        if not attempt.choice:
            choice = ("choosing" if is_live else "no choice", "muted")
        calls = sorted(attempt.calls, key=lambda call: call.name)  # as the choice names them
        arguments = " ".join(json.dumps(call.arguments, ensure_ascii=False) for call in calls if call.input)
        facts = f"{status.expense(attempt.seconds, attempt.usage)}  {figures.plural(len(attempt.steps), 'step')}"
        return [
            spread([choice, (f"  {one_line(arguments)}", "")], (status.spinner(),) if is_live else (), width),
            Row(clip([(facts, "muted")], width)),
            Row((("─" * width, "faint"),)),
        ]


class RetryScreen(Experiment):
    AUTO_FOCUS = "#new AttemptPane"
    BINDINGS = [
        bind("retry.old", f"answer('{KEEP_OLD}')"),
        bind("retry.new", "answer('')"),
    ]

    def __init__(self, retry: Retry, edit: Edit) -> None:
        super().__init__(step_title("Retry", retry.bench, retry.old.steps[0]), retry.bench, retry.task, edit)
        self._retry = retry
        self._old, self._new = Side("Old", retry.old, "old"), Side("New", retry.new, "new")
        self.show_changes(retry.differences)

    def sides(self) -> ComposeResult:
        with Horizontal(classes="sides"):
            yield self._old
            yield self._new

    def draw(self) -> None:
        self._old.draw("text", is_live=False)
        self._new.draw("text" if self._retry.old.choice == self._retry.new.choice else "accent", not self.is_done)

    def offers(self) -> Mapping[str, str]:
        keep = {"retry.new": "keep new", "retry.old": "keep old"} if self._retry.new.choice else {}
        return keep | {"edit": "edit", "retry": "again", "trials": "trials", "pin": "pin"} if self.is_done else {}

    def tools_in_play(self) -> Collection[str]:
        steps = (*self._retry.new.steps, *self._retry.old.steps)
        return dict.fromkeys(call.name for step in steps for call in step.calls)

    def verdict(self) -> Sequence[Sequence[Span]]:
        return [self._finding()]

    def _finding(self) -> Sequence[Span]:
        old, new = self._retry.old, self._retry.new
        if self.is_done and not new.choice:
            return [("The retry gave no answer, so the old attempt stands.", "warning")]
        if not new.choice or any(call.state == "writing" for call in new.calls):
            return [("Earlier calls are not run again. Both attempts stay in /branches.", "muted")]
        if old.choice != new.choice:
            finding = f"The choice changed: {old.choice or 'none'} → {new.choice}.", "accent bold"
        elif [call.input for call in old.calls] != [call.input for call in new.calls]:
            finding = "The same choice, with other arguments.", "accent bold"
        else:
            finding = "The same choice.", "bold"
        advice = f" Luck? Press {self.keys.label('trials')} for trials."
        if later := self._retry.later_turns:
            advice += f" The old branch keeps its {figures.plural(later, 'later turn')}."
        return [(one_line(finding[0]), finding[1]), (advice, "muted")]
