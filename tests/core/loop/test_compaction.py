import re

import pytest

from tests.support import rules
from tests.support.api import Reply, call, say, think
from tests.support.reading import assert_journal_matches_screen, heard, notices, records
from tests.support.rules import Refusal, text_of
from thinkchain_tui.core.events import Retrying
from thinkchain_tui.core.journal.records import Compaction, Prompt


async def talked(api, project, **settings):
    api.otherwise = [think("Hm."), say("Fine.")]
    api.script([think("Look."), call("think", thought="the figure is 42")])
    bench = await project.open(**settings)
    await bench.send("the first prompt")
    return bench


@pytest.mark.parametrize(("model", "signed"), [("claude-sonnet-5-6", True), ("claude-haiku-4-5", False)])
async def test_a_summary_replaces_the_messages_and_survives_reloads_and_a_resume(api, project, model, signed):
    bench = await talked(api, project, model=model)
    project.tool("before", "pass")
    await bench.tools.current()
    await bench.send("the second prompt")
    api.script([say("It was 42.")])

    assert await bench.compact("the figure") == "done"

    assert "Above all: the figure" in str(api.requests[-1].body)
    (compaction,) = records(bench, Compaction)
    assert (compaction.summary, bool(compaction.block), compaction.usage.input) == ("It was 42.", signed, 1000)
    project.tool("after", "pass")
    await bench.tools.current()
    await bench.send("the third prompt")
    await bench.close()
    resumed = await project.open(resume="", model=model)
    assert await resumed.send("the fourth prompt") == "done"

    last = api.requests[-1]
    assert "It was 42." in str(last.messages[0])
    assert "the first prompt" not in str(last.messages)
    assert {"before", "after"} <= last.tools.keys()
    assert len(resumed.conversation.transcript.turns) == 4
    assert_journal_matches_screen(resumed)


async def test_a_signed_summary_becomes_text_for_a_model_that_cannot_read_it(api, project):
    bench = await talked(api, project)
    api.script([say("It was 42.")])
    await bench.compact()
    bench.shared.configure("model", "claude-haiku-4-5")

    assert await bench.send("again") == "done"
    assert "<summary>\nIt was 42." in text_of(api.requests[-1].messages[0])


@pytest.mark.parametrize("failure", [Refusal("compaction: not on this platform"), []])
async def test_our_own_summary_steps_in_when_the_apis_fails(api, project, failure):
    bench = await talked(api, project)
    api.script(failure, [think("Hm."), say("It was 42.")])

    assert await bench.compact() == "done"

    assert "[result: the figure is 42]" in text_of(api.requests[-1].messages[0])
    assert "tools" not in api.requests[-1].body
    assert await bench.send("again") == "done"
    assert not api.requests[-1].blocks("thinking")


async def test_a_cut_summary_changes_nothing(api, project):
    bench = await talked(api, project, model="claude-haiku-4-5")
    before = bench.conversation.history.messages
    api.script(Reply([say("It was")], "max_tokens"))

    assert await bench.compact() == "failed"

    assert "no whole summary" in notices(bench)
    assert bench.conversation.history.messages == before


async def test_a_retry_while_compacting_is_announced(api, project):
    bench = await talked(api, project)
    retries = heard(bench, Retrying)
    api.script(Refusal("Overloaded", 529), [say("It was 42.")])

    assert await bench.compact() == "done"

    assert [retry.attempt for retry in retries] == [2]
    assert_journal_matches_screen(bench)


async def test_an_empty_conversation_is_not_sent_for_compaction(api, project):
    bench = await project.open()

    assert await bench.compact() == "failed"
    assert (notices(bench), api.requests) == ("There is nothing to compact yet.", [])


@pytest.mark.parametrize("characters_a_token", [4, 1], ids=["as estimated", "denser"])
async def test_a_history_that_the_context_cannot_hold_is_summarised_in_parts(
    api, project, monkeypatch, characters_a_token
):
    monkeypatch.setattr(rules, "CHARACTERS_A_TOKEN", characters_a_token)
    api.otherwise = lambda request: [say(" ".join(re.findall(r"FACT\d+", str(request.messages))))]
    bench = await project.open(model="claude-haiku-4-5")
    for number in range(9):  # none of them was ever answered
        bench.conversation.save(Prompt(f"FACT{number} ".ljust(99_000, ".")))

    assert await bench.compact() == "done"

    assert records(bench, Compaction)[0].summary.split() == [f"FACT{number}" for number in range(9)]
    assert bench.conversation.tree.spent.input == 1000 * len(api.requests) > 2000
    assert await bench.send("again") == "done"
    assert bool(api.refused) == (characters_a_token == 1) and all("too long" in each for each in api.refused)
    api.refused.clear()


@pytest.mark.parametrize("code", ["signature_invalid", "content_mismatch", "tool_changes_mismatch", "block_misplaced"])
async def test_a_signed_summary_that_is_refused_becomes_text_and_its_tools_stay(api, project, code):
    bench = await talked(api, project)
    project.tool("later", "pass")
    await bench.send("with a new tool")
    await bench.compact()
    await bench.send("after the summary")
    api.script(Refusal("No.", details={"error_code": f"compaction_{code}"}))

    assert await bench.send("again") == "done"

    last = api.requests[-1]
    assert "<summary>\nFine." in text_of(last.messages[0]) and "later" in last.tools
    assert not last.blocks("compaction")
