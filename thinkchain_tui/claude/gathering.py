"""Lets the chunks of slow streams gather between reads, since to wake for one costs far more than to read it."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Iterator

PAUSE_A_STREAM, LONGEST_PAUSE, SHORTEST_PAUSE = 1 / 60, 0.25, 0.002
SHARE_OF_REPLY = 1 / 10
"""A pause is at most this share of the time that its reply has streamed, so that a short reply is not held up."""
TYPING_SECONDS = 1.0


class Gathering:
    """The more replies stream at once, the longer each pauses, so that together they leave time for the keys."""

    def __init__(self) -> None:
        self._streams = 0
        self._typing_until = 0.0

    def give_way(self) -> None:
        """The user has pressed a key, so for a moment short replies pause as long as any."""
        self._typing_until = time.monotonic() + TYPING_SECONDS

    @contextlib.contextmanager
    def stream(self) -> Iterator[Callable[[], Awaitable[None]]]:
        """Gives what to await after each chunk. It pauses only if that chunk had to be waited for."""
        began = last = 0.0

        async def gather() -> None:
            nonlocal began, last
            now = time.monotonic()
            began, waited, last = began or now, now - (last or now), now
            if waited <= SHORTEST_PAUSE:
                return
            pause = min(self._streams * PAUSE_A_STREAM, LONGEST_PAUSE)
            if now > self._typing_until or self._streams == 1:
                pause = min(pause, (now - began) * SHARE_OF_REPLY)
            if pause > SHORTEST_PAUSE:
                await asyncio.sleep(pause)
                last = time.monotonic()

        self._streams += 1
        try:
            yield gather
        finally:
            self._streams -= 1
