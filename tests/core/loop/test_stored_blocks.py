"""What the model sent goes back as it came, and a block that the API will not take back is never the end."""

import pytest

from tests.support.api import call, say, think
from tests.support.images import file_block, pdf, picture
from tests.support.reading import assert_journal_matches_screen, notices, records
from tests.support.rules import BINDING_CONTROLS, Refusal, Request, check, placed_blocks, text_of
from thinkchain_tui.commands.handlers.rewind import rewind
from thinkchain_tui.core.journal.records import Recovery, Result
from thinkchain_tui.core.request.history import History


async def resumed(project, bench):
    await bench.close()
    return await project.open(resume="")


def refusing(kind, refusal):
    """Answers unless the request holds a block of that kind. `refusal` is given the paths of all such blocks."""

    def answer(request):
        paths = [path for path, block in placed_blocks(request) if block["type"] == kind]
        return refusal(paths) if paths else [think("Hm."), say("Free.")]

    return answer


def in_words(paths):
    return Refusal(f"{paths[0]}: this does not match what was expected")


def in_details(paths):
    return Refusal("It is corrupt.", details={"error_code": "media_processing_failed", "paths": paths})


@pytest.mark.parametrize(
    ("kind", "refusal", "told"),
    [
        ("novelty", in_words, "1 novelty block"),
        ("tool_use", in_words, "1 shot call"),
        ("tool_result", in_words, "1 tool result"),
        ("image", in_details, "2 images"),
        ("image", in_words, "2 images"),
        ("image", lambda paths: Refusal("Could not process image"), "2 images"),
        ("image", lambda paths: Refusal("messages.1.content.90.image.source: too wide"), "2 images"),
        ("image", lambda paths: Refusal("messages.0.content.0.image.source: too wide"), "2 images"),
        ("tool_result", lambda paths: Refusal("messages.2: unexpected id"), "1 tool result"),
        ("document", lambda paths: Refusal("The PDF specified was not valid."), "1 PDF"),
    ],
)
async def test_a_refused_block_is_left_out_once_and_for_good(api, project, kind, refusal, told):
    project.tool("shot", f"return {[file_block(picture()), file_block(picture()), file_block(pdf())]}")
    api.script([think("Look."), {"type": "novelty"}, call("shot")], [think("Hm."), say("Seen.")])
    bench = await project.open()
    await bench.send("first")
    api.otherwise = refusing(kind, refusal)

    assert await bench.send("second") == "done"
    bench = await resumed(project, bench)
    assert await bench.send("third") == "done"

    (recovery,) = records(bench, Recovery)
    assert f"Left out from here on: {told}." in recovery.note and len(api.requests) == 5
    assert "Left out, because" in str(api.requests[-1].messages) and "Seen." in str(api.requests[-1].messages)
    assert len(records(bench, Result)[0].content) == 3
    assert_journal_matches_screen(bench)


async def test_with_no_path_only_the_files_that_were_never_accepted_are_suspected(api, project):
    old, new = picture(), picture(size=(9, 9))
    project.write("old.png", old)
    project.write("new.png", new)
    api.script([think("Hm."), say("Seen.")], Refusal("Could not process image"), [say("Fine.")])
    bench = await project.open()

    assert [await bench.send(text) for text in ("@old.png", "@new.png")] == ["done", "done"]

    assert api.requests[-1].blocks("image") == [file_block(old)]
    assert len(api.requests[-1].blocks("thinking")) == 1 and BINDING_CONTROLS not in api.requests[-1].betas


@pytest.mark.parametrize("words", ["Your balance is too low. See the documentation.", "tools.0: bad image parameter"])
async def test_a_refusal_that_is_not_about_the_history_leaves_it_whole(api, project, words):
    api.script(Refusal(words))
    bench = await project.open()

    assert await bench.send("see", [{"name": "both", "blocks": [file_block(pdf()), file_block(picture())]}]) == "failed"
    assert not records(bench, Recovery)


@pytest.mark.parametrize("words", ["messages.1.content.0: odd", "`thinking` blocks cannot be modified."])
async def test_thinking_that_is_refused_is_no_longer_sent(api, project, words):
    api.script([think("Hm."), say("One.")], Refusal(words), [say("Two.")])
    bench = await project.open()

    assert [await bench.send(text) for text in ("first", "second")] == ["done", "done"]

    assert not api.requests[-1].blocks("thinking") and records(bench, Recovery) == [Recovery("strip")]


async def test_a_refusal_that_outlasts_its_block_ends_the_turn_and_a_rewind_brings_the_block_back(api, project):
    api.script([say("One.")], *[Refusal("messages.0.content.0: never")] * 2, [say("Two.")])
    bench = await project.open()

    assert [await bench.send(text) for text in ("first", "second")] == ["done", "failed"]
    assert "never" in notices(bench)

    assert await bench.send((await rewind(bench, 2)).text) == "done"
    assert [text_of(message) for message in api.requests[-1].messages] == ["first", "One.", "second"]


async def test_the_image_of_a_failed_result_follows_the_results(api, project):
    api.script([call("think", thought="a"), call("think", thought="b")], [say("Seen.")])
    bench = await project.open()
    await bench.send("go")
    prompt, reply = (entry.record for entry in bench.conversation.tree.branch[:2])
    shot = file_block(picture())
    failed = Result(reply.content[0]["id"], "think", "error", (say("No such button."), shot), 0, 0)

    messages = History([prompt, reply, failed]).messages

    check(Request({**api.requests[-1].body, "messages": messages}, set()))
    first, _, _, moved = messages[-1]["content"]
    assert (first["is_error"], text_of(first)[:15], moved) == (True, "No such button.", shot)


async def test_signed_thinking_with_control_codes_goes_back_unchanged_even_after_a_resume(api, project):
    thought = " \x1b[31mred\x1b]0;title\x07 \x00\x08\x7f\x85\x9b \r\n\r\t\u2028\u202e\ufeff [/x]\n"
    api.script([think(thought), call("think", thought="a")], [say("One.")], [say("Two.")])
    bench = await project.open()
    assert await bench.send("first") == "done"

    assert await (await resumed(project, bench)).send("second") == "done"

    for request in api.requests[1:]:
        (block,) = request.blocks("thinking")
        assert (block["thinking"], block["signature"]) == (thought, api.requests[0].last_signature)
        assert not request.dropped
