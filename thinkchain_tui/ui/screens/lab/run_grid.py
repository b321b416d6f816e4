"""A report as a grid: a row for each task, a column for each variant, and a mark for each run."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.pairing import with_earlier
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunKey
from thinkchain_tui.lab.report.text import GLYPHS
from thinkchain_tui.ui.drawing.rows import Row, Span, pad, width_of
from thinkchain_tui.ui.keys.bindings import bind
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.widgets.row_list import ListRow, RowList
from thinkchain_tui.ui.widgets.view.section import Section

STYLES = {"passed": "success", "failed": "error", "error": "warning"}
WAITING: Span = ("·", "muted")
LEGEND = (
    f"{GLYPHS['passed']} passed",
    f"{GLYPHS['failed']} failed",
    f"{GLYPHS['error']} not graded",
    f"{WAITING[0]} to come",
)
MOST_MARKS, LONGEST_NAME, LONGEST_ID, SHORTEST_ID = 10, 20, 32, 12


@dataclass(frozen=True, slots=True)
class _Columns:
    """What fits a width."""

    label: int
    variants: Sequence[str]
    repeats: range


class RunGrid(RowList):
    """Lists the tasks with their runs. Up and down move between tasks, and left and right between the runs of one."""

    ROWS_TAKE_FOCUS = True
    BINDINGS = [bind("lab.next", "step(1)"), bind("lab.previous", "step(-1)")]

    def __init__(self, report: Report, earlier: Report | None, is_under_way: Callable[[RunKey], bool]) -> None:
        super().__init__(id="grid")
        header = report.header
        self._report, self._is_under_way = report, is_under_way
        self._places = [(variant, repeat) for variant in header.variants for repeat in range(1, header.repeats + 1)]
        self._place = 0
        self._earlier = with_earlier(report, earlier)
        self._was = len(f" was {earlier.header.repeats}/{earlier.header.repeats}") if earlier else 0
        self._marks = min(header.repeats, MOST_MARKS)
        self._total = len(f" {header.repeats}/{header.repeats}") if header.repeats > MOST_MARKS else 0
        longest_name = min(max(map(width_of, header.variants)), LONGEST_NAME)
        self._cell = max(2 * self._marks + self._total + self._was, longest_name) + 3
        self._label = min(max(len("task"), *(width_of(task.id) for task in header.tasks)), LONGEST_ID) + 1
        self.set_rows(
            [ListRow(task.id, partial(self._row, task.id), partial(self._state, task.id)) for task in header.tasks]
        )

    @property
    def wanted_width(self) -> int:
        return self._label + self._cell * len(self._report.header.variants)

    @property
    def least_width(self) -> int:
        """With every variant in view, and long ids cut."""
        return self.wanted_width - max(self._label - SHORTEST_ID, 0)

    @property
    def selected(self) -> RunKey:
        return str(self.current), *self._places[self._place]

    def select(self, key: RunKey) -> None:
        self.go_to(key[0])
        if key[1:] in self._places:
            self._place = self._places.index(key[1:])
        self.redraw()

    def go_to_failure(self) -> None:
        """Selects the next run that did not pass, going round to the first."""
        keys = list(self._report.planned_keys)
        start = keys.index(self.selected) + 1
        if key := next((key for key in keys[start:] + keys[:start] if self.has_failed(key)), None):
            self.select(key)

    def has_failed(self, key: RunKey) -> bool:
        return key in self._report.results and self._report.results[key].status != "passed"

    def action_step(self, direction: int) -> None:
        self._place = min(max(self._place + direction, 0), len(self._places) - 1)
        self.redraw()
        self.post_message(self.Highlighted(self.current))

    def cursor_moved(self, section: Section) -> None:
        """A task's failure is what the user came to see."""
        failed = [index for index, place in enumerate(self._places) if self.has_failed((str(self.current), *place))]
        if failed and self._place not in failed:
            self._place = failed[0]
        super().cursor_moved(section)

    def activate(self, section: Section, clicks: int) -> None:
        if clicks != 1:  # one click only selects
            super().activate(section, clicks)

    def heading(self, width: int) -> Row:
        columns, names = self._columns(width), self._report.header.variants
        cells = (pad([(f" {one_line(name)}", "muted bold")], self._cell) for name in columns.variants)
        before, after = columns.variants[0] != names[0], columns.variants[-1] != names[-1]
        more = ((("‹" if before else "") + ("›" if after else ""), "muted"),)
        spans = (*pad([("task", "muted bold")], columns.label), *(span for cell in cells for span in cell))
        return Row(spans, aside=more)

    def _state(self, task: str) -> Hashable:
        """All that a row's look depends on. Reading it costs far less than drawing the row."""
        return self._place, *(self._mark((task, *place)) for place in self._places)

    def _row(self, task: str, width: int, is_current: bool) -> list[Row]:
        columns = self._columns(width)
        spans = [*pad([(one_line(task), "bold" if is_current else "")], columns.label - 1), (" ", "")]
        for variant in columns.variants:
            spans += pad(self._runs(task, variant, columns.repeats), self._cell)
        return [Row(tuple(spans))]

    def _columns(self, width: int) -> _Columns:
        """Where not all variants or repeats fit, those around the selected run show."""
        header, (variant, repeat) = self._report.header, self._places[self._place]
        count = max((width - 2 - min(self._label, SHORTEST_ID)) // self._cell, 1)
        page = header.variants.index(variant) // count * count
        variants = header.variants[page : page + count]
        room = width - self._cell * len(variants) - (0 if len(variants) == len(header.variants) else 2)
        first = min((repeat - 1) // self._marks * self._marks, header.repeats - self._marks) + 1
        return _Columns(max(min(self._label + 2, room), 2), variants, range(first, first + self._marks))

    def _runs(self, task: str, variant: str, repeats: range) -> list[Span]:
        """Brackets stand around the selected run."""
        spans, gap = list[Span](), " "
        for key in ((task, variant, repeat) for repeat in repeats):
            is_selected = key == self.selected
            spans += [("[" if is_selected else gap, "bold"), self._mark(key)]
            gap = "]" if is_selected else " "
        spans.append((gap, "bold"))
        if self._total:
            runs = (self._report.results.get((task, variant, n + 1)) for n in range(self._report.header.repeats))
            statuses = [run.status for run in runs if run and run.status != "error"]
            spans.append((f" {statuses.count('passed')}/{len(statuses)}", ""))
        if (pair := self._earlier.get(variant, {}).get(task)) and pair.before.graded:
            spans.append((f" was {pair.before.fraction}", "muted"))
        return spans

    def _mark(self, key: RunKey) -> Span:
        if run := self._report.results.get(key):
            return GLYPHS[run.status], STYLES[run.status]
        return status.spinner() if self._is_under_way(key) else WAITING


def legend(width: int) -> str:
    """As many whole entries as fit. The first, which need it least, give way."""
    texts = ("  ".join(LEGEND[first:]) for first in range(len(LEGEND)))
    return next((text for text in texts if len(text) <= width), "")
