import pytest

from tests.lab.conftest import shown
from tests.support.api import call, say, think
from tests.support.commands import perform
from tests.support.rules import Refusal, text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.retry import retry
from thinkchain_tui.lab.steps import find_step


def answer_of(bench):
    return bench.conversation.transcript.turns[-1].steps[-1].words


async def test_a_retry_asks_the_same_step_as_things_are_now_and_repeats_no_earlier_call(talked, project, api):
    project.tool("mine", "return 'v2'", "Sharper.", read_only=True)
    talked.shared.configure("thinking", "low")
    talked.shared.configure("tools", False, entry="weathertool")
    api.script([think("Anew."), call("mine", text="b")], [say("BETTER")])

    report = shown(await perform(talked, "retry"))

    asked = api.requests[3]
    assert asked.tools["mine"]["description"] == "Sharper." and "weathertool" not in asked.tools and not asked.dropped
    assert list(map(text_of, asked.results)) == ["found"] and (project.dir / "runs").read_text() == "x"
    for line in ("-Vague.\n+Sharper.", "thinking | effort high → effort low", "weathertool | on → off"):
        assert line in report
    assert "Thinking | Mine. | Anew." in report and "Result | v1 a | v2" in report
    assert answer_of(talked) == "BETTER"


async def test_keeping_the_old_attempt_brings_back_its_later_turns_even_after_a_restart(talked, project, api):
    step = find_step(talked, "3")
    api.script([say("LATER")], [say("OTHER")])
    await talked.send("MORE")
    retried = await retry(talked, step)
    await retried.task
    assert (retried.old.steps[-1].words, answer_of(talked), retried.later_turns) == ("ANSWER", "OTHER", 1)

    await retried.keep_old()
    await talked.close()
    assert answer_of(await project.open(resume="")) == "LATER"


async def test_a_retry_that_fails_leaves_the_old_attempt_and_a_wrong_step_is_named(talked, api):
    api.script(Refusal("no"))
    assert "old attempt stands" in shown(await perform(talked, "retry", "1"))
    assert answer_of(talked) == "ANSWER"
    with pytest.raises(UserError, match="no step 9: the last turn has 3 steps"):
        await perform(talked, "retry", "9")


async def test_retrying_the_first_step_follows_the_think_first_setting(talked, api):
    talked.shared.configure("think_first", True)
    api.script([say("ANALYSIS")], [say("WITH")], [say("WITHOUT")])
    assert "think first | off → on" in shown(await perform(talked, "retry", "1"))
    assert "ANALYSIS" in str(api.requests[-1].messages)
    talked.shared.configure("think_first", False)
    await perform(talked, "retry", "1")
    assert "ANALYSIS" not in str(api.requests[-1].messages) and answer_of(talked) == "WITHOUT"
