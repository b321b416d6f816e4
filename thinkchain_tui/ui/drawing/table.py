"""Tables and labelled values, squeezed to the width at hand."""

from collections.abc import Sequence
from itertools import zip_longest

from thinkchain_tui.ui.drawing.rows import BLANK, Row, Span, Spans, cells, cut, pad, plain, width_of, wrap

Cell = Sequence[Span]
_GAP = 2
_NARROWEST, _LONGEST_WORD = 6, 24


class Table:
    """Column widths come from the header and a sample, so that the rows of a long table can be drawn in batches."""

    def __init__(self, header: Sequence[Cell], sample: Sequence[Sequence[Cell]], aligns: Sequence[str] = ()) -> None:
        self._header = [[(text, f"{style} bold") for text, style in cell] for cell in header]
        columns = list(zip_longest(header, *sample, fillvalue=()))
        self._natural = [max(1, *map(cells, column)) for column in columns]
        self._unbroken = [max(map(_longest_word, column)) for column in columns]
        self._aligns = [*aligns, *["left"] * len(self._natural)]

    def head(self, width: int) -> list[Row]:
        if (widths := self._widths(width)) is None:
            return []
        rule = (" " * _GAP).join("─" * each for each in widths)
        return [*self._line(self._header, widths), Row(gutter=((rule, "faint"),), ornament=True)]

    def body(self, records: Sequence[Sequence[Cell]], width: int) -> list[Row]:
        if (widths := self._widths(width)) is None:
            return [row for record in records or [()] for row in self._card(record, width)]
        return [row for record in records for row in self._line(record, widths)]

    def _widths(self, width: int) -> list[int] | None:
        """The widest columns give way first, and words break last. None if the columns cannot stand side by side."""
        room = width - _GAP * (len(self._natural) - 1)
        if sum(min(each, _NARROWEST) for each in self._natural) > room:
            return None
        widths = list(self._unbroken) if sum(self._unbroken) <= room else [0] * len(self._natural)
        wanted = [natural - least for natural, least in zip(self._natural, widths, strict=True)]
        room -= sum(widths)
        for done, column in enumerate(sorted(range(len(widths)), key=wanted.__getitem__)):
            share = min(wanted[column], room // (len(widths) - done))
            widths[column], room = widths[column] + share, room - share
        return widths

    def _line(self, record: Sequence[Cell], widths: Sequence[int]) -> list[Row]:
        columns = [wrap(cell, width) for cell, width in zip(record, widths, strict=False)]
        rows = []
        for pieces in zip_longest(*columns, fillvalue=BLANK):
            spans: list[Span] = []
            for piece, width, align in zip(pieces, widths, self._aligns, strict=False):
                spans += [*pad(_trimmed(piece.spans), width, align), (" " * _GAP, "")]
            rows.append(Row(_trimmed(spans)))
        return rows

    def _card(self, record: Sequence[Cell], width: int) -> list[Row]:
        labelled = zip_longest(self._header, record, fillvalue=())
        rows = [row for label, cell in labelled for row in wrap([(f"{plain(label)}: ", "muted"), *cell], width)]
        return [*rows, Row(gutter=(("─" * min(width, 12), "faint"),), ornament=True)]


def field_rows(fields: Sequence[tuple[str, Sequence[str]]], label_width: int, width: int) -> list[Row]:
    """Each label with the lines of its value beside it, or under it where the label is long."""
    indent = min(label_width + _GAP, width // 2)
    margin = ((" " * indent, ""),)
    rows = []
    for label, lines in fields:
        name = [(label, "muted")]
        value = [row for line in lines for row in wrap([(line, "")], width - indent)]
        if cells(name) < indent:
            rows.append(Row(pad(name, indent) + value.pop(0).spans))
        else:
            rows += wrap(name, width)
        rows += [row._replace(gutter=margin) for row in value]
    return rows


def _longest_word(cell: Cell) -> int:
    """Up to a length beyond which a word, such as a URL, may as well break."""
    return min(max(map(width_of, plain(cell).split()), default=1), _LONGEST_WORD)


def _trimmed(spans: Sequence[Span]) -> Spans:
    return next(cut(spans, [len(plain(spans).rstrip())]))
