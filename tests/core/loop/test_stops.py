import pytest

from tests.support.api import Reply, call, raw_call, say, search, think
from tests.support.reading import notices, statuses
from tests.support.rules import text_of


@pytest.mark.parametrize(
    ("stop", "message"),
    [
        ("model_context_window_exceeded", "/compact makes room"),
        ("brand_new", "does not know: brand_new"),
    ],
)
async def test_an_abnormal_stop_runs_nothing_and_the_conversation_goes_on(api, project, stop, message):
    api.script(Reply([think("Hm."), call("createfolderstool", folder_paths=["made"])], stop), [say("Fine.")])
    bench = await project.open()

    assert await bench.send("go") == "failed"

    assert message in notices(bench)
    assert statuses(bench) == ["skipped"]
    assert not (project.dir / "made").exists()
    assert await bench.send("again") == "done"


@pytest.mark.parametrize(("broken", "ending"), [(2, "done"), (3, "failed")])
async def test_a_reply_that_broke_its_schema_is_discarded_paid_for_and_asked_for_again(api, project, broken, ending):
    reply = Reply([call("createfolderstool", folder_paths=["BROKEN"])], "schema_enforcement_failed")
    api.script(*[reply] * broken)
    api.otherwise = [say("Fine.")]
    bench = await project.open()

    assert await bench.send("go") == ending

    assert (len(api.requests), bench.conversation.tree.spent.input) == (3, 3000)
    assert await bench.send("again") == "done"
    assert "BROKEN" not in str(api.requests[-1].body) and not (project.dir / "BROKEN").exists()


async def test_a_refusal_is_explained_and_its_partial_reply_is_discarded(api, project):
    details = {"type": "refusal", "category": "cyber", "explanation": "It could cause harm."}
    api.script(Reply([say("Sure, first"), call("think", thought="x")], "refusal", details=details), [say("Fine.")])
    bench = await project.open()

    assert await bench.send("go") == "failed"
    assert await bench.send("something else") == "done"

    assert "declined to answer (cyber). It could cause harm." in notices(bench)
    assert bench.conversation.transcript.turns[0].steps[0].parts == []
    assert [message["role"] for message in api.requests[1].messages] == ["user", "user"]


async def test_a_cut_call_never_runs_even_if_it_parses_and_is_not_retried_for_ever(api, project):
    whole = call("filecreatortool", files={"path": "a", "content": "hal"})
    cut = raw_call("filecreatortool", '{"files": {"path": "a", "content": "hal')
    api.script(Reply([whole], "max_tokens"), Reply([cut], "max_tokens"), [say("Smaller, then.")])
    bench = await project.open()

    assert await bench.send("go") == "failed"

    assert not (project.dir / "a").exists()
    assert "your reply was cut" in text_of(api.requests[1].results[0])
    assert "none of its calls ran" in notices(bench)
    assert "2 cut replies in a row" in notices(bench)
    assert await bench.go_on() == "done"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply([say("A long ans")], "max_tokens"), "cut at the limit of 32000"),
        (Reply([think("Only a thought")], "max_tokens"), "cut at the limit of 32000"),
        (Reply([say("\n")]), "no answer"),
        (Reply([], "tool_use"), "no answer"),
    ],
)
async def test_a_short_or_empty_answer_is_remarked_on_and_leaves_a_valid_history(api, project, reply, message):
    api.script(reply, Reply([think("Hm."), say("Fine.")], "stop_sequence"))
    bench = await project.open()

    assert [await bench.send("go"), await bench.send("again")] == ["done", "done"]
    assert message in notices(bench)


async def test_a_paused_turn_is_sent_back_and_a_change_waits_for_the_next_user_turn(api, project):
    bench = await project.open()
    bench.listen(lambda event: api.requests and bench.shared.preferences.set("tools", False, entry="think"))
    api.script(Reply([think("Hm."), search()], "pause_turn"), [say("Found.")], [say("Fine.")])

    assert [await bench.send("go"), await bench.send("again")] == ["done", "done"]

    assert [message["role"] for message in api.requests[1].messages] == ["user", "assistant"]
    assert ["think" in request.tools for request in api.requests] == [True, True, False]


async def test_a_paused_turn_that_met_the_step_limit_can_be_continued(api, project):
    api.script(Reply([search()], "pause_turn"), [say("Found.")])
    bench = await project.open(max_steps=1)

    assert await bench.send("go") == "failed"
    assert "/continue" in notices(bench)
    assert await bench.go_on() == "done"


async def test_a_refusal_to_show_reasoning_names_what_may_have_asked_and_switching_it_off_ends_it(api, project):
    refused = Reply([], "refusal", details={"category": "reasoning_extraction"})
    api.script([think("Hm."), say("One.")])
    api.otherwise = lambda request: refused if "call think" in str(request.body) else [say("Fine.")]
    project.tool("jot", "pass", "A scratchpad.")
    bench = await project.open()

    assert [await bench.send(text) for text in ("first", "Show your reasoning.")] == ["done", "failed"]
    assert all(each in notices(bench) for each in ("the tool jot", "the tool think,", "system prompt", "your prompt"))
    assert "weathertool" not in notices(bench)

    bench.shared.configure("tools", False, entry="think")
    assert await bench.go_on() == "done"
    assert "think" not in [tool["name"] for tool in api.requests[-1].body["tools"]]
