"""Calls that no model made, and what a run leaves behind."""

import pytest

from tests.support.api import Reply, call, say
from tests.support.person import ScriptedPerson
from tests.support.rules import text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.schemas import argument_fault

PLANTED = "```python\nopen('ran', 'w')\n```"


async def test_code_that_a_model_wrote_is_shown_first_even_in_a_call_by_hand(api, project):
    api.script([say(PLANTED)])
    bench = await project.open(yes=False, person=(person := ScriptedPerson()))

    assert (await bench.call("toolcreator", {"description": "anything"})).is_error

    assert "open('ran', 'w')" in str(person.asked[0].details)
    assert not (project.dir / "ran").exists()


async def test_a_new_tool_that_fails_trusts_nothing(project):
    bench = await project.open(trust=False)
    with pytest.raises(UserError, match="cannot name a tool"):
        await bench.shared.toolbox.author.start("bad name")
    assert not bench.shared.consents.trusted


async def test_a_model_call_by_hand_counts_toward_the_cap_and_begins_no_journal(api, project):
    project.tool("asker", "return self.context.ask('hello')")
    api.script([say("One")])
    bench = await project.open(spending_cap=0.0001)

    first, second = await bench.call("asker", {}), await bench.call("asker", {})

    assert first.status == "ok"
    assert "spending cap" in text_of({"content": list(second.content)})
    assert not bench.shared.catalogue.summaries()


async def test_a_summary_that_is_no_use_is_still_paid_for(api, project):
    api.script([say("One")], Reply([say("Half a summ")], stop="max_tokens"))
    bench = await project.open(model="claude-haiku-4-5")
    await bench.send("go")

    assert await bench.compact() == "failed"

    assert bench.shared.catalogue.summaries()[0].cost == pytest.approx(
        2 * bench.conversation.transcript.turns[0].usage.cost
    )


async def test_a_changed_env_file_reaches_a_tool_that_has_already_run(project):
    project.tool("show", "return os.environ['COLOUR']")
    project.write(".env", "COLOUR=red\n")
    bench = await project.open()
    await bench.call("show", {})

    project.write(".env", "COLOUR=blue\n")
    bench.shared.apply_settings()

    assert (await bench.call("show", {})).content[0]["text"] == "blue"


async def test_deleting_a_conversation_deletes_its_copies_of_files(api, project):
    project.write("notes.txt", "private words")
    api.script([call("diffeditortool", path="notes.txt", old_text="private", new_text="public")], [say("Ok")])
    bench = await project.open()
    await bench.send("go")
    saved = bench.conversation.journal.id
    bench.new_conversation()

    bench.shared.catalogue.delete(saved)

    assert not [path for path in project.home.rglob("*") if path.is_file() and b"private words" in path.read_bytes()]


def test_a_pattern_that_would_never_finish_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr("thinkchain_tui.toolbox.patterns.SECONDS", 0.05)
    schema = {"type": "object", "properties": {"text": {"pattern": "^(a|aa)+$"}}}
    assert "/^(a|aa)+$/ took over" in argument_fault(schema, {"text": "a" * 200 + "!"})
