"""One request and its streamed reply, with the limits on how long the stream may be silent."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass

from thinkchain_tui.claude.accumulator import Accumulator
from thinkchain_tui.claude.gathering import Gathering
from thinkchain_tui.core.journal.records import Json, Reply
from thinkchain_tui.core.loop.ports import ModelError

Chunks = AsyncGenerator[list[Json], None]
"""The events of a stream, grouped as they arrived."""

# In seconds. A local server may spend minutes on a long prompt before it sends anything.
MENTION_AFTER, LIMIT_TO_BEGIN, LIMIT_ONCE_BEGUN = 30.0, 600.0, 180.0
# A whole reply is given a moment to end properly, since its connection can then be used again.
WAIT_FOR_STOP, WAIT_FOR_END = 0.5, 0.05


@dataclass(slots=True)
class StreamedExchange:
    send: Callable[[], Awaitable[Chunks]]
    accumulator: Accumulator
    mention_silence: Callable[[float, float], None]
    """Called with the seconds of silence, and the limit in force."""
    gathering: Gathering
    _limit: float = 0

    async def complete(self) -> None:
        try:
            async with contextlib.aclosing(await self.send()) as chunks:
                with self.gathering.stream() as gather:
                    await self._read(chunks, gather)
            fault = ModelError("The connection closed before the reply was complete.", passing=True)
        except TimeoutError:
            fault = ModelError(f"The server sent nothing for {self._limit:g} seconds.", passing=True)
        except ModelError as error:
            fault = error
        if not self.accumulator.finished:
            raise fault

    def reply(self) -> Reply:
        return self.accumulator.reply()

    async def _read(self, chunks: Chunks, gather: Callable[[], Awaitable[None]]) -> None:
        """A ping puts off the limit, since the server is alive, but not the mention, since the user sees nothing."""
        loop, accumulator, self._limit = asyncio.get_running_loop(), self.accumulator, LIMIT_TO_BEGIN
        mention = loop.call_later(MENTION_AFTER, self._mention)
        try:
            async with asyncio.timeout(self._limit) as deadline:
                async for events in chunks:
                    has_news = False
                    for event in events:
                        accumulator.feed(event)
                        has_news |= event.get("type") != "ping"
                    now = loop.time()
                    if has_news:
                        self._limit = LIMIT_ONCE_BEGUN
                        if _has_drifted(mention.when(), now, MENTION_AFTER):
                            mention.cancel()
                            mention = loop.call_later(MENTION_AFTER, self._mention)
                    if accumulator.finished and not has_news:
                        continue
                    wait = self._patience()
                    if _has_drifted(deadline.when() or 0, now, wait) and not deadline.expired():
                        deadline.reschedule(now + wait)
                    if not accumulator.finished:
                        await gather()
        finally:
            mention.cancel()

    def _mention(self) -> None:
        self.mention_silence(MENTION_AFTER, self._limit)

    def _patience(self) -> float:
        if not self.accumulator.finished:
            return self._limit
        return WAIT_FOR_END if self.accumulator.closed else WAIT_FOR_STOP


def _has_drifted(due: float, now: float, wait: float) -> bool:
    """Whether a timer is off by over a hundredth. To set it anew for every chunk costs more than to read the chunk."""
    return abs(now + wait - due) > wait / 100
