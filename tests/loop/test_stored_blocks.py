"""What the model sent goes back as it came, and a block that the API will not take back is never the end."""

from tests.support.api import call, say, think
from tests.support.reading import assert_journal_matches_screen, notices
from tests.support.rules import Refusal, text_of
from thinkchain_tui.commands.handlers.rewind import rewind


async def resumed(project, bench):
    await bench.close()
    return await project.open(resume="")


async def test_rewinding_gets_past_a_stored_block_that_the_api_refuses(api, project):
    refusal = Refusal("messages.3.content.0: Input tag 'novelty' does not match any of the expected tags")
    api.script([think("Hm."), say("One.")], [{"type": "novelty"}, say("Two.")])
    api.otherwise = lambda request: refusal if request.blocks("novelty") else [say("Free.")]
    bench = await project.open()
    assert [await bench.send(text) for text in ("first", "second", "third")] == ["done", "done", "failed"]
    assert "Input tag 'novelty'" in notices(bench)
    bench = await resumed(project, bench)

    assert await bench.send(rewind(bench, 2).text) == "done"

    assert [text_of(message) for message in api.requests[-1].messages] == ["first", "One.", "second"]
    assert len(api.requests[-1].blocks("thinking")) == 1
    assert_journal_matches_screen(bench)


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
