import random
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

from thinkchain_tui import toolkit
from thinkchain_tui.ui.drawing.display import display_blocks
from thinkchain_tui.ui.drawing.markdown import markdown_rows
from thinkchain_tui.ui.drawing.rows import clean_lines, plain, wrap
from thinkchain_tui.ui.drawing.stream import MarkdownStream, markdown_blocks

LINES = [
    *["", "", "", "  ", "plain words", "**bold", "text** and `code`", "# Title", "===", "---", "***", "日本語 👩‍👩‍👧"],
    *["- item", "-", "* other", "  - nested", "1. one", "2) two", "   more", "    indented", "\ttab", "> quote", ">"],
    *[
        "```",
        "```python",
        "  ```",
        "````",
        "~~~",
        "> ```",
        '"""',
        "x = 1  # note",
        "- ```",
        "<div>",
        "[a]: /url",
        "[a]",
    ],
    *["a | b", "--|--", "|-|-|", "| 1 | 2 |", "- a | b", "# a | b", "crlf\r", "\x1b[31mred\x1b[0m \x07"],
]


def rows(blocks, width=40):
    return [row for block in blocks for row in block.rows(width)]


def shown(blocks, width=40):
    return [(plain(row.gutter) + row.text).rstrip() for row in rows(blocks, width)]


@pytest.mark.parametrize("seed", range(4))
def test_a_stream_split_anywhere_equals_one_parse_of_the_whole(seed):
    chance = random.Random(seed)
    for _ in range(100):
        text = "\n".join(chance.choices(LINES, k=chance.randint(1, 14))) + chance.choice(["", "\n"])
        stream, position = MarkdownStream(), 0
        while position < len(text):
            stream.feed(text[position : (position := position + chance.randint(1, 12))])
            rows(stream.blocks())
        stream.close()
        whole = markdown_rows(clean_lines(text.removesuffix("\r\n").removesuffix("\n") + "\n")[:-1], 40)
        assert rows(stream.blocks()) == rows(markdown_blocks(text)), text
        assert shown(stream.blocks()) == [(plain(row.gutter) + row.text).rstrip() for row in whole], text


@pytest.mark.parametrize("text", ["[/x] [b list[int] [/", "<tag>a</tag> <!-- b -->", "<div>", "[a]: /url"])
def test_markup_and_html_show_as_typed(text):
    assert shown(markdown_blocks(text)) == [text]


def test_control_codes_are_inert_even_when_spelt_as_entities_or_addresses():
    text = "".join(shown(markdown_blocks("a\x1b[2Jb &#x202e; &#13; &#10; <http://a.b/%1b%0a> ![&#13;](c)")))
    assert text.startswith("a␛[2Jb") and text.isprintable()


def test_deep_nesting_loses_no_text():
    assert "kept" in "".join(shown(markdown_blocks("> " * 200 + "kept")))


def test_a_narrow_table_wraps_between_words_before_it_breaks_one():
    table = "| Cache read | Cache write | Thinking |\n|---|---|---|\n| 0 | 0 | unknown |"
    assert shown(markdown_blocks(table), 22)[:2] == ["Cache  Cache  Thinking", "read   write"]


def test_a_table_is_aligned_and_becomes_cards_where_it_cannot_fit():
    table = "| Place | Price |\n|---|--:|\n| 日本 | 7 |"
    assert shown(markdown_blocks(table)) == ["Place  Price", "─────  ─────", "日本       7"]
    assert shown(markdown_blocks(table), 11)[:2] == ["Place: 日本", "Price: 7"]


def test_code_is_highlighted_while_it_streams():
    stream = MarkdownStream()
    for line in ["```py\n", "def f():\n", '    s = """a\n', "def b\n", '"""\n', "    return"]:
        stream.feed(line)
        spans = [span for row in rows(stream.blocks()) for span in row.spans]
    assert {("def", "keyword"), ("def b", "string"), ("return", "keyword")} <= set(spans)


@pytest.mark.parametrize("width", [2, 3, 7, 40])
def test_wrapping_keeps_every_character_within_the_width(width):
    text = "wide 日本語の文 e\u0301 👩‍👩‍👧 ❤️ " * 9 + "x" * 90
    wrapped = wrap([(text[:20], "bold"), (text[20:], "")], width)
    assert "".join(row.text for row in wrapped) == text
    assert max(cell_len(row.text.rstrip()) for row in wrapped) <= width


@pytest.mark.parametrize(
    ("start", "unit"), [("", "Some words.\n\n"), ("", "- item\n"), ("```\n", "code\n"), ("", "a ")]
)
def test_the_parser_reads_a_bounded_multiple_of_a_long_stream(start, unit, monkeypatch):
    read, parse = [], MarkdownIt.parse
    monkeypatch.setattr(MarkdownIt, "parse", lambda self, text: read.append(len(text)) or parse(self, text))
    stream = MarkdownStream()
    stream.feed(start)
    for _ in range(200):
        stream.feed(unit * (100 // len(unit)))
        rows(stream.blocks()[-1:])
    assert sum(read) < 20 * 20_000


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (toolkit.diff("a\nb", "a\nc", "f.py"), ["f.py", "   @@ -1,2 +1,2 @@", " 1  a", " 2 -b", " 2 +c"]),
        (toolkit.fields({"a": "1\n2", "long": 3}, "Card"), ["Card", "a     1", "      2", "long  3"]),
        (toolkit.table(["a"], [[1, 2], []]), ["a", "─  ─", "1  2", ""]),
        ({"type": "chart", "text": "[b]"}, ["[b]"]),
        ({"type": "text", "text": "a", "style": ["blink"]}, ["a"]),
        ({"type": "table", "columns": 3}, ['{"type": "table", "columns": 3}']),
        ({"type": "fields", "fields": [1]}, ['{"type": "fields", "fields": [1]}']),
        (None, ["null"]),
    ],
)
def test_display_blocks_are_drawn_and_malformed_ones_fall_back_to_text(block, expected):
    assert shown(display_blocks([block])) == expected


def test_the_panes_import_neither_the_parser_nor_the_highlighter():
    probe = (
        "import sys; from thinkchain_tui.ui.panes import conversation, thinking, timeline;"
        "print([name for name in ('markdown_it', 'pygments') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "[]"
