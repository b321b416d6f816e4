"""A search for better wording: each candidate as it is tried, old beside new, and the held-out verdict."""

import asyncio
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading, hint, styled
from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.improve.changes import THE_PROMPT
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.improve.outcome import GLYPHS, finding_blocks, notes_of, verdict_of
from thinkchain_tui.lab.improve.search import Candidate
from thinkchain_tui.ui.drawing.rows import Row, Span, clip, pad, width_of
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.screens.lab.experiment import Edit, Experiment, progress
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.row_list import ListRow, RowList
from thinkchain_tui.workbench.workbench import Workbench

STATUS_STYLES = {"kept": "success", "rejected": "error"}
LONGEST_NAME, TASKS_SHOWN = 32, 100


class Candidates(RowList):
    ROWS_TAKE_FOCUS = True
    PLACEHOLDER = "Each rewrite will appear here, once the tasks have run as they stand."


class ImproveScreen(Experiment):
    """Shows a search for better wording. The cursor follows it until the user moves it."""

    AUTO_FOCUS = "#candidates"
    FRAME = 1 / 10
    BINDINGS = [bind("improve.apply", "choose('improve.apply')"), bind("lab.continue", "choose('lab.continue')")]

    def __init__(
        self, bench: Workbench, improvement: Improvement, task: asyncio.Task[Ending] | None, edit: Edit
    ) -> None:
        super().__init__("Improve", bench, task, edit)
        self._improvement, self._candidates = improvement, improvement.search.candidates
        self._prompts = {each.id: each.prompt for each in improvement.tasks.training}
        self._list = Candidates(id="candidates", classes="side")
        self._old, self._new, self._moves = (BlocksView(id=name, classes="side") for name in ("old", "new", "moves"))
        titles = {self._list: "Candidates", self._old: "Old", self._new: "New", self._moves: "Evidence"}
        for view, title in titles.items():
            view.border_title = Content(title)
        self._follows = True
        self._listed: object = None
        self._shown: object = None

    def sides(self) -> ComposeResult:
        yield self._list
        with Horizontal(classes="sides"):
            yield self._old
            yield self._new
        yield self._moves

    def draw(self) -> None:
        improvement, candidates = self._improvement, self._candidates
        tasks = improvement.tasks
        facts = [" ".join(["Improve", *improvement.options.tools]), Path(improvement.plan.suite).stem]
        uses = f" ({plural(improvement.use.left, 'use')} left)" if improvement.use else ""
        facts.append(f"{plural(len(tasks.training), 'training task')}, {len(tasks.held_out)} held out{uses}")
        facts += [] if improvement.spent.cost == 0 else [dollars(improvement.spent.cost)]
        self.frame.show_title(" · ".join(facts))
        if (listed := [each.status for each in candidates]) != self._listed:
            self._listed = listed
            rows = [
                ListRow(index, partial(self._row, each), partial(_state, each)) for index, each in enumerate(candidates)
            ]
            self._list.set_rows(rows, self._most_telling() if self._follows else self._list.current)
            self._list.refresh(layout=True)
        self._list.redraw()
        current = candidates[index] if isinstance(index := self._list.current, int) else None
        if (shown := (index, self.is_done, current and (current.status, current.won, current.lost))) != self._shown:
            self._shown = shown
            self._old.show(_texts(current, 0))
            self._new.show(_texts(current, 1))
            self._moves.show(list(self._evidence(current)))

    def offers(self) -> Mapping[str, str]:
        if not self.is_done:
            return {}
        onward = {"improve.apply": "apply"} if self._improvement.may_be_applied else {}
        return (onward if self._improvement.is_finished else {"lab.continue": "go on"}) | {"edit": "edit"}

    def tools_in_play(self) -> Collection[str]:
        return dict.fromkeys([*(each.subject for each in self._candidates), *self._improvement.search.failures])

    def verdict(self) -> Sequence[Sequence[Span]]:
        improvement = self._improvement
        if not self.is_done:
            return [progress(improvement.evaluation.made, len(improvement.evaluation.jobs), improvement.note)]
        if not improvement.is_finished:
            stopped = (f"■ Stopped. {self.problem}".strip(), "warning")
            return [[stopped, (self.keys.fill(" Nothing that was paid for is lost: {lab.continue} goes on."), "muted")]]
        sentences, style = verdict_of(improvement)
        said = [(one_line(sentences, 800), f"{style} bold")]
        if improvement.may_be_applied:
            said.append((self.keys.fill(" Press {improve.apply} to write it."), ""))
        return [said]

    def on_row_list_highlighted(self) -> None:
        self._follows = False
        self.redraw()

    def _most_telling(self) -> int:
        """The latest that is in progress, else the latest that was kept, else the last."""
        ranks = {"writing": 2, "trying": 2, "kept": 1, "rejected": 0}
        return max(((ranks[each.status], index) for index, each in enumerate(self._candidates)), default=(0, 0))[1]

    def _row(self, candidate: Candidate, width: int, is_current: bool) -> list[Row]:
        style = STATUS_STYLES.get(candidate.status, "primary")
        glyph = (GLYPHS[candidate.status], style) if candidate.status in GLYPHS else status.spinner()
        column = min(max(width_of(each.name) for each in self._candidates), LONGEST_NAME) + 2
        won, lost = len(candidate.won), len(candidate.lost)
        tally = f"won {won}, lost {lost} in training  " if won or lost else ""
        name, word = pad([(one_line(candidate.name, column - 2), "bold")], column), pad([(candidate.status, style)], 10)
        return [Row(clip([glyph, (" ", ""), *name, *word, (tally, ""), (one_line(candidate.reason), "muted")], width))]

    def _evidence(self, candidate: Candidate | None) -> Iterator[Json]:
        """Findings and losses come first: they are few, and what a reader would otherwise miss."""
        yield from finding_blocks(self._improvement)
        if candidate and candidate.diagnosis:
            yield toolkit.fields({"Diagnosis": candidate.diagnosis})
        if candidate and (candidate.won or candidate.lost):
            moves = [("✗ lost", task) for task in candidate.lost] + [("✓ won", task) for task in candidate.won]
            rows = [(move, task, one_line(self._prompts[task], 200)) for move, task in moves[:TASKS_SHOWN]]
            yield toolkit.table(("Change", "Task", "Prompt"), rows)
            if moves[TASKS_SHOWN:]:
                yield hint(f"And {len(moves) - TASKS_SHOWN} more.")
        elif not candidate or candidate.status not in GLYPHS:
            yield hint(
                "The writer's diagnosis, and the training tasks that a rewrite wins and loses, will appear here."
            )
        else:
            yield hint("It won and lost no task." if candidate.changes else "With no rewrite to try, no task was run.")
        if self._improvement.is_finished:
            yield from (hint(note) for note in notes_of(self._improvement) if note != self.bench.launch.notes.caveat)


def _state(candidate: Candidate) -> Hashable:
    """All that changes in a candidate's row."""
    return candidate.status in GLYPHS or status.tick(), len(candidate.won), len(candidate.lost), candidate.reason


def _texts(candidate: Candidate | None, side: int) -> list[Json]:
    """The old or the new of each text that changes."""
    if not candidate:
        return [hint("Its rewrite will appear here." if side else "A text that loses tasks will appear here.")]
    if not (texts := candidate.changes.texts):
        subject, setup = candidate.subject, candidate.before
        old = setup.system if subject == THE_PROMPT else setup.tools[subject].description
        return [
            hint("Being written." if candidate.status == "writing" else "No rewrite.") if side else toolkit.text(old)
        ]
    blocks = []
    for label, text in texts.items():
        blocks += [heading(label)] if list(texts) != [candidate.subject] else []
        blocks.append(styled(text[side] or "(none)", "" if side else "muted"))
    return blocks
