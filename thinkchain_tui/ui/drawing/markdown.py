"""Markdown as rows, drawn from the tokens of markdown-it, which is imported on first use."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from thinkchain_tui import lazy
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.ui.drawing.code import caption_rows, code_rows
from thinkchain_tui.ui.drawing.rows import BLANK, Row, Span, hang, plain, wrap
from thinkchain_tui.ui.drawing.table import Table

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

DEEPEST = 24
_OTHER_BLOCK = re.compile(r"[-+*]\s|\d+[.)]\s|>|#|```|~~~")
_EMPHASIS = {"strong_open": "bold", "em_open": "italic", "s_open": "strike", "link_open": "link"}
_HEADINGS = {"h1": "heading underline", "h2": "heading"}
_QUOTE = (("▎ ", "faint"),)


@cache
def parser(*, inline: bool = True) -> MarkdownIt:
    """HTML and link definitions are off: they show as typed, and no block depends on a distant one."""

    def plain_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """A line that opens another kind of block is no table header, whatever line comes next."""
        opens_other = _OTHER_BLOCK.match(state.src, state.bMarks[start] + state.tShift[start])
        return not opens_other and lazy.markdown_it.rules_block.table(state, start, end, silent)

    made = lazy.markdown_it.MarkdownIt("commonmark", {"html": False, "maxNesting": DEEPEST})
    made.enable(["table", "strikethrough"]).disable(["reference"] if inline else ["reference", "inline", "text_join"])
    made.block.ruler.at("table", plain_table, {"alt": ["paragraph"]})
    return made


def markdown_rows(lines: Sequence[str], width: int) -> list[Row]:
    tokens = parser().parse("\n".join(lines) + "\n")
    if any(token.level >= DEEPEST - 1 for token in tokens):  # the parser drops what lies deeper
        return [row for line in lines for row in wrap([(line, "")], width)]
    return _blocks(tokens, lines, width)


def parts(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """The tokens of each outermost block. A list counts as its items, so that a long one can be finished by degrees."""
    start = depth = 0
    for index, token in enumerate(tokens):
        if depth == 0 and "_list_" in token.type:
            start = index + 1
            continue
        depth += token.nesting
        if depth == 0:
            yield tokens[start : index + 1]
            start = index + 1


def first_line(token: Token) -> int:
    return token.map[0] if token.map else 0


def language_of(fence: Token) -> str:
    return next(iter(fence.info.split()), "")


def _blocks(tokens: Sequence[Token], lines: Sequence[str], width: int) -> list[Row]:
    """A blank row parts the blocks, except that an item may directly follow prose or another item."""
    rows: list[Row] = []
    previous = ""
    for part in parts(tokens):
        opening = part[0]
        above = lines[first_line(opening) - 1].strip("> " if opening.level > 1 else " ")
        if previous and (opening.type != "list_item_open" or previous == "fence" or not above):
            rows.append(BLANK)
        rows += _block(part, lines, width)
        previous = opening.type
    return rows


def _block(tokens: Sequence[Token], lines: Sequence[str], width: int) -> list[Row]:
    opening, inner = tokens[0], tokens[1:-1]
    match opening.type:
        case "paragraph_open" | "heading_open":
            style = _HEADINGS.get(opening.tag, "bold") if opening.type == "heading_open" else ""
            return [row for line in _inline(inner[0], style) for row in wrap(line, width)]
        case "list_item_open":
            marker = f"{opening.info}{opening.markup} " if opening.info else "• " if opening.level < 2 else "◦ "
            first, *rest = _blocks(inner, lines, width - len(marker)) or [BLANK]
            if first.gutter or first.style:
                return hang([first, *rest], ((marker, "muted"),))
            indent = ((" " * len(marker), ""),)
            return [first._replace(spans=((marker, "muted"), *first.spans)), *hang(rest, indent, indent)]
        case "blockquote_open":
            quoted = _blocks(inner, lines, width - 2) or [BLANK]
            return hang([row._replace(style=f"muted {row.style}") for row in quoted], _QUOTE, _QUOTE)
        case "fence" | "code_block":
            language = language_of(opening)
            return caption_rows(language, width) + code_rows(opening.content.split("\n")[:-1], language, width)
        case "table_open":
            return _table(inner, width)
    return [Row(gutter=(("─" * width, "faint"),))]


def _table(tokens: Sequence[Token], width: int) -> list[Row]:
    records: list[list[list[Span]]] = []
    for token in tokens:
        if token.type == "tr_open":
            records.append([])
        elif token.type == "inline":
            records[-1].append([span for line in _inline(token, "") for span in line])
    aligns = [
        str(token.attrs.get("style", "")).removeprefix("text-align:") for token in tokens if token.type == "th_open"
    ]
    table = Table(records[0], records[1:], aligns)
    return table.head(width) + table.body(records[1:], width)


def _inline(token: Token, base: str) -> list[list[Span]]:
    """The lines of a paragraph. A line break is kept, as in a chat, and a link shows where it leads."""
    lines: list[list[Span]] = [[]]
    styles, target = [base], ""
    for child in token.children or ():
        if child.nesting > 0:
            styles.append(f"{styles[-1]} {_EMPHASIS.get(child.type, '')}")
            if child.type == "link_open":
                target = "" if child.info == "auto" else str(child.attrs["href"])
        elif child.nesting < 0:
            styles.pop()
            if child.type == "link_close" and target and not plain(lines[-1]).endswith(target):
                lines[-1].append((f" ({target})", "muted"))
        elif child.type in ("softbreak", "hardbreak"):
            lines.append([])
        elif child.type == "image":
            lines[-1].append((_inert(f"[image: {child.content}] ({child.attrs['src']})"), "muted"))
        elif child.content:
            style = f"{styles[-1]} literal" if child.type == "code_inline" else styles[-1]
            lines[-1].append((_inert(child.content), style))
    return lines


def _inert(text: str) -> str:
    """The source was cleaned, but an entity or an escaped address can spell a control code anew."""
    return text if text.isprintable() else printable(text).replace("\n", " ").replace("\t", " ")
