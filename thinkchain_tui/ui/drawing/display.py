"""Drawing display blocks."""

from collections.abc import Iterable, Sequence
from functools import partial

from thinkchain_tui.core.display.blocks import as_text, valid_block
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.ui.drawing.blocks import FLUSH, Block, Inset, batches, gap, text_blocks
from thinkchain_tui.ui.drawing.code import code_blocks
from thinkchain_tui.ui.drawing.diff import diff_blocks
from thinkchain_tui.ui.drawing.rows import Row, clean_lines, width_of
from thinkchain_tui.ui.drawing.stream import markdown_blocks
from thinkchain_tui.ui.drawing.table import Cell, Table, field_rows

LARGEST_MARKDOWN = 500_000
"""Finding the blocks of a longer text would hold up the screen, so it is drawn as plain text."""
_TEXT_STYLES = ("muted", "error", "warning", "success")


def display_blocks(display: Iterable[object], inset: Inset = FLUSH) -> list[Block]:
    """A blank row parts each block from the next, but a heading stays with what it heads."""
    blocks: list[Block] = []
    wants_gap = False
    for each in map(valid_block, display):
        if wants_gap:
            blocks.append(gap(inset))
        blocks += _blocks(each, inset)
        wants_gap = each["type"] != "heading"
    return blocks


def _blocks(block: Json, inset: Inset) -> Sequence[Block]:
    match block:
        case {"type": "heading", "text": text, "style": style}:
            return text_blocks(text, _style(style) or "heading", inset)
        case {"type": "markdown", "text": text} if len(text) <= LARGEST_MARKDOWN:
            return markdown_blocks(text, inset)
        case {"type": "code", "text": text, "language": language}:
            return code_blocks(text, language, inset)
        case {"type": "diff", "text": text, "path": path}:
            changes = diff_blocks(text, inset) if text else text_blocks("No change.", "muted", inset)
            return _title(path, inset) + changes
        case {"type": "table", "columns": columns, "rows": rows}:
            return _table(columns, rows, inset)
        case {"type": "fields", "fields": pairs, "title": title}:
            return _title(title, inset) + _fields(pairs, inset)
    return text_blocks(block["text"], _style(block["style"]), inset)


def _style(name: str) -> str:
    return name if name in _TEXT_STYLES else ""


def _title(title: str, inset: Inset) -> list[Block]:
    return text_blocks(title, "text bold", inset) if title else []


def _one_line(value: object) -> str:
    return " ".join(clean_lines(as_text(value)))


def _table(columns: Sequence[object], records: Sequence[Sequence[object]], inset: Inset) -> list[Block]:
    count = max(map(len, [columns, *records]))

    def cells_of(record: Sequence[object]) -> list[Cell]:
        return [[(_one_line(value), "")] for value in [*record, *[""] * (count - len(record))]]

    def draw(some: Sequence[Sequence[object]], width: int) -> list[Row]:
        return table.body([cells_of(record) for record in some], width)

    sample = [*records[:: len(records) // 200 + 1], *records[-1:]]
    table = Table(cells_of(columns), [cells_of(record) for record in sample])
    body = [Block(partial(draw, some), inset, lines=len(some)) for some in list(batches(records)) or [()]]
    return [Block(table.head, inset, lines=2), *body]


def _fields(pairs: Sequence[Sequence[object]], inset: Inset) -> list[Block]:
    fields = [(_one_line(label), clean_lines(as_text(value))) for label, value in pairs]
    label_width = max((width_of(label) for label, _ in fields), default=0)
    return [
        Block(partial(field_rows, some, label_width), inset, lines=sum(len(lines) for _, lines in some))
        for some in batches(fields)
    ]
