"""Why a report's runs did not pass: a row for each cause, with a bar for its share."""

from collections.abc import Callable, Sequence
from functools import partial

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.causes import Cause
from thinkchain_tui.lab.report.results import RunKey
from thinkchain_tui.lab.report.text import GLYPHS
from thinkchain_tui.ui.drawing.rows import Row, Span, clip, pad
from thinkchain_tui.ui.screens.lab.run_grid import STYLES
from thinkchain_tui.ui.widgets.row_list import ListRow, RowList
from thinkchain_tui.ui.widgets.view.section import Section

WIDTH_TO_BAR, LONGEST_BAR = 8, 20


class CauseList(RowList):
    """Choosing a cause selects its first run, and choosing it again the next."""

    ROWS_TAKE_FOCUS = True

    def __init__(self, variants: Sequence[str], select: Callable[[RunKey], None]) -> None:
        super().__init__(id="causes", classes="side")
        self._variants, self._select_run = variants, select
        self._causes: Sequence[Cause] = ()
        self._run: RunKey | None = None
        self._index_of: dict[RunKey, int] = {}
        self.display = False

    def show(self, causes: Sequence[Cause]) -> None:
        self._causes, self.display = causes, bool(causes)
        self._index_of = {run.key: index for index, cause in enumerate(causes) for run in cause.runs}
        rows = [ListRow(index, partial(self._row, cause)) for index, cause in enumerate(causes)]
        self.set_rows(rows, self._index_of.get(self._run) if self._run else None)
        self.styles.height = len(causes) + 2

    def follow(self, key: RunKey) -> None:
        """Marks the cause of the run that is selected elsewhere."""
        if key != self._run:
            self._run = key
            if key in self._index_of:
                self.go_to(self._index_of[key])
            self.redraw()

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus or self._run in self._index_of

    def cursor_moved(self, section: Section) -> None:
        if self._run not in (keys := self._keys()):
            self._select_run(keys[0])

    def activate(self, section: Section, clicks: int) -> None:
        keys = self._keys()
        self._select_run(keys[(keys.index(self._run) + 1) % len(keys) if self._run in keys else 0])

    def _keys(self) -> list[RunKey]:
        assert isinstance(self.current, int)
        return [run.key for run in self._causes[self.current].runs]

    def _row(self, cause: Cause, width: int, is_current: bool) -> list[Row]:
        style, room = STYLES[cause.status], min(width // WIDTH_TO_BAR, LONGEST_BAR)
        filled = max(room * len(cause.runs) // max(len(each.runs) for each in self._causes), 1)
        spans: list[Span] = [*pad([("━" * filled, style)], room + 1), (f"{GLYPHS[cause.status]} ", style)]
        spans += [(text, "bold" if is_name else "") for text, is_name in cause.parts]
        spans.append((f"  {one_line(cause.by_variant(self._variants))}", "muted"))
        return [Row(clip(spans, width))]
