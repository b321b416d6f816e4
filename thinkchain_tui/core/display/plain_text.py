"""Display blocks away from the screen: made printable, and written as plain text."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import as_text, valid_block
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import printable

WIDEST_COLUMN = 48
"""A table with a wider one, unless that is its last, is written as a card for each row."""


def printable_block(block: object) -> Json:
    """A valid block with printable text throughout, and with rows of one length."""
    match checked := valid_block(block):
        case {"type": "code", "text": text, "language": language}:
            return toolkit.code(printable(text), _cell(language))
        case {"type": "diff", "text": text, "path": path}:
            return {"type": "diff", "text": printable(text) or "No change.", "path": _cell(path)}
        case {"type": "table", "columns": columns, "rows": rows}:
            count = max(map(len, [columns, *rows]))
            head, *body = ([*map(_cell, row), *[""] * (count - len(row))] for row in [columns, *rows])
            return toolkit.table(head, body)
        case {"type": "fields", "fields": pairs, "title": title}:
            fields = [[_cell(label), printable_text(value)] for label, value in pairs]
            return {"type": "fields", "title": _cell(title), "fields": fields}
    return {"type": checked["type"], "text": printable(checked["text"])}


def printable_text(value: object, indent: int | None = None) -> str:
    return printable(as_text(value, indent))


def plain_text(blocks: Iterable[object]) -> str:
    """A blank line parts each block from the next, but a heading stays with what it heads."""
    pieces = [
        _plain(block) + ("\n" if block["type"] == "heading" else "\n\n") for block in map(printable_block, blocks)
    ]
    return "".join(pieces).rstrip("\n")


def _plain(block: Json) -> str:
    match block["type"]:
        case "table" if any(cell_len(cell) > WIDEST_COLUMN for row in block["rows"] for cell in row[:-1]):
            return "\n\n".join(_card(zip(block["columns"], row, strict=True)) for row in block["rows"])
        case "table":
            return _aligned([block["columns"], *block["rows"]])
        case "fields":
            lines = [block["title"], _card(block["fields"])]
        case _:
            lines = [block.get("path", ""), block["text"].rstrip("\n")]
    return "\n".join(filter(None, lines))


def _card(fields: Iterable[Sequence[str]]) -> str:
    return _aligned([(label and f"{label}:", value) for label, value in fields])


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [min(WIDEST_COLUMN, max(map(cell_len, column))) for column in zip(*rows, strict=True)]
    lines = []
    for *cells, last in rows:
        lead = "".join(
            cell + " " * max(0, width - cell_len(cell)) + "  " for cell, width in zip(cells, widths[:-1], strict=True)
        )
        first, newline, rest = last.partition("\n")
        lines.append((lead + first + newline + textwrap.indent(rest, " " * cell_len(lead))).rstrip())
    return "\n".join(lines)


def _cell(value: object) -> str:
    return " ".join(printable_text(value).split())
