from tests.support.api import call, say, think
from tests.support.rules import text_of


async def test_a_tool_result_feeds_the_next_thought(api, project):
    project.tool("shout", "return kwargs['text'].upper()")
    api.script([think("First shout."), call("shout", text="hi")], [think("It shouted."), say("Done.")])
    bench = await project.open()

    assert await bench.send("go") == "done"

    assert [text_of(result) for result in api.requests[1].results] == ["HI"]
    first, second = bench.conversation.transcript.turns[0].steps
    assert (first.thoughts[0].text, second.thoughts[0].text) == ("First shout.", "It shouted.")
    assert (second.follows, second.words) == (("shout",), "Done.")
