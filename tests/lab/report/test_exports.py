import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from tests.support.api import say
from tests.support.shop import GET, REFUND, REFUNDS, follow, prompt_of
from thinkchain_tui.cli.eval import command
from thinkchain_tui.lab.evals.revisiting import conversation_of
from thinkchain_tui.lab.report.markdown import COMMENT_LIMIT, markdown
from thinkchain_tui.lab.report.page.document import page
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import CallResult, Header, RunResult, TaskOutline

MARKUP = "`` \\| </details><img src=x> ![a](b) @team www.example.com\n```\n# MARK\x1b[2J"


def made_up(tasks, passes, variants=("baseline",), text="it went wrong"):
    outlines = tuple(TaskOutline(f"{number} {text}", text, expected=("refund",)) for number in range(tasks))
    report = Report(Header("r1", text, 0, outlines, variants, notes=(text,)))
    for key in report.planned_keys:
        failed = RunResult(*key, "failed", (text,), (CallResult(text, {}),), text)
        report.results[key] = RunResult(*key, "passed") if passes(int(key[0].split()[0]), key[1]) else failed
    return report


class Tags(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.found = []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def values(self, name):
        return [attributes[name] for _, attributes in self.found if name in attributes]


def test_markdown_gives_the_verdict_first_and_every_comparison():
    now = made_up(12, lambda number, variant: variant == "terse", ("baseline", "terse"))
    text = markdown([made_up(1, lambda *_: True).findings, now.against(made_up(12, lambda *_: True)).findings])
    assert text.startswith("## ✗ 1 of 2 suites failed\n\n### ✗") and "Left out" not in text
    assert "| `terse` | 12/12 · 100% (76–100%) |" in text and "12 runs called `it went wrong` instead of" in text
    assert re.search(r"`terse` \| `baseline` \| \+100 points .*better", text)
    assert re.search(r"`baseline` \| `report r1` \| −100 points .*worse", text)


@pytest.mark.parametrize(("suites", "tasks", "variants"), [(1, 2000, 1), (20, 60, 1), (120, 1, 1), (2, 1, 300)])
def test_markdown_fits_a_comment_and_counts_what_it_left_out(suites, tasks, variants):
    long = "😀" * 500
    report = made_up(tasks, lambda *_: False, tuple(f"{number}{long}" for number in range(variants)), long)
    text = markdown([report.findings] * suites)
    shown = text.count("\n### ")

    def left_out(noun):
        return sum(map(int, re.findall(rf"Left out: (\d+) {noun}", text)))

    assert len(text.encode()) <= COMMENT_LIMIT and shown + left_out("suite") == suites
    assert text.count(f"\n- ✗ {tasks * variants} run") == shown


def test_markdown_sets_all_words_from_outside_as_code():
    text = markdown([made_up(2, lambda *_: False, ("baseline", MARKUP), MARKUP).findings])
    blocks = MarkdownIt("commonmark").enable("table").parse(text)
    tokens = [token for block in blocks for token in block.children or [block]]
    holders = {token.type for token in tokens if re.search("MARK|@team|<img|www", token.content)}
    assert holders == {"code_inline", "fence"} and "\x1b" not in text


async def test_the_page_reaches_every_transcript_of_a_stopped_report_and_loads_nothing(shop, api):
    api.otherwise = lambda request: follow(request, REFUND if prompt_of(request) == "good" else GET, [say(MARKUP)])
    report = await shop.evaluate({"good": REFUNDS, MARKUP: REFUNDS, "lost": REFUNDS, "unmade": REFUNDS})
    del report.results["unmade", "baseline", 1]
    shop.bench.shared.catalogue.find(report.results["lost", "baseline", 1].conversation).unlink()
    other = replace(report, header=replace(report.header, suite=MARKUP, notes=(MARKUP,)))

    source = page(
        [report.findings, other.against(report).findings],
        lambda run: conversation_of(shop.bench.shared, run).transcript,
    )
    tags = Tags(source)
    ids, marks = tags.values("id"), [each for _, each in tags.found if "mark" in each.get("class", "").split()]
    marks = [each for each in marks if "id" in each or "href" not in each]  # those of the grid
    assert len(ids) == len(set(ids)) and {link[1:] for link in tags.values("href") if link != "b"} <= set(ids)
    assert [each["title"].split(":")[0] for each in marks] == ["passed", "failed", "failed", "not run"] * 2
    assert [each["href"][1:] for each in marks if "href" in each] == [a["id"] for t, a in tags.found if t == "aside"]
    assert not tags.values("src") and not {"script", "link", "img"} & {tag for tag, _ in tags.found}
    for words in ("refund done", "get_order done", "The transcript cannot be shown", "stopped at 3 of 4 runs"):
        assert source.count(words) == 2
    assert "default-src" in source and "against report" in source and "\x1b" not in source


@pytest.mark.parametrize("flag", ["--junit", "--html", "--markdown"])
@pytest.mark.parametrize("name", ["file/report", "folder", "", "new/" + "long" * 100, "dangling"])
def test_a_path_that_cannot_be_written_is_refused_before_any_work(tmp_path, monkeypatch, flag, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "dangling").symlink_to("nowhere/report")
    done = CliRunner().invoke(command, [flag, name])
    assert done.exit_code == 2 and f"Invalid value for '{flag}'" in done.output


def test_two_formats_cannot_share_a_file(tmp_path):
    done = CliRunner().invoke(command, ["--html", f"{tmp_path}/r", "--markdown", f"{tmp_path}/./r"])
    assert done.exit_code == 2 and "--html already writes" in done.output
