import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.api import Reply, call, event, reply_events, say, think
from tests.support.reading import records
from tests.support.rules import Request, text_of
from thinkchain_tui.claude.accumulator import Accumulator
from thinkchain_tui.claude.transport.sse import EventParser
from thinkchain_tui.core.journal.records import Options
from thinkchain_tui.core.journal.records import Reply as SavedReply
from thinkchain_tui.core.loop.ports import ModelError

TEXT = "naïve 漢字 🦉 \u2028 data: x\r\n\r\n"
REQUEST = Request({"model": "claude-haiku-4-5", "messages": []}, set())
SCRIPTED = reply_events(REQUEST, Reply([think(TEXT), say(TEXT), call("tool", text=TEXT)], chunk=5))
EVENTS = [json.loads(each.partition(b"data:")[2]) for each in SCRIPTED]


def read(chunks):
    parser, accumulator = EventParser(), Accumulator(Options("model", 1), lambda event: None)
    for chunk in chunks:
        for each in parser.feed(chunk):
            accumulator.feed(each)
    assert accumulator.finished
    return accumulator.reply()


def test_a_chunk_that_looks_like_a_whole_event_is_read_as_part_of_the_one_under_way():
    parser, ping = EventParser(), event("ping")
    assert parser.feed(ping) == [{"type": "ping"}]
    assert parser.feed(b'data: {"inner":\n') == []
    assert parser.feed(b"event: x\ndata: {}}\n\n") == [{"inner": {}}]
    with pytest.raises(ModelError, match="not a JSON object"):
        parser.feed(b"event: x\ndata: {} more\n\n")


def block(index, start, *deltas):
    begun = event("content_block_start", index=index, content_block=start)
    return begun + b"".join(event("content_block_delta", index=index, delta=delta) for delta in deltas)


@settings(derandomize=True, database=None, deadline=None)
@given(st.data(), st.sampled_from(["\n", "\r\n"]))
def test_a_stream_split_anywhere_gives_the_same_reply(data, end):
    stream = "".join(f": note{end}data: {json.dumps(each, ensure_ascii=False)}{end}{end}" for each in EVENTS).encode()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)))))

    for ends in (cuts, range(data.draw(st.integers(0, 6)), len(stream), 7)):
        thought, words, used = read(stream[a:b] for a, b in zip([0, *ends], [*ends, None], strict=True)).content
        assert (thought["thinking"], words["text"], used["input"]) == (TEXT, TEXT, {"text": TEXT})


def test_half_characters_are_joined_across_deltas_or_replaced():
    halves = [{"type": "text_delta", "text": half} for half in ("\ud83e", "\udd89", "\ud83e")]

    assert read([block(0, say(""), *halves), event("message_stop")]).content == (say("🦉\ufffd"),)


def test_calls_that_share_an_id_or_lack_one_each_get_their_own():
    used = {"type": "tool_use", "name": "tool"}
    stream = [block(0, used | {"id": "same"}), block(1, used | {"id": "same"}), block(2, used), event("message_stop")]

    assert len({each["id"] for each in read(stream).content}) == 3


@pytest.mark.parametrize("start", [say(5), think(["Hm."]), {"text": "no type"}], ids=str)
def test_a_block_that_could_not_be_drawn_is_stopped_before_it_is_stored(start):
    with pytest.raises(ModelError, match="malformed"):
        read([block(0, start), event("message_stop")])


def test_only_thinking_that_was_really_dropped_is_counted():
    dropped, allowed = {"type": "thinking_dropped"}, {"type": "thinking_mismatch_allowed"}
    start, stop = event("message_start", message={"input_transformations": [dropped, allowed]}), event("message_stop")
    fallback = event("message_delta", delta={}, input_transformations=[dropped, dropped, dropped])

    assert read([start, stop]).dropped_thinking == 1
    assert read([start, fallback, stop]).dropped_thinking == 3


async def test_llama_servers_overlapping_blocks_and_unsigned_thinking_work_and_carry_over_to_claude(api, project):
    overlapping = [
        block(0, think(""), {"type": "thinking_delta", "thinking": "Hm."}),
        block(1, {"type": "tool_use", "id": "aB3", "name": "think"}),
        event("content_block_delta", index=1, delta={"type": "input_json_delta", "partial_json": '{"thought":"x"}'}),
        event("content_block_delta", index=0, delta={"type": "signature_delta", "signature": ""}),
        *(event("content_block_stop", index=index) for index in (0, 1)),
        event("message_delta", delta={"stop_reason": "tool_use"}),
        event("message_stop"),
    ]
    api.strict = False
    api.script(b"".join(overlapping), [say("Done.")], [say("Claude here.")])
    bench = await project.open(model="Qwen3.gguf")
    bench.shared.configure("tools", True, entry="think")
    await bench.send("go")
    api.strict = True
    bench.shared.configure("model", "sonnet")

    assert await bench.send("again") == "done"

    assert records(bench, SavedReply)[0].content[0]["thinking"] == "Hm."
    assert text_of(api.requests[1].results[0]) == "x"
    assert api.requests[1].betas == {""}
