"""A web page's main content, as Markdown."""

import codecs
import re
from dataclasses import dataclass
from typing import Any

from thinkchain_tui.decoding import decode
from tools._text import guess_views
from tools._web import MAX_BYTES, Download, fetch
from tools._words import plural
from tools.base import BaseTool, Block, ToolError, fields

PAGE_CHARACTERS = 20_000
SHORT_PAGE = 1000
HTML = ("text/html", "application/xhtml+xml")


@dataclass(frozen=True)
class Article:
    title: str
    url: str
    content: str
    page: int
    pages: int
    cut: bool
    guess: str

    def __str__(self) -> str:
        parts = [f"Title: {self.title}\nURL: {self.url}" if self.title else f"URL: {self.url}", self.content]
        if self.page < self.pages:
            parts.append(f"[Page {self.page} of {self.pages}. Continue with page={self.page + 1}.]")
        if self.cut:
            parts.append(f"[Only the first {MAX_BYTES // 1_000_000} MB were downloaded.]")
        if self.guess:
            parts.append(f"[{self.guess}]")
        return "\n\n".join(parts)


class WebScraper(BaseTool):
    name = "webscrapertool"
    description = (
        "Fetch a URL and return the page's main content as Markdown, without menus or adverts. Plain text and JSON "
        "come back as they are. It runs no JavaScript and reads no PDFs. Long content comes in pages."
    )
    input_schema = {
        "type": "object",
        "properties": {
            "url": {"type": "string", "description": "An http:// or https:// address."},
            "page": {"type": "integer", "minimum": 1, "description": "Which page of long content. Default 1."},
        },
        "required": ["url"],
    }
    category = "web"
    read_only = True
    timeout = 60

    def execute(self, url: str, page: int = 1) -> Article:
        download = fetch(url.strip(), self.context)
        if download.status >= 300:
            raise ToolError(f"{download.url} answered HTTP {download.status}.")
        title, (content, guess) = "", _text_of(download)
        if download.media_type in HTML:
            title, content = _main_content(content, download.url)
        if not content.strip():
            raise ToolError(f"{download.url} has no readable text. It may need JavaScript.")
        pages = _paginate(content)
        if page > len(pages):
            raise ToolError(f"The content has only {plural(len(pages), 'page')}.")
        return Article(title, download.url, pages[int(page) - 1], int(page), len(pages), download.cut, guess)

    def render(self, arguments: dict[str, Any], result: Article | None) -> list[Block]:
        if result is None:
            return []
        extent = f"{plural(len(result.content.split()), 'word')}, page {result.page} of {result.pages}"
        return [fields({"URL": result.url, "Read": extent}, title=result.title), *guess_views(result.guess)]


def _text_of(download: Download) -> tuple[str, str]:
    """The text in the encoding that the server or the page declares, and a note if it had to be assumed instead."""
    from bs4.dammit import EncodingDetector

    decoded = decode(download.body)
    if decoded.is_binary or download.media_type == "application/pdf":
        raise ToolError(f"{download.url} is not text ({download.media_type}).")
    declared = EncodingDetector.find_declared_encoding(download.body, is_html=download.media_type in HTML)
    for charset in () if decoded.bom else filter(None, (download.charset, declared)):
        try:
            mislabelled = codecs.lookup(charset).name in ("iso8859-1", "ascii")
            return download.body.decode("cp1252" if mislabelled else charset, "replace"), ""
        except (LookupError, ValueError):
            continue
    return decoded.text, decoded.note("The page")


def _main_content(html: str, url: str) -> tuple[str, str]:
    import trafilatura
    from trafilatura.settings import Extractor

    tree = trafilatura.load_html(html)
    if tree is None:  # a fragment, or text served as HTML
        return "", html
    title = " ".join((tree.findtext(".//title") or "").split())
    tree.make_links_absolute(url, handle_failures="ignore")
    options = Extractor(output_format="markdown", links=True, comments=False)
    versions = []
    for least in (1, options.min_extracted_size):  # below this size trafilatura drops the markup and keeps more text
        options.min_extracted_size = least
        versions.append(trafilatura.extract(tree, options=options, prune_xpath="//nav | //footer") or "")
        if len(versions[0]) > SHORT_PAGE:
            break
    return title, max(versions, key=lambda version: len(re.findall(r"\w+", version)))


def _paginate(content: str) -> list[str]:
    """Pages that end at a line's end where one is near."""
    pages, start = [], 0
    while len(content) - start > PAGE_CHARACTERS:
        limit = start + PAGE_CHARACTERS
        end = content.rfind("\n", start + PAGE_CHARACTERS // 2, limit) + 1 or limit
        pages.append(content[start:end])
        start = end
    return [*pages, content[start:]]
