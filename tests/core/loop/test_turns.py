import pytest

from tests.support.api import Reply, call, raw_call, say, think
from tests.support.reading import notices, records
from tests.support.rules import text_of
from tests.support.waiting import until
from thinkchain_tui.core.journal.records import Prompt, Result, Usage
from thinkchain_tui.errors import UserError


async def test_a_tool_result_feeds_the_next_thought(api, project):
    project.tool("shout", "return kwargs['text'].upper()")
    api.script([think("First shout."), call("shout", text="hi")], [think("It shouted."), say("Done.")])
    bench = await project.open()

    assert await bench.send("go") == "done"

    assert [text_of(result) for result in api.requests[1].results] == ["HI"]
    first, second = bench.conversation.transcript.turns[0].steps
    assert (first.thoughts[0].text, second.thoughts[0].text) == ("First shout.", "It shouted.")
    assert (second.follows, second.words) == (("shout",), "Done.")


async def test_every_block_goes_back_verbatim_and_in_order_after_a_resume(api, project):
    redacted, novel = {"type": "redacted_thinking", "data": "opaque"}, {"type": "novel", "payload": [1]}
    api.script([think("Hm."), say("So."), say(" \n"), redacted, think(""), novel, call("think", thought="x")])
    api.script([say("Done.")], [say("Again.")])
    first = await project.open()
    await first.send("go")
    await first.close()

    assert await (await project.open(resume="")).send("more") == "done"

    live, resumed = (request.messages[1]["content"] for request in api.requests[1:])
    assert resumed == live
    assert [block["type"] for block in live] == [
        *("thinking", "text", "redacted_thinking", "thinking", "novel", "tool_use")
    ]
    assert (live[2], live[4]) == (redacted, novel)


async def test_arguments_that_do_not_fit_are_explained_and_nothing_runs(api, project):
    project.tool("mark", "Path('ran').touch()")
    broken = [raw_call("mark", text) for text in ('{"text": "a', "[1]", '{"text": NaN}', "[" * 5000)]
    api.script([call("mark", text=3), call("think"), call("marc"), call("thinkingagent"), *broken], [say("Sorry.")])
    bench = await project.open()

    assert await bench.send("go") == "done"

    wrong_type, missing, unknown, off, *unparsed = api.requests[1].results
    assert "text: 3 is not of type 'string'" in text_of(wrong_type)
    assert "'thought' is a required property" in text_of(missing)
    assert "Did you mean mark?" in text_of(unknown)
    assert "switched off" in text_of(off)
    assert ["not a valid JSON object" in text_of(result) for result in unparsed] == [True] * 4
    assert all(result["is_error"] for result in api.requests[1].results)
    assert not (project.dir / "ran").exists()


async def test_two_calls_of_one_read_only_tool_overlap_and_keep_their_own_prints(api, project):
    body = """
        print("I am", kwargs["text"])
        Path(kwargs["text"]).touch()
        while not (Path("a").exists() and Path("b").exists()):
            time.sleep(0.01)
        return kwargs["text"]
    """
    project.tool("meet", body, read_only=True, timeout=30)
    api.script([call("meet", text="a"), call("meet", text="b")], [say("Met.")])
    bench = await project.open()

    await bench.send("go")

    assert [text_of(result) for result in api.requests[1].results] == ["a", "b"]
    assert sorted(result.prints for result in records(bench, Result)) == ["I am a\n", "I am b\n"]


async def test_calls_that_change_things_run_in_order_and_never_beside_a_reader(api, project):
    project.tool("add", "time.sleep(0.02)\nopen('log', 'a').write(kwargs['text'])")
    project.tool("look", "return Path('log').read_text()", read_only=True)
    api.script([call("add", text="1"), call("look"), call("add", text="2"), call("add", text="3"), call("look")])
    api.script([say("Done.")])

    await (await project.open()).send("go")

    assert [text_of(result) for result in api.requests[1].results][1::3] == ["1", "123"]


async def test_the_step_limit_pauses_the_turn_and_continue_picks_it_up(api, project):
    api.script([call("think", thought="1")], [call("think", thought="2")], [say("Done.")])
    bench = await project.open(max_steps=2)

    assert await bench.send("go") == "failed"
    assert "limit of 2 steps" in notices(bench)
    assert await bench.go_on() == "done"

    assert [message["role"] for message in api.requests[2].messages] == ["user", "assistant"] * 2 + ["user"]
    with pytest.raises(UserError, match="no unfinished turn"):
        bench.go_on()


async def test_cost_counts_cached_tokens_at_their_own_prices(api, project):
    cached = {"cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 2000}
    api.script(Reply([say("Hi.")], usage={**cached, "output_tokens_details": {"thinking_tokens": 40}}))
    bench = await project.open(model="claude-haiku-4-5")

    await bench.send("go")

    dollars = (1000 * 1 + 100 * 5 + 10_000 * 0.1 + 2000 * 1.25) / 1e6
    assert bench.conversation.tree.spent == Usage(1000, 100, 10_000, 2000, 40, pytest.approx(dollars))
    assert bench.conversation.transcript.context_tokens == 13_100
    assert api.requests[0].body["cache_control"] == {"type": "ephemeral"}


async def test_a_stream_that_breaks_off_is_still_paid_for_after_a_resume_too(api, project):
    api.script([say("Hal"), "overloaded"], [say("Whole.")])
    bench = await project.open()

    assert await bench.send("go") == "done"
    await bench.close()

    spent = (await project.open(resume="")).conversation.tree.spent
    assert (spent.input, spent.output) == (2000, 101)
    assert spent == bench.conversation.tree.spent


async def test_the_spending_cap_stops_the_loop_before_the_next_request(api, project):
    api.script([call("think", thought="1")], [call("think", thought="2")], [say("Done.")])
    bench = await project.open(spending_cap=0.005)

    assert await bench.send("go") == "failed"
    assert len(api.requests) == 2
    assert "Stopped at $0.006: the spending cap is $0.005" in notices(bench)

    bench.shared.configure("spending_cap", "1")
    assert await bench.go_on() == "done"


async def test_an_unknown_price_is_never_zero_and_cannot_slip_past_a_cap(api, project):
    api.strict = False
    api.script([call("think", thought="1")])
    bench = await project.open(model="local", spending_cap=1)

    assert await bench.send("go") == "failed"

    assert bench.conversation.tree.spent.cost is None
    assert "price is unknown" in notices(bench)


async def test_a_nearly_full_context_brings_an_offer_to_compact(api, project):
    api.script(Reply([say("Hi.")], usage={"input_tokens": 170_000}))
    bench = await project.open(model="claude-haiku-4-5")

    await bench.send("go")

    assert notices(bench) == "The context is 85% full. /compact makes room."


async def test_a_prompt_that_cannot_be_sent_saves_nothing(api, project, gate):
    api.script([gate])
    bench = await project.open()
    with pytest.raises(UserError, match="empty"):
        bench.send(" \n")
    bench.send("a lone \ud83d surrogate")
    with pytest.raises(UserError, match="Still answering"):
        bench.send("second")

    await until(lambda: api.requests)
    assert records(bench, Prompt) == [Prompt("a lone \ufffd surrogate")]
