"""A trial as it runs, beside an earlier trial of the same step."""

import asyncio
from collections.abc import Collection, Mapping, Sequence

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Options
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.trials.samples import report_of
from thinkchain_tui.lab.trials.step_trial import StepTrial, differences_between
from thinkchain_tui.lab.trials.tally import Tally, compare, rows_of
from thinkchain_tui.ui.drawing.rows import Span
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.screens.lab.chart import chart_rows, style_of
from thinkchain_tui.ui.screens.lab.experiment import Edit, Experiment, step_title
from thinkchain_tui.ui.screens.lab.samples import SampleList
from thinkchain_tui.ui.widgets.lines import Lines

TALL = 36


class TrialsScreen(Experiment):
    AUTO_FOCUS = "#now"
    BINDINGS = [bind("trials.compare", "compare")]

    def __init__(self, trial: StepTrial, task: asyncio.Task[Ending] | None, edit: Edit) -> None:
        super().__init__(step_title("Trials", trial.bench, trial.step), trial.bench, task, edit)
        self._trial, self._position = trial, len(trial.earlier)
        self._earlier: Tally | None = None
        self._earlier_title: list[Span] = []
        self._tally, self._tools = Tally(()), list[str]()
        self._chart = Lines(id="chart")
        self._shape: object = None
        self._before, self._now = SampleList(self._style_of, "before"), SampleList(self._style_of, "now")
        self._now.border_title = Content(f"Samples of trial {len(trial.earlier) + 1}")
        self._before.display = bool(trial.earlier)
        self._turn_back()

    def sides(self) -> ComposeResult:
        yield self._chart
        with Horizontal(classes="sides"):
            yield self._before
            yield self._now

    def draw(self) -> None:
        trial, report = self._trial, self._trial.evaluation.report
        done, wanted = len(report.results), report.planned
        if done != self._tally.answered + len(self._tally.failures):
            self._tally = Tally(report.runs)
        title = self._title(len(trial.earlier), trial.options, report)
        if not self.is_done:
            title = [title[0], (" ", ""), status.spinner(), (f" {done} of {wanted}", ""), title[-1]]
        columns = [(title, self._tally)]
        if self._earlier:
            columns.insert(0, (self._earlier_title, self._earlier))
        chosen = rows_of(*(each for _, each in columns))
        self._tools += [choice for choice in chosen if choice not in (*self._tools, *rows_of())]
        is_tall = self.app.size.height >= TALL + 2 * max(len(self._tools) - 3, 0)
        self._chart.show(lambda width: chart_rows(columns, self._tools, width, is_tall=is_tall))
        extras = [(bool(each.failures), len(each.arguments)) for _, each in columns]
        if (shape := (len(self._tools), is_tall, extras)) != self._shape:
            self._shape = shape
            self._chart.refresh(layout=True)
        self._now.follow(trial.samples, lambda: not self.is_done)

    def offers(self) -> Mapping[str, str]:
        others = {"trials.compare": "compare"} if self._trial.earlier[1:] else {}
        onward = {"edit": "edit", "trials": "again", "retry": "retry", "pin": "pin"}
        return {**onward, **others, "view.activate": "expand"} if self.is_done else {}

    def tools_in_play(self) -> Collection[str]:
        sampled = (call.name for run in self._trial.evaluation.report.runs for call in run.calls)
        return dict.fromkeys([*sampled, *(call.name for call in self._trial.step.calls), *self._tools])

    def verdict(self) -> Sequence[Sequence[Span]]:
        return [self._finding()]

    def _finding(self) -> Sequence[Span]:
        if self.problem:
            return [(self.problem, "error")]
        if not self.is_done:
            return [(one_line(self._trial.evaluation.note) or "No tool runs. Each range is a 95% interval.", "muted")]
        caveat = [(f" {self._trial.caveat}", "muted")] if self._trial.caveat else []
        if not self._earlier:
            again = f"Edit a tool or a setting, then {self.keys.label('trials')} shows a second trial beside this one."
            return [(f"Each range is a 95% interval. {again}", "muted"), *caveat]
        is_clear, sentence = compare(self._earlier, self._tally)
        return [(one_line(sentence, 400), "accent bold" if is_clear else ""), *caveat]

    def action_compare(self) -> None:
        self._turn_back()
        self.redraw()

    def _turn_back(self) -> None:
        if earlier := self._trial.earlier:
            self._position = (self._position - 1) % len(earlier)
            report = report_of(old := earlier[self._position])
            self._earlier, self._earlier_title = Tally(report.runs), self._title(self._position, old.options, report)
            self.show_changes(differences_between(old, self._trial.record))
            self._before.border_title = Content(f"Samples of trial {self._position + 1}")
            self._before.set_sections([])
            self._before.follow(report.runs)

    def _style_of(self, choice: str) -> str:
        return style_of(choice, self._tools)

    def _title(self, index: int, options: Options, report: Report) -> list[Span]:
        cost = report.spent.cost
        facts = [one_line(options.model), summary(options), *([figures.dollars(cost)] if cost else [])]
        stopped = "" if report.is_complete else f"  stopped, {len(report.results)} of {report.planned}"
        return [(f"Trial {index + 1}", "heading"), (stopped, "warning"), (f"  {' · '.join(facts)}", "muted")]
