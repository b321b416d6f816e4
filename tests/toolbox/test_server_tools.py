"""Tools that the API runs, and code there that calls the project's tools."""

import json
import threading

import pytest

from tests.support.api import (
    Reply,
    call,
    event,
    finds,
    from_code,
    printed,
    say,
    server_call,
    server_result,
    think,
)
from tests.support.commands import perform
from tests.support.images import file_block, picture
from tests.support.person import ScriptedPerson
from tests.support.reading import assert_journal_matches_screen, notices, records, statuses
from tests.support.rules import Refusal, text_of
from tests.support.screen import on_screen
from tests.support.waiting import until
from thinkchain_tui.core.journal.records import Trial
from thinkchain_tui.core.transcript.server_results import read_result
from thinkchain_tui.plain.narration import Narrator
from thinkchain_tui.plain.printer import Printer
from thinkchain_tui.store.export import export

CODE = ["code_execution_20260120"]
PAGE = {"type": "web_search_result", "title": "Tides <b>", "url": "https://example.org/t", "encrypted_content": "x"}
CITATION = {"type": "web_search_result_location", "title": PAGE["title"], "url": PAGE["url"], "encrypted_index": "y"}


def script_everything(api, project):
    """A tool search, a web search that pauses, code that calls a tool twice, and an answer with a citation."""
    project.tool("depth", "return f'{kwargs[\"text\"]}: 4 m'", defer_loading=True, allowed_callers=CODE)
    web, code = server_call("web_search", query="tide tables"), server_call("code_execution", code="await depth()")
    answer = [say("High water is "), say("at noon") | {"citations": [CITATION]}, say(", so sail then.")]
    api.script(
        Reply([think("Hm."), *finds("depth", query="water depth"), web], "pause_turn"),
        Reply(
            [server_result(web, [PAGE]), code, from_code(code, call("depth", text="dock"))],
            usage={"server_tool_use": {"web_search_requests": 1}},
            container="box",
        ),
        [from_code(code, call("depth", text="bar"))],
        [printed(code, "deep enough"), *answer],
    )


def states(bench):
    return [
        call.state for turn in bench.conversation.transcript.turns for step in turn.steps for call in step.all_calls
    ]


async def test_a_turn_with_every_kind_of_call_is_resumed_priced_told_and_exported(api, project, capsys):
    script_everything(api, project)
    bench = await project.open(server_tools="web_search")
    bench.listen(Narrator(Printer(lambda: None)).tell)

    assert await bench.send("go") == "done"

    assert [request.body.get("container") for request in api.requests] == [None, None, "box", "box"]
    assert [text_of(result) for result in api.requests[-1].results] == ["dock: 4 m", "bar: 4 m"]
    (turn,) = bench.conversation.transcript.turns
    assert states(bench) == ["ok"] * 5 and turn.steps[-1].words == "High water is at noon, so sail then."
    assert turn.usage.cost == pytest.approx(4 * 0.003 + 0.01)
    assert_journal_matches_screen(bench)
    told = capsys.readouterr().out
    assert 'Call on the server: web_search {"query": "tide tables"}' in told and "Call from code: depth" in told
    assert "Answer: High water is at noon, so sail then.\nSource: [1] Tides <b> · https://example.org/t" in told
    for kind in ("md", "html"):
        exported = export(kind, "id", bench.conversation.tree)
        for text in ("water depth", "Found depth", "on the server", "from code", "deep enough", "at noon [1], so"):
            assert text in exported
    assert "Tides &lt;b&gt;" in exported and "Tides <b>" not in exported


async def test_the_panes_fill_in_a_card_whose_result_comes_steps_later(api, project):
    script_everything(api, project)
    api.replies[-1].insert(0, gate := threading.Event())
    async with on_screen(project.workbench(server_tools="web_search")) as screen:
        await screen.send("go")
        await screen.see("bar: 4 m", "○ code_execution · server")
        gate.set()
        await screen.see(
            "✓ code_execution · server", "deep enough", "↳ ✓ depth  dock", "✓ search water depth", "Found depth"
        )
        await screen.see("High water is at noon [1], so sail then.", "[1] Tides <b>", "deferred")


async def test_a_call_from_code_needs_approval_and_code_gets_only_text(api, project):
    project.tool("writer", "open('ran', 'w')", allowed_callers=CODE)
    project.tool("chart", f"return [{file_block(picture())}]", read_only=True, allowed_callers=CODE)
    code = server_call("code_execution", code="...")
    calls = [from_code(code, call("writer")), from_code(code, call("chart"))]
    api.script(Reply([code, *calls], container="box"), [printed(code, "", 1), say("No.")])
    bench = await project.open(yes=False, person=(person := ScriptedPerson()))

    assert await bench.send("go") == "done"

    assert len(person.asked) == 1 and not (project.dir / "ran").exists()
    assert states(bench) == ["error", "denied", "ok"]
    assert "cannot be sent" in text_of(api.requests[1].results[1])


@pytest.mark.parametrize("then", ["prompt", "continue", "resume", "compact", "trial"])
async def test_code_that_was_left_waiting_never_blocks_the_conversation(api, project, then):
    project.tool("slow", "open('began', 'w'); time.sleep(60)", allowed_callers=CODE)
    code = server_call("code_execution", code="await slow()")
    api.script(Reply([think("Hm."), code, from_code(code, call("slow"))], container="box"))
    api.otherwise = [think("So."), say("Fine.")]
    bench = await project.open()
    turn = bench.send("go")
    await until((project.dir / "began").exists)
    bench.conversation.cancel()
    await turn
    assert statuses(bench) == ["interrupted"]

    if then in ("continue", "trial"):
        api.script([printed(code, "late"), say("Done.")])
        assert await bench.go_on() == "done" and api.requests[-1].body["container"] == "box"
    if then == "trial":
        await perform(bench, "trials", "1 2")
        assert records(bench, Trial)[0].samples[0]["choice"] == "no tool" and "container" not in api.requests[-1].body
    if then == "resume":
        await bench.close()
        bench = await project.open(resume=bench.conversation.journal.id)
    if then == "compact":
        assert await bench.compact() == "done"

    assert await bench.send("again") == "done" and not api.requests[-1].dropped
    assert states(bench)[0] == ("ok" if then in ("continue", "trial") else "interrupted")
    assert_journal_matches_screen(bench)


@pytest.mark.parametrize("stop", ["tool_use", "pause_turn"])
async def test_an_expired_container_is_given_up_and_the_turn_goes_on(api, project, stop):
    project.tool("mine", "return 'ok'", allowed_callers=CODE)
    code = server_call("code_execution", code="...")
    blocks = [code, from_code(code, call("mine"))] if stop == "tool_use" else [code]
    api.script(Reply(blocks, stop, container="box"), Refusal("Container box has expired."), [say("Fine.")])
    bench = await project.open()

    assert await bench.send("go") == "done", notices(bench)

    assert "container" not in api.requests[-1].body and not api.requests[-1].blocks("server_tool_use")
    assert_journal_matches_screen(bench)


async def test_calls_from_code_may_arrive_whole_at_the_start_of_a_stream(api, project):
    project.tool("mine", "return 'ok'", allowed_callers=CODE)
    code = server_call("code_execution", code="...")
    whole = from_code(code, {"type": "tool_use", "id": "toolu_whole", "name": "mine", "input": {}})
    message = {"content": [whole], "stop_reason": "tool_use", "container": {"id": "box"}}
    api.script(Reply([code], "pause_turn"), event("message_start", message=message) + event("message_stop"))
    api.script([printed(code, "1"), say("Done.")])
    bench = await project.open()

    assert await bench.send("go") == "done" and states(bench) == ["ok", "ok"]
    assert api.requests[-1].body["container"] == "box"


@pytest.mark.parametrize(
    ("content", "text", "is_error"),
    [
        ({"type": "web_fetch_tool_result_error", "error_code": "url_not_accessible"}, "url_not_accessible", True),
        (
            {
                "type": "web_fetch_result",
                "url": "u",
                "content": {"title": "T", "source": {"type": "text", "data": "D"}},
            },
            "T · u\nD",
            False,
        ),
        ({"stdout": "a\n", "stderr": "b", "return_code": 2, "content": []}, "a\nb\nExit code 2", True),
        ({"stdout": "", "return_code": 0, "content": [{"file_id": "f"}]}, "Made 1 file: f", False),
        ({"tool_references": []}, "Found no tool.", False),
        ({"unheard_of": 1}, json.dumps({"unheard_of": 1}, indent=2), False),
    ],
)
def test_each_kind_of_result_reads_as_text(content, text, is_error):
    assert read_result({"type": "any_tool_result", "content": content}) == (text, is_error)
