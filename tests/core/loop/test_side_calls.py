"""Think-first, and `context.ask`."""

import os
import signal

import pytest

from tests.support.api import call, say, think
from tests.support.reading import assert_journal_matches_screen, notices
from tests.support.rules import Refusal, text_of
from tests.support.waiting import until


async def test_think_first_adds_a_visible_analysis_by_the_agents_model(api, project):
    api.script([think("Hm."), say("Mind the units.")], [say("42 metres.")])
    bench = await project.open(think_first=True, agent_model="claude-haiku-4-5")

    assert await bench.send("how far?") == "done"

    agent, main = api.requests
    assert (agent.body["model"], agent.tools, main.body["model"]) == ("claude-haiku-4-5", {}, "claude-sonnet-5-6")
    assert "how far?" in text_of(agent.messages[0])
    assert "Mind the units." in text_of(main.messages[-1])
    assert "tool_choice" not in main.body
    turn, consultation, _ = bench.conversation.transcript.items
    assert (consultation.as_thinking, consultation.analysis) == (True, "Mind the units.")
    assert turn.usage.cost == bench.conversation.tree.spent.cost == pytest.approx(0.0015 + 0.003)
    assert_journal_matches_screen(bench)


async def test_a_failed_analysis_says_how_to_go_on_without_it(api, project):
    api.script(Refusal("No credit", 402), Refusal("No credit", 402), [say("Unaided.")])
    bench = await project.open(think_first=True)

    assert await bench.send("go") == "failed"
    assert "No credit" in notices(bench)
    assert await bench.go_on() == "failed"
    bench.shared.configure("think_first", False)
    assert await bench.go_on() == "done"
    assert_journal_matches_screen(bench)


async def test_the_agent_gets_read_only_tools_one_level_deep(api, project):
    project.tool("asker", "return self.context.ask('deeper')", read_only=True)
    project.tool("look", "return 'seen'", read_only=True)
    api.script([call("look"), call("asker"), call("createfolderstool", folder_paths=["x"])], [say("Ok.")], [say("Hi.")])
    bench = await project.open(think_first=True, agent_tools=True)

    assert await bench.send("go") == "done"

    assert {"look", "filecontentreadertool"} <= api.requests[0].tools.keys()
    assert not {"think", "thinkingagent", "createfolderstool"} & api.requests[0].tools.keys()
    seen, nested, writer = map(text_of, api.requests[1].results)
    assert (seen, "cannot make another" in nested, "not on offer" in writer) == ("seen", True, True)
    assert not api.requests[2].results
    assert_journal_matches_screen(bench)


async def test_a_tools_own_question_nests_under_its_call_and_counts_toward_the_cap(api, project):
    project.tool("asker", "return self.context.ask('2+2? \\ud83d', system='Be terse.')")
    api.script([call("asker")], [say("4")])
    bench = await project.open(agent_model="claude-haiku-4-5", agent_tools=True, spending_cap=0.005)

    assert await bench.send("go") == "failed"

    side = api.requests[1]
    assert (side.body["model"], side.body["system"], side.tools) == ("claude-sonnet-5-6", "Be terse.", {})
    (asked,) = bench.conversation.transcript.turns[0].steps[0].calls
    assert asked.consultations[0].items[0].steps[0].words == "4"
    assert "spending cap" in notices(bench)
    assert_journal_matches_screen(bench)


async def test_a_tool_that_dies_while_it_asks_leaves_no_step_streaming(api, project, gate):
    project.tool("asker", "Path('pid').write_text(str(os.getpid()))\nreturn self.context.ask('well?')")
    api.script([call("asker")], [gate], [say("It died.")])
    bench = await project.open()
    turn = bench.send("go")
    await until(lambda: len(api.requests) == 2)

    os.kill(int((project.dir / "pid").read_text()), signal.SIGKILL)

    assert await turn == "done"
    assert_journal_matches_screen(bench)
