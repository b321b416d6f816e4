"""Source code as spans, by Pygments, which is imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from thinkchain_tui import lazy
from thinkchain_tui.ui.drawing.rows import Span

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LONGEST_LINE = 1000
"""Lexers backtrack, and a longer line is data that nobody reads for its colours."""

_STYLES = {
    ("Comment",): "comment",
    ("Comment", "Preproc"): "keyword",
    ("Keyword",): "keyword",
    ("Keyword", "Constant"): "number",
    ("Keyword", "Type"): "type",
    ("Operator", "Word"): "keyword",
    ("Literal", "String"): "string",
    ("Literal", "Number"): "number",
    ("Name", "Attribute"): "type",
    ("Name", "Builtin"): "type",
    ("Name", "Class"): "type",
    ("Name", "Decorator"): "function",
    ("Name", "Exception"): "type",
    ("Name", "Function"): "function",
    ("Name", "Tag"): "function",
    ("Generic", "Deleted"): "error",
    ("Generic", "Error"): "error",
    ("Generic", "Heading"): "bold",
    ("Generic", "Inserted"): "success",
    ("Generic", "Prompt"): "muted",
    ("Generic", "Subheading"): "function",
}


class CodeLine(NamedTuple):
    spans: list[Span]
    is_closed: bool
    """No string or comment runs on past its end, so a lexer could start afresh on the next line."""


def highlight(lines: Sequence[str], language: str) -> list[CodeLine]:
    lexer = _lexer(name) if language and (name := _names().get(language.lower())) else None
    if lexer is None or any(len(line) > LONGEST_LINE for line in lines):
        return [CodeLine([(line, "")], True) for line in lines]
    done: list[CodeLine] = []
    spans: list[Span] = []
    for _, token, value in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        style = _style(token)
        for index, text in enumerate(value.split("\n")):
            if index:
                done.append(CodeLine(spans, style not in ("string", "comment")))
                spans = []
            if spans and spans[-1][1] == style:
                spans[-1] = (spans[-1][0] + text, style)
            elif text:
                spans.append((text, style))
    is_faithful = ["".join(text for text, _ in line.spans) for line in done] == list(lines)
    return done if is_faithful else highlight(lines, "")  # a few lexers drop or reorder text


@cache
def _style(token: tuple[str, ...]) -> str:
    return _STYLES.get(token[:2]) or _STYLES.get(token[:1], "")


@cache
def _names() -> dict[str, str]:
    """Lexers by alias and by file ending. Asking Pygments for an unknown name would scan every installed package."""
    built_in = lazy.pygments.lexers.get_all_lexers(plugins=False)
    lexers = [(aliases, patterns) for _, aliases, patterns, _ in built_in if aliases]
    endings = {pattern.removeprefix("*."): aliases[0] for aliases, patterns in lexers for pattern in patterns}
    return endings | {alias: alias for aliases, _ in lexers for alias in aliases}


@cache
def _lexer(name: str) -> Lexer:
    return lazy.pygments.lexers.get_lexer_by_name(name)
