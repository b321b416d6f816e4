"""Display blocks away from the screen: checked, since tools make them, and written as plain text."""

import json
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from thinkchain_tui import toolkit
from thinkchain_tui.core.printable import printable
from thinkchain_tui.core.records import Json

WIDEST_COLUMN = 48
"""A table with a wider one, unless that is its last, is written as a card for each row."""


def sound(block: object) -> Json:
    """The block in the toolkit's own shape, with printable text throughout. Any other value becomes a text block."""
    match block:
        case {"type": "code", "text": str(text), **rest}:
            return toolkit.code(printable(text), _cell(rest.get("language", "")))
        case {"type": "diff", "text": str(text), **rest}:
            return {"type": "diff", "text": printable(text) or "No change.", "path": _cell(rest.get("path", ""))}
        case {"type": "table", "columns": [_, *_] as columns, "rows": [*rows]} if all(map(_is_list, rows)):
            count = max(map(len, [columns, *rows]))
            head, *body = ([*map(_cell, row), *[""] * (count - len(row))] for row in [columns, *rows])
            return toolkit.table(head, body)
        case {"type": "fields", "fields": [*pairs], **rest} if all(_is_list(pair) and len(pair) == 2 for pair in pairs):
            fields = [[_cell(label), as_text(value)] for label, value in pairs]
            return {"type": "fields", "title": _cell(rest.get("title", "")), "fields": fields}
        case {"type": "heading" | "markdown" as kind, "text": str(text)}:
            return {"type": kind, "text": printable(text)}
        case {"text": str(text)}:
            return toolkit.text(printable(text))
    return toolkit.text(as_text(block))


def as_text(value: object, indent: int | None = None) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent, default=str)
    return printable(text)


def plain_text(blocks: Iterable[object]) -> str:
    """A blank line parts each block from the next, but a heading stays with what it heads."""
    pieces = [_plain(block) + ("\n" if block["type"] == "heading" else "\n\n") for block in map(sound, blocks)]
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
    return " ".join(as_text(value).split())


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)
