"""HTML in which every string is text. Only `element`, the highlighter and the Markdown renderer make markup."""

import html
from collections.abc import Iterable
from dataclasses import dataclass

import pygments
from markdown_it import MarkdownIt
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from thinkchain_tui.core.display.plain_text import printable_block
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import printable

LONGEST_HIGHLIGHT = 100_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_DIFF_LINES = {"+": "added", "-": "removed", "@": "hunk"}


@dataclass(frozen=True, slots=True)
class Html:
    source: str


def element(selector: str, *children: Html | str | None, **attributes: str) -> Html:
    """`selector` is a tag and its classes, as in CSS. It is the one argument that must not come from outside."""
    tag, *classes = selector.split(".")
    attributes = {"class": " ".join(classes), **attributes} if classes else attributes
    opening = "".join([tag, *(f' {name}="{html.escape(printable(value))}"' for name, value in attributes.items())])
    content = "".join(
        each.source if isinstance(each, Html) else html.escape(printable(each or "")) for each in children
    )
    return Html(f"<{opening}>" if tag in ("img", "input", "meta") else f"<{opening}>{content}</{tag}>")


def prose(text: str) -> Html:
    """Markdown, with raw HTML shown as text and an image left as a link."""
    return element("div.prose", Html(_MARKDOWN.render(printable(text))))


def code(text: str, language: str = "") -> Html:
    return element("pre", element("code", Html(_highlighted(printable(text), language))))


def images(content: Iterable[Json]) -> list[Html]:
    found = []
    for block in content:
        match block:
            case {"type": "image", "source": {"media_type": kind, "data": str(data)}} if kind in IMAGE_TYPES:
                found.append(element("img", src=f"data:{kind};base64,{data}", alt="An image"))
    return found


def display(block: object) -> Html:
    match printable_block(block):
        case {"type": "heading", "text": text}:
            return element("h4", text)
        case {"type": "markdown", "text": text}:
            return prose(text)
        case {"type": "code", "text": text, "language": language}:
            return code(text, language)
        case {"type": "diff", "text": text, "path": path}:
            lines = (element(f"span.{_DIFF_LINES.get(line[:1], 'same')}", line, "\n") for line in text.split("\n"))
            return _titled(path, element("pre.diff", *lines))
        case {"type": "table", "columns": columns, "rows": rows}:
            return element("table", _row("th", columns), *(_row("td", row) for row in rows))
        case {"type": "fields", "title": title, "fields": pairs}:
            items = (each for label, value in pairs for each in (element("dt", label), element("dd", value)))
            return _titled(title, element("dl", *items))
        case other:
            return element("p.verbatim", other["text"])


def _titled(title: str, body: Html) -> Html:
    return element("figure", element("figcaption", title), body) if title else body


def _row(tag: str, cells: Iterable[str]) -> Html:
    return element("tr", *(element(tag, cell) for cell in cells))


def _highlighted(text: str, language: str, _attributes: str = "") -> str:
    try:
        lexer = get_lexer_by_name(language if len(text) <= LONGEST_HIGHLIGHT else "", stripnl=False)
    except ClassNotFound:
        return html.escape(text)
    return pygments.highlight(text, lexer, _FORMATTER).removesuffix("\n")


_FORMATTER = HtmlFormatter(nowrap=True)
_MARKDOWN = MarkdownIt("js-default", {"html": False, "highlight": _highlighted}).disable("image")
