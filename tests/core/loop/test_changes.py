"""Tools, system prompt and model changing in mid-conversation, and the recoveries when the API objects."""

import pytest

from tests.support.api import call, say, think
from tests.support.reading import notices, records
from tests.support.rules import BINDING_CONTROLS, INLINE_TOOLS, Refusal, text_of
from thinkchain_tui.core.journal.records import Recovery, Reply

BOUND = Refusal("messages.1.content.0: Invalid `signature`. The block is bound to a different conversation.")
FOREIGN = Refusal("messages.1.content.0: Invalid `signature` in `thinking` block")
ANSWER = [think("Hm."), say("Fine.")]


@pytest.fixture
async def bench(api, project):
    """One turn into a conversation, with signed thinking in its history."""
    api.otherwise = ANSWER
    project.tool("probe", "return 'one'", "First.")
    bench = await project.open()
    await bench.send("go")
    return bench


async def save(project, bench, description, body="return 'two'"):
    project.tool("probe", body, description)
    await bench.tools.current()


def remedies(bench):
    return [recovery.remedy for recovery in records(bench, Recovery)]


async def test_a_reload_is_appended_so_that_signed_thinking_survives(api, project, bench):
    await save(project, bench, "Second.")
    api.script([think("Try it."), call("probe")])

    assert await bench.send("again") == "done"

    first, second, third = api.requests
    assert second.body["tools"] == first.body["tools"]
    assert (second.tools["probe"]["description"], INLINE_TOOLS in second.betas) == ("Second.", True)
    assert third.messages[: len(second.messages)] == second.messages
    assert text_of(third.results[0]) == "two"


async def test_a_change_to_the_body_alone_adds_nothing_to_the_request(api, project, bench):
    await save(project, bench, "First.")

    await bench.send("again")

    assert [message["role"] for message in api.requests[1].messages] == ["user", "assistant", "user"]


async def test_a_model_without_tool_changes_gets_todays_tools_and_switching_back_restores_them(api, project, bench):
    await save(project, bench, "Second.")
    await bench.send("inline")
    bench.shared.configure("model", "claude-sonnet-5")
    await save(project, bench, "Third.")
    await bench.send("rewritten")
    bench.shared.configure("model", "sonnet")

    assert await bench.send("inline again") == "done"

    assert [request.tools["probe"]["description"] for request in api.requests] == ["First.", "Second.", *["Third."] * 2]
    assert "system" not in [message["role"] for message in api.requests[2].messages]
    assert api.requests[3].body["tools"] == api.requests[0].body["tools"]
    assert len(api.requests[3].blocks("thinking")) == 3
    assert not remedies(bench)


async def test_a_change_whose_request_failed_is_sent_after_the_next_prompt(api, project, bench):
    (project.dir / "tools/probe.py").unlink()
    await bench.tools.current()
    api.script(Refusal("No credit", 402))

    assert [await bench.send("lost"), await bench.send("again")] == ["failed", "done"]

    assert [message["role"] for message in api.requests[2].messages][-3:] == ["user", "user", "system"]
    assert "probe" not in api.requests[2].tools


async def test_a_new_system_prompt_is_appended_or_replaces_the_old_as_the_model_allows(api, bench):
    bench.shared.configure("system_prompt", "Speak French.")
    await bench.send("inline")
    bench.shared.configure("model", "claude-haiku-4-5")
    await bench.send("rewritten")

    first, inline, rewritten = api.requests
    assert inline.body["system"] == first.body["system"]
    assert "Speak French." in text_of(inline.messages[-1])
    assert rewritten.body["system"].startswith("Speak French.")


async def test_thinking_that_no_longer_matches_is_dropped_and_that_is_remembered(api, project, bench):
    api.script(BOUND)
    assert await bench.send("again") == "done"
    await bench.close()
    resumed = await project.open(resume="")
    await resumed.send("more")
    resumed.shared.configure("model", "haiku")
    resumed.shared.configure("thinking", "off")

    assert await resumed.send("with thinking off") == "done"

    assert remedies(resumed) == ["drop"]
    assert [BINDING_CONTROLS in request.betas for request in api.requests] == [False, False, True, True, False]
    assert not api.requests[-1].blocks("thinking")


async def test_an_endpoint_that_refuses_tool_changes_gets_the_whole_list(api, project, bench):
    await save(project, bench, "Second.")
    api.script(Refusal("messages.3: role 'system' is not supported"))

    assert await bench.send("again") == "done"

    assert remedies(bench) == ["rewrite"]
    assert api.requests[-1].body["tools"][0]["description"] == "Second."
    assert records(bench, Reply)[-1].dropped_thinking == 1


async def test_an_endpoint_that_knows_no_beta_at_all_still_takes_every_reload(api, project, bench):
    api.otherwise = lambda request: (
        Refusal(f"Unexpected value(s) `{min(betas)}` for the `anthropic-beta` header.")
        if (betas := request.betas - {""})
        else ANSWER
    )
    for description in ("Second.", "Third.", "Fourth."):
        await save(project, bench, description)
        assert await bench.send("again") == "done", notices(bench)
        assert api.requests[-1].tools["probe"]["description"] == description

    assert all("bound to a different conversation" in refusal for refusal in api.refused)
    api.refused.clear()


async def test_thinking_from_another_endpoint_is_stripped_each_time_it_appears(api, bench):
    for _ in range(2):
        api.script(FOREIGN)
        assert await bench.send("again") == "done"
        assert not api.requests[-1].blocks("thinking")

    assert remedies(bench) == ["strip", "strip"]
    assert all(turn.steps[0].thoughts for turn in bench.conversation.transcript.turns)


async def test_recovery_gives_up_once_nothing_is_left_to_try(api, bench):
    api.otherwise = BOUND

    assert await bench.send("again") == "failed"
    assert remedies(bench) == ["drop", "strip"]
