import contextlib

import pytest

from thinkchain_tui.toolbox.deadline import Deadline


async def test_the_clock_stands_until_the_last_pause_ends_and_then_goes_on_with_what_was_left(skip_time):
    deadline, first, reached = Deadline(), contextlib.ExitStack(), []
    with pytest.raises(TimeoutError):
        async with deadline.after(1000):
            await skip_time(600)
            first.enter_context(deadline.paused())
            with deadline.paused():
                first.close()
                await skip_time(5000)
            await skip_time(200)
            reached.append("the end of the pauses")
            await skip_time(300)
    assert reached and not deadline.is_running
