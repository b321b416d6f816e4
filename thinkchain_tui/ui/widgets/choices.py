"""Things to choose from, as rows: a label, a detail beside it, and a note at the right edge."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.core.text.printable import one_line, printable
from thinkchain_tui.ui.drawing.rows import Row, hang, pad, spread, width_of, wrap
from thinkchain_tui.ui.widgets.row_list import ListRow

INDENT = "  "


def choice_rows(choices: Sequence[Choice], explain: Callable[[Hashable], str] | None = None) -> list[ListRow]:
    """`explain` gives the text that stands under the current row."""
    column = max((width_of(choice.label) for choice in choices if choice.detail), default=0)
    return [ListRow(choice.key, partial(_draw, choice, column, explain)) for choice in choices]


def _draw(
    choice: Choice, column: int, explain: Callable[[Hashable], str] | None, width: int, is_current: bool
) -> list[Row]:
    label = printable(choice.label[:400]).replace("\n", " ").replace("\t", " ")
    if choice.key is None:
        return [spread([(label, "heading")], (), width)]
    left = [(label, "bold" if is_current else "")]
    if choice.detail:
        left = [*pad(left, min(column, width * 3 // 5)), ("  " + one_line(choice.detail), "muted")]
    row = spread(left, ((one_line(choice.note), "muted"),) if choice.note else (), width)
    if not (explain and is_current):
        return [row]
    return [row, *hang(wrap([(one_line(explain(choice.key), 400), "muted")], width - len(INDENT)), ((INDENT, ""),))]
