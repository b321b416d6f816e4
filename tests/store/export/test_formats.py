import json

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.codec import decode
from thinkchain_tui.core.journal.records import Aside, Compaction, Notice, Options, Prompt, Reply, Result, Usage
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.store.export import export

IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
AWKWARD = [
    "<script>MARK</script>",
    '"><img src=x onerror=MARK>',
    "```\n````\n<iframe>MARK",
    "~~~\nMARK, and the fence is left open",
    "![MARK](https://example.test/pixel.png)",
    "[MARK]: https://example.test/pixel.png\n\n![MARK]",
    "a | b\n--|--\n`x | <img src=MARK>` | c",
    "\t<img src=MARK>",
    "[MARK](javascript:alert(1)) \x1b[2J \ud800",
]


def reply(*content, start=0):
    spans = tuple((start + 1 + index, start + 2 + index) for index in range(len(content)))
    return Reply(Options("model", 1), content, "end_turn", start, spans[-1][1], Usage(10, 5), spans)


def conversation(text):
    """One that has the text wherever text can be."""
    said = {"type": "text", "text": text}
    display = (
        *(toolkit.text(text), toolkit.markdown(text), toolkit.code(text, text), toolkit.diff("", text, text)),
        *(toolkit.table([text], [[text]]), toolkit.fields({text: text}, text), {"type": text}),
    )
    tree = Tree()
    for record in (
        Prompt(text, ({"name": text, "blocks": [said]},)),
        reply(
            {"type": "thinking", "thinking": text}, {"type": "tool_use", "id": "1", "name": text, "input": {text: text}}
        ),
        Aside("1", True, Prompt(text)),
        Aside("1", True, reply(said, start=3)),
        Result("1", text, "error", (said, IMAGE), 3, 6, display, text, text),
        reply(said, {"type": "text", "text": "- a list"}, said, start=6),
        Notice("error", text),
        Compaction(text),
        Prompt("LAST"),
    ):
        tree.add(record)
    return tree


@pytest.mark.parametrize("text", AWKWARD)
@pytest.mark.parametrize("kind", ["html", "md"])
def test_text_stays_text_and_nothing_is_loaded(kind, text):
    document = export(kind, "id", conversation(text)).encode().decode()
    page = BeautifulSoup(document if kind == "html" else MarkdownIt().enable("table").render(document), "html.parser")
    assert not page.select("script, iframe, link, [onerror], [href^=javascript]") and "\x1b" not in document
    assert [each["src"] for each in page.select("[src]")] == (["data:image/png;base64,AAAA"] if kind == "html" else [])
    assert page.get_text().count("MARK") >= 20
    assert page.select("h2")[-1].get_text() == "Turn 2"


@pytest.mark.parametrize(
    "link",
    [
        *("[x](javascript:alert(1))", "[x](JaVaScRiPt:a)", "[x](&#106;avascript&colon;a)", "[x](<java&Tab;script:a>)"),
        *(
            "<vbscript:a>",
            "[x](data:text/html,a)",
            "[x](file:///etc)",
            "[x]\n\n[x]: javascript:a",
            "![x](javascript:a)",
        ),
    ],
)
def test_a_link_that_could_run_something_is_shown_as_source(link):
    assert f"```markdown\n{link}\n```" in export("md", "id", conversation(link))


def test_the_page_draws_markdown_cards_and_the_waterfall():
    document = export("html", "id", conversation("**bold**"))
    page = BeautifulSoup(document, "html.parser")
    assert page.select_one("meta[http-equiv]")["content"].startswith("default-src 'none'") and "url(" not in document
    assert page.select(".thought strong") and page.select(".card .added") and not page.select(".prompt strong")
    assert [label.text for label in page.select(".lane .label")] == ["Step 1", "**bold**", "Side step 1", "Step 2"]
    assert page.select_one(".lane .tool")["style"] == "left:30.00%;width:30.00%"


def test_a_model_s_harmless_markdown_stays_markdown():
    answer = "**Bold**, [web](https://a.test/b:c), [file](a/b#c), and `<b>`:\n\n```html\n<script></script>\n```"
    assert "### Step 2, after" in (document := export("md", "id", conversation(answer)))
    assert f"\n\n{answer}\n\n- a list" in document


def test_json_holds_the_current_branch_as_the_journal_does():
    tree = conversation("text")
    tree.move_to(tree.branch[-2].id)
    data = json.loads(export("json", "id", tree))
    assert data["format"] == 1 and [decode(each) for each in data["entries"]] == tree.branch


def test_blocks_of_any_shape_become_aligned_plain_text():
    ragged = {"type": "table", "columns": ["名前", "b"], "rows": [["x", 1, None], []]}
    blocks = [{"type": "heading", "text": "Head"}, ragged, toolkit.fields({"a": "1\n2"}), {"type": "code"}, 7]
    assert plain_text(blocks) == 'Head\n名前  b\nx     1  null\n\n\na:  1\n    2\n\n{"type": "code"}\n\n7'
    assert plain_text([toolkit.table(("a", "b"), [("x" * 60, 1)])]) == f"a:  {'x' * 60}\nb:  1"


def test_the_waterfall_shows_a_wait_for_approval_and_leaves_it_out_of_the_tool_s_time():
    tree = Tree()
    tree.add(Prompt("Go"))
    tree.add(reply({"type": "tool_use", "id": "1", "name": "edit", "input": {}}))
    tree.add(Result("1", "edit", "ok", (), 2, 10, waits=((3, 8),)))
    lane = BeautifulSoup(export("html", "id", tree), "html.parser").select(".lane")[-1]
    assert lane.select_one(".approval")["style"] == "left:30.00%;width:50.00%"
    assert lane.select_one(".note").text == "3.0s"
