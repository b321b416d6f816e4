"""A conversation that outgrows one of the API's limits goes on, and says what it left out."""

from pathlib import Path

import pytest

from tests.support import rules
from tests.support.api import call, say, think
from tests.support.images import file_block, pdf, picture
from tests.support.reading import assert_journal_matches_screen, notices, records
from tests.support.rules import Refusal, placed_blocks
from thinkchain_tui.core.journal.records import Prompt, Recovery
from thinkchain_tui.core.request import fitting
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.journal import read_journal

STUCK = Path(__file__).parents[2] / "fixtures" / "stuck-1"
SMALL = "claude-haiku-4-5"
ANSWER = [think("Hm."), say("Fine.")]


def attached(*files):
    return [{"name": f"file{number}", "blocks": [file_block(data)]} for number, data in enumerate(files)]


def sent(api, kind):
    return [block for _, block in placed_blocks(api.requests[-1]) if block["type"] == kind]


def notes(bench):
    return [recovery.note for recovery in records(bench, Recovery)]


@pytest.fixture(autouse=True)
def answering(api):
    api.otherwise = ANSWER


@pytest.mark.parametrize(("model", "thinking"), [("claude-sonnet-5-6", "high"), ("claude-haiku-5-5", "off")])
async def test_past_100_images_the_oldest_go_and_no_request_is_refused(api, project, model, thinking):
    project.tool("shots", f"return [{file_block(picture())}] * 20")
    project.write("last.png", last := picture(size=(9, 9)))
    api.script(*[[think("More."), call("shots")]] * 5)
    bench = await project.open(model=model, thinking=thinking)
    await bench.send("look")
    assert len(sent(api, "image")) == 100 and not notes(bench)

    assert [await bench.send("@last.png") for _ in range(2)] == ["done", "done"]

    assert len(sent(api, "image")) == 76 and sent(api, "image")[-1] == file_block(last)
    (note,) = notes(bench)
    assert "at most 100 images. Left out from here on: 26 images." in note
    assert api.requests[-1].messages[: len(api.requests[-2].messages)] == api.requests[-2].messages
    assert_journal_matches_screen(bench)


def test_files_are_left_out_before_they_fill_32_mb():
    message = {"role": "user", "content": [file_block(bytes(3 * 2**20))]}  # 4 MB once encoded

    assert fitting.fit([message] * 6, None) is None
    assert "24 MB" in fitting.fit([message] * 7, None).note


async def test_a_gateways_lower_limit_on_bytes_is_met_when_it_refuses(api, project):
    too_large = Refusal("<html>413</html>", 413)
    api.otherwise = lambda request: too_large if len(request.blocks("image")) > 2 else ANSWER
    bench = await project.open()

    for side in (200, 201, 202):
        assert await bench.send("look", attached(picture(size=(side, side)).ljust(9000))) == "done"

    assert sent(api, "image")[-1] == file_block(picture(size=(202, 202)).ljust(9000)) and len(notes(bench)) == 1


async def test_a_smaller_model_takes_fewer_pages(api, project):
    bench = await project.open()
    await bench.send("read", attached(pdf(101), short := pdf(3)))
    bench.shared.configure("model", SMALL)

    assert await bench.send("again") == "done"

    assert sent(api, "document") == [file_block(short)] and "100 PDF pages" in notes(bench)[0]


@pytest.mark.parametrize("data", [pdf()[:200], pdf(password="x"), pdf(700)], ids=["cut", "encrypted", "long"])
async def test_a_pdf_that_was_saved_unchecked_is_left_out(api, project, data):
    bench = await project.open()
    bench.conversation.save(Prompt("read", tuple(attached(data, whole := pdf()))))

    assert await bench.send("hello?") == "done"

    assert sent(api, "document") == [file_block(whole)] and "1 PDF" in notes(bench)[0]


@pytest.mark.parametrize(
    ("text", "files", "limit"),
    [("x" * 800_001, [], "800,000 characters"), ("", [picture()] * 101, "100 images"), ("", [pdf(101)], "100 PDF")],
    ids=["text", "images", "pages"],
)
async def test_a_prompt_that_no_request_could_hold_is_not_saved(project, text, files, limit):
    bench = await project.open(model=SMALL)

    with pytest.raises(UserError, match=f"not sent: .* over the limit of {limit}"):
        bench.send(text, attached(*files))

    assert not bench.conversation.tree.entries


@pytest.mark.parametrize(
    ("sizes", "gone"), [((50, 45, 3), "a"), ((5, 5, 100), "c"), ((30, 1, 60), "a")], ids=["old", "new", "room for new"]
)
async def test_when_the_context_overflows_long_texts_are_cut_down_to_their_ends(api, project, monkeypatch, sizes, gone):
    monkeypatch.setattr(rules, "CHARACTERS_A_TOKEN", 0.5)  # the small model then holds 100,000 characters
    bench = await project.open()
    for name, size in zip("abc", sizes, strict=True):
        project.write(f"{name}.log", f"{'.' * size * 500}MIDDLE OF {name}{'.' * size * 500}END OF {name}")
    await bench.send("@a.log")
    await bench.send("@b.log")
    bench.shared.configure("model", SMALL)

    assert await bench.send("@c.log") == "done"

    seen = str(api.requests[-1].messages)
    assert [name for name in "abc" if f"MIDDLE OF {name}" not in seen] == [gone] and f"END OF {gone}" in seen
    (note,) = notes(bench)
    assert api.refused.pop() in note and f"@{gone}.log" in note
    bench.shared.configure("model", "claude-sonnet-5-6")
    assert await bench.send("and back") == "done"


@pytest.mark.parametrize(("name", "images"), [("failed-image", 1), ("cut-pdf", 0), ("many-images", 75)])
async def test_a_conversation_that_the_first_release_left_stuck_goes_on(api, project, name, images):
    bench = await project.open()
    for entry in read_journal(STUCK / f"{name}.jsonl").entries:
        bench.conversation.save(entry.record)
    assert "The API refused the request" in notices(bench)

    assert await bench.go_on() == "done"

    assert (len(sent(api, "image")), sent(api, "document")) == (images, [])
