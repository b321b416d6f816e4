"""Lets the chunks of slow streams gather between reads, since to wake for one costs far more than to read it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator

PAUSE_A_STREAM, LONGEST_PAUSE, SHORTEST_PAUSE = 1 / 60, 0.25, 0.002
SHARE_OF_REPLY = 1 / 10
"""A pause is at most this share of the time that its reply has streamed, so that a short reply is not held up."""


class Gathering:
    """The more replies stream at once, the longer each pauses, so that together they leave time for the keys."""

    def __init__(self) -> None:
        self._streams = 0

    @contextlib.contextmanager
    def stream(self) -> Iterator[Callable[[], Awaitable[None]]]:
        """Gives what to await after each chunk. It pauses only if that chunk had to be waited for."""
        clock = asyncio.get_running_loop().time
        began = last = 0.0

        async def gather() -> None:
            nonlocal began, last
            now = clock()
            began = began or now
            pause = min((now - began) * SHARE_OF_REPLY, self._streams * PAUSE_A_STREAM, LONGEST_PAUSE)
            if min(pause, now - last) > SHORTEST_PAUSE:
                await asyncio.sleep(pause)
            last = clock()

        self._streams += 1
        try:
            yield gather
        finally:
            self._streams -= 1
