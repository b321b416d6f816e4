import contextlib
from types import SimpleNamespace

import pytest

from thinkchain_tui.claude import gathering as module
from thinkchain_tui.claude.gathering import LONGEST_PAUSE, PAUSE_A_STREAM, Gathering
from thinkchain_tui.workbench.demo import backend


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)

    async def sleep(seconds):
        clock.now += max(seconds, 0)

    for each in (module, backend):
        monkeypatch.setattr(each, "time", clock)
        monkeypatch.setattr(each, "asyncio", SimpleNamespace(sleep=sleep))
    return clock


async def pauses(clock, gathering, gaps, streams=1):
    """How long one of several streams pauses after each chunk, when the chunks come these seconds apart."""
    with contextlib.ExitStack() as stack:
        gather, *_ = [stack.enter_context(gathering.stream()) for _ in range(streams)]
        await gather()
        paused = []
        for gap in gaps:
            clock.now = arrived = clock.now + gap
            await gather()
            paused.append(clock.now - arrived)
        return paused


async def test_chunks_that_are_already_there_are_read_without_a_pause(clock):
    assert (await pauses(clock, Gathering(), [5, 0, 0], streams=16))[1:] == [0, 0]


@pytest.mark.parametrize(("streams", "pause"), [(1, PAUSE_A_STREAM), (4, 4 * PAUSE_A_STREAM), (500, LONGEST_PAUSE)])
async def test_a_long_reply_pauses_longer_the_more_others_stream(clock, streams, pause):
    assert await pauses(clock, Gathering(), [5], streams) == pytest.approx([pause])


async def test_a_short_reply_is_held_up_only_while_the_user_types(clock):
    gathering = Gathering()
    gathering.give_way()

    assert await pauses(clock, gathering, [0.01]) == [0]
    assert await pauses(clock, gathering, [0.01], streams=16) == pytest.approx([LONGEST_PAUSE])
    clock.now += 2
    assert await pauses(clock, gathering, [0.01], streams=16) == [0]


async def test_the_pauses_of_its_reader_do_not_slow_the_demo(clock):
    events, read, began = [{"index": number} for number in range(100)], [], clock.now

    async for chunk in backend.paced(events, 0.025):
        read += chunk
        clock.now += LONGEST_PAUSE

    assert read == events
    assert 100 * 0.025 <= clock.now - began <= 100 * 0.025 + 2 * LONGEST_PAUSE
