"""A time limit whose clock can be stopped, so that time spent waiting for the user does not count."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator


class Deadline:
    """Raises TimeoutError as `asyncio.timeout` does, but only for time outside its pauses."""

    def __init__(self) -> None:
        self._timeout: asyncio.Timeout | None = None
        self._pauses = 0
        self._time_left = 0.0

    @property
    def is_running(self) -> bool:
        return self._timeout is not None

    @contextlib.asynccontextmanager
    async def after(self, seconds: float) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds) as self._timeout:
                yield
        finally:
            self._timeout = None

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Pauses may overlap. The clock goes on when the last one ends."""
        now = asyncio.get_running_loop().time
        if self._timeout and not self._timeout.expired() and (when := self._timeout.when()):
            self._time_left = when - now()
            self._timeout.reschedule(None)
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            if self._timeout and not self._timeout.expired() and not self._pauses:
                self._timeout.reschedule(now() + self._time_left)
