"""A report as it grows or as it was saved: the grid of its runs, the selected one, and its verdict."""

import asyncio
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content

from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.core.display.blocks import heading, hint
from thinkchain_tui.core.events import Event, ToolsChanged
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.lab.evals.review import Review
from thinkchain_tui.lab.report.comparison import Comparison
from thinkchain_tui.lab.report.findings import Findings
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunKey
from thinkchain_tui.lab.report.summary import VariantSummary, in_words, token_change
from thinkchain_tui.lab.report.text import change_blocks, mix_up_table, run_name, tool_table, variant_table
from thinkchain_tui.ui.drawing.rows import Span
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.screens.lab.cause_list import CauseList
from thinkchain_tui.ui.screens.lab.experiment import Edit, Experiment, progress
from thinkchain_tui.ui.screens.lab.run_grid import RunGrid, legend
from thinkchain_tui.ui.screens.lab.run_pane import RunPane
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.reader import Reader
from thinkchain_tui.ui.toasts import toast
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.lines import Lines

FIGURES_EVERY, REST = 0.5, 10
"""The least seconds between two counts, and the least rest after one as a multiple of the time that it took."""
BORDERS, NARROWEST_RUN, ROOMY, SHORT = 6, 40, 64, 30
ROWS_BELOW, VARIANTS_BELOW = 5, 3
VERDICT_STYLES = {"better": "success bold", "worse": "error bold", "inconclusive": ""}


class ReportScreen(Experiment):
    AUTO_FOCUS = "#grid"
    FRAME = 1 / 10
    BINDINGS = [
        bind("report.next", "next_failure"),
        bind("report.search", "search"),
        bind("report.tables", "tables"),
        bind("report.changes", "changes"),
        bind("report.failures", "choose('report.failures')"),
        bind("report.all", "choose('report.all')"),
        bind("report.compare", "choose('report.compare')"),
        bind("lab.continue", "choose('lab.continue')"),
    ]

    def __init__(self, review: Review, edit: Edit) -> None:
        report, header = review.report, review.report.header
        super().__init__(Path(header.suite).stem, review.bench, review.task, edit)
        self._review, self._tasks = review, {task.id: task for task in header.tasks}
        self._jobs = {job.key: job for job in review.evaluation.jobs} if review.evaluation and review.task else {}
        self._grid = RunGrid(report, review.earlier, lambda key: self._live(key) is not None)
        self._heading, self._run = Lines(id="heading"), RunPane(self.bench)
        self._tables = BlocksView(id="tables", classes="side")
        self._tables.border_title = Content("Details")
        self._causes = CauseList(header.variants, self._grid.select)
        self._left, self._both = Vertical(id="left"), Container(id="both")
        self._summaries: list[VariantSummary] = []
        self._shortfalls: list[str] = []
        self._notes: Sequence[str] = header.notes
        self._is_summed_up = False
        self._follows = not (review.selected or self.is_done)
        """Whether the cursor goes to a failure once the runs have ended. It does until the user moves it."""
        self._has_failures, self._runs_left, self._is_rerun = False, 0, review.is_rerun
        self._versions, self._edited = self._tool_versions(), list[str]()

    def sides(self) -> ComposeResult:
        yield self._causes
        with self._both:
            with self._left:
                with Vertical(id="tasks", classes="side") as tasks:
                    tasks.border_title = Content(plural(len(self._tasks), "task"))
                    yield self._heading
                    yield self._grid
                yield self._tables
            yield self._run

    def on_mount(self) -> None:
        self._stop_listening = self.bench.listen(self._hear)
        self.run_worker(self._sum_up())
        if (key := self._review.selected) and key[0] in self._tasks:
            self._grid.select(key)
        else:
            self._show_a_failure()

    def on_unmount(self) -> None:
        self._stop_listening()

    def on_resize(self) -> None:
        """The run stands beside the grid if both fit, and else below it. A short screen would rather cut ids."""
        width, wanted = self.app.size.width, self._grid.wanted_width + BORDERS
        needed = self._grid.least_width + BORDERS if self.app.size.height < SHORT else wanted
        is_stacked = needed > width - NARROWEST_RUN and width < 2 * ROOMY
        self._both.set_class(is_stacked, "-stacked")
        left_width = min(max(wanted, width * 2 // 5), width - NARROWEST_RUN)
        self._left.styles.width = "1fr" if is_stacked else left_width
        room = width - BORDERS if is_stacked else left_width
        self.query_one("#tasks").border_subtitle = Content(legend(room - BORDERS))
        self._tables.set_class(is_stacked or width < 2 * ROOMY, "-cramped")

    def draw(self) -> None:
        report, key = self._review.report, self._grid.selected
        self._review.selected = key
        self._heading.show(lambda width: [self._grid.heading(width)])
        self._grid.redraw(at_once=True)
        self._causes.follow(key)
        self._run.follow(run_name(report, key), self._tasks[key[0]], report.results.get(key) or self._live(key))
        whose = f"{report.header.variants[0]} " if report.header.variants[1:] else ""
        facts = [Path(report.header.suite).stem, *(whose + each.score for each in self._summaries[:1] if each.graded)]
        facts += [] if self._review.spent.cost == 0 else [dollars(self._review.spent.cost)]
        self.frame.show_title(" · ".join(facts))

    def offers(self) -> Mapping[str, str]:
        failures, is_done = self._has_failures, self.is_done
        run = self._review.report.results.get(self._grid.selected)
        offers = {
            "lab.continue": "go on" if is_done and self._runs_left else "",
            "view.activate": "open" if is_done and run else "",
            "report.changes": "diffs" if run and run.changes else "",
            "edit": "edit",
            "report.failures": "rerun failures" if is_done and failures else "",
            "improve": "improve" if is_done and failures else "",
            "report.all": "run all" if is_done else "",
            "report.tables": "mix-ups",
            "report.next": "next failure" if failures else "",
            "report.compare": "compare" if is_done else "",
            "report": "reports" if is_done else "",
            "report.search": "find",
        }
        if self._causes.has_focus:
            offers["view.activate"] = "next run of this cause"
        elif not self._grid.has_focus:
            offers["view.activate"] = "expand" if self._run.has_focus else ""
        return {name: does for name, does in offers.items() if does}

    def tools_in_play(self) -> Collection[str]:
        """Those of the selected run come first, and of them the one that it should have called."""
        results, key = self._review.report.results, self._grid.selected
        runs = [results[key]] if key in results else []
        runs += (run for run in results.values() if run.status == "failed")
        named = ([*(self._tasks[run.task].expected or ()), *(call.name for call in run.calls)] for run in runs)
        return dict.fromkeys(name for names in named for name in names)

    def verdict(self) -> Sequence[Sequence[Span]]:
        notes = (note for note in self._notes if note != self.bench.launch.notes.caveat)
        return [*self._comparisons(), self._state(), *([(one_line(note, 400), "warning")] for note in notes)]

    def on_descendant_focus(self) -> None:
        self.redraw()

    def on_row_list_highlighted(self) -> None:
        self._follows = False
        self.redraw()

    def on_row_list_chosen(self) -> None:
        self.draw()
        if not self.is_done:
            toast(self, self.keys.fill("A run opens once all have ended. {dialog.close} stops them."))
        self.action_choose("view.activate")

    def action_next_failure(self) -> None:
        self._grid.go_to_failure()

    def action_search(self) -> None:
        choices = [Choice(task.id, task.id, task.prompt, " ".join(task.tags)) for task in self._tasks.values()]
        self.app.push_screen(Picker("Go to which task?", choices), self._grid.go_to)

    def action_tables(self) -> None:
        report = self._review.report
        self.app.push_screen(Reader("Mix-ups and details", {"": partial(_tables, report)}))

    def action_changes(self) -> None:
        if (run := self._review.report.results.get(self._grid.selected)) and run.changes:
            self.app.push_screen(Reader(run_name(self._review.report, run), {"": partial(change_blocks, run)}))

    def _show_a_failure(self) -> None:
        if not self._grid.has_failed(self._grid.selected):
            self._grid.go_to_failure()

    def _live(self, key: RunKey) -> Transcript | None:
        is_held_out = self._review.report.header.selection.split == "test"
        job = None if self.is_done or is_held_out else self._jobs.get(key)
        return (job.run.live or job.run.conversation.transcript) if job and job.run else None

    async def _sum_up(self) -> None:
        """The figures take a pass over every run, so they are worked out aside, and less often than a frame."""
        review, counted, tabled = self._review, None, None
        while not self._is_summed_up:
            began = time.monotonic()
            is_last, report = self.is_done, review.report.against(None if self._is_rerun else review.earlier)
            if is_last or (self.is_active and report.results != counted):
                counted = report.results
                self._has_failures, self._runs_left = bool(review.report.failed_tasks), review.report.runs_left
                findings = await asyncio.to_thread(_worked_out, report)
                self._summaries, self._shortfalls = findings.variants, findings.shortfalls()
                self._notes = findings.notes
                self._causes.show(findings.causes)
                self._causes.border_title = Content(findings.failure_count)
                if (tables := await asyncio.to_thread(_details, report, ROWS_BELOW)) != tabled:
                    self._tables.show(tabled := tables)
                self._is_summed_up = is_last
                if is_last and self._follows:
                    self._show_a_failure()
                self.redraw()
            if self._work and not is_last:
                await asyncio.wait([self._work], timeout=max(FIGURES_EVERY, REST * (time.monotonic() - began)))

    def _comparisons(self) -> Iterator[Sequence[Span]]:
        """Of more variants than there is room for, the selected one is always among those shown."""
        summaries, selected, earlier = self._summaries, self._grid.selected[1], self._review.earlier
        shown = [each for each in summaries if each.name == selected] if summaries[VARIANTS_BELOW:] else summaries
        for each in shown:
            name = (f"{one_line(each.name)} ", "bold")
            if each.comparison:
                saving = token_change(summaries[0], each)
                saved = (f"; {saving}" if saving else "", "muted")
                yield [name, (f"{each.passed}/{each.graded}: ", ""), self._judged(each.comparison), saved]
            if each.against and earlier:
                yield [name, (f"against report {earlier.header.id[-4:]}: ", ""), self._judged(each.against)]

    def _judged(self, comparison: Comparison) -> Span:
        """A verdict that is read again after each run would sooner or later be a lucky one, so it waits for the end."""
        if not self._is_summed_up:
            return f"{comparison.won} won and {comparison.lost} lost so far", "muted"
        return in_words(comparison), VERDICT_STYLES[comparison.verdict]

    def _state(self) -> Sequence[Span]:
        review, report, fill = self._review, self._review.report, self.keys.fill
        made, planned = len(report.results), report.planned
        if not self._is_summed_up:
            return progress(made, planned, review.evaluation.note if review.evaluation else "")
        if self._edited:
            advice = "{report.failures} to rerun the failures" if self._has_failures else "{report.all} to run all"
            return [
                (f"Changed: {one_line(', '.join(self._edited), 100)}. ", "accent bold"),
                (fill(f"Press {advice}."), ""),
            ]
        if not report.is_complete:
            why = f" {self.problem}" if review.evaluation and self.problem else ""
            advice = fill(" No finished run is lost: {lab.continue} goes on.")
            return [(f"■ Stopped at {made} of {planned}.", "warning"), (advice, "muted"), (why, "warning")]
        if self._is_rerun:
            advice = fill(" Only the whole suite can show a gain: {report.all} runs it.")
            return [(review.recovered, "bold"), (advice, "muted")]
        reasons = one_line("; ".join(self._shortfalls), 400)
        return [(f"✗ Failed: {reasons}.", "error") if reasons else ("✓ Passed.", "success")]

    def _tool_versions(self) -> dict[str, object]:
        return {tool.name: (tool.version, tool.spec) for tool in self.bench.toolset.switched_on}

    def _hear(self, event: Event) -> None:
        if isinstance(event, ToolsChanged):
            now = self._tool_versions()
            self._edited = [name for name in now | self._versions if now.get(name) != self._versions.get(name)]
            self.redraw()


def _worked_out(report: Report) -> Findings:
    findings = report.findings
    _ = findings.variants, findings.causes  # both are kept, so the screen's own thread does not wait for them
    return findings


def _details(report: Report, rows: int | None = None) -> list[Json]:
    header = report.header
    return [
        *([heading("What each variant changes"), changes] if (changes := variant_table(header)) else []),
        heading("Calls"),
        tool_table(report, rows) or hint("No tool has run."),
        *([hint(header.sandbox)] if header.sandbox else []),
    ]


def _tables(report: Report) -> list[Json]:
    mix_ups = mix_up_table(report) or hint("No tool was taken for another.")
    return [heading("Which tool was taken for which"), mix_ups, *_details(report)]
