import pytest

from tests.lab.conftest import sharpen, shown
from tests.support.commands import perform
from thinkchain_tui.core.journal.records import Compaction
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.demo.story import SUGGESTIONS


async def ask(bench, prompt):
    assert await bench.send(prompt) == "done"
    return bench.conversation.transcript.turns[-1].steps


async def test_the_script_drives_real_tools_and_answers_anything(demo, tmp_path):
    stock, postage, answer = await ask(demo, SUGGESTIONS[0])
    dune, emma = (call.result for call in stock.calls)
    assert dune.started < emma.ended and emma.started < dune.ended and dune.display[0]["type"] == "table"
    assert "copies 4" in postage.thoughts[0].text and postage.calls[0].input == {"city": "Lisbon"}
    assert all(mark in answer.words for mark in ("| `postage` | city Lisbon, cost €3.20", "```sh", "not Claude"))

    assert "I am a script" in (await ask(demo, "[/x] 你好"))[0].words
    assert (await ask(demo, SUGGESTIONS[2]))[0].calls[0].state == "denied"

    assert (await ask(demo, SUGGESTIONS[1]))[0].calls[0].name == "search_help"
    await sharpen(demo)
    demo.shared.configure("think_first", True)
    assert (await ask(demo, SUGGESTIONS[1]))[0].calls[0].name == "lookup"

    assert await demo.compact() == "done"
    summary = demo.conversation.transcript.items[-1]
    assert isinstance(summary, Compaction) and "check_stock, postage" in summary.summary

    demo.shared.configure("model", "opus")
    assert await demo.send("hello") == "failed"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["login", "draft"])
async def test_what_needs_a_real_model_is_refused(demo, command):
    with pytest.raises(UserError, match="The demo"):
        await perform(demo, command)


async def test_the_script_is_free_and_says_that_it_is_not_claude(demo):
    await demo.send(SUGGESTIONS[1])
    assert demo.conversation.tree.spent.cost == 0
    assert "not from Claude" in shown(await perform(demo, "retry"))
    assert "the demo's model is scripted" in shown(await perform(demo, "status"))
