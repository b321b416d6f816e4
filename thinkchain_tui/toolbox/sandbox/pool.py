"""A pool of slots that grows only while runs are kept waiting, since a copy of a large project is dear."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.sandbox.slot import Slot

DEAR = 0.2
"""Seconds. A copy that takes longer is made only if it would speed the work up."""
BUSY_SHARE = 0.6


class Pool:
    """Lends slots, in the order of asking."""

    def __init__(self, make: Callable[[], Awaitable[Slot]]) -> None:
        self._make = make
        self._slots: list[Slot] = []
        self._free: asyncio.Queue[Slot | UserError] = asyncio.Queue()
        self._waiting = 0
        self._growing: asyncio.Task[None] | None = None
        self._seconds_to_make = 0.0

    async def take(self) -> Slot:
        """Raises UserError if there is none, and none can be made."""
        self._waiting += 1
        if self._is_short and (self._growing is None or self._growing.done()):
            self._growing = asyncio.create_task(self._grow())
        try:
            slot = await self._free.get()
        finally:
            self._waiting -= 1
        if isinstance(slot, UserError):
            raise slot
        return slot

    def give_back(self, slot: Slot) -> None:
        self._free.put_nowait(slot)

    def discard(self, slot: Slot) -> None:
        self._slots.remove(slot)
        slot.close()

    async def close(self) -> None:
        if self._growing and self._growing.cancel():
            await asyncio.wait([self._growing])
        while self._slots:
            self._slots.pop().close()

    @property
    def _is_short(self) -> bool:
        return self._waiting > self._free.qsize()

    async def _grow(self) -> None:
        """It waits as long as a copy takes before it makes one, and makes none while the app has no time to use it."""
        while self._is_short:
            seconds, busy_before = self._seconds_to_make, time.thread_time()
            await asyncio.sleep(seconds)
            is_busy = seconds > DEAR and time.thread_time() - busy_before > BUSY_SHARE * seconds
            if self._is_short and not is_busy:
                await self._add()

    async def _add(self) -> None:
        began = time.monotonic()
        try:
            self._slots.append(slot := await self._make())
        except OSError as error:
            self._free.put_nowait(UserError(f"Cannot copy the project for a run: {error}"))
        else:
            self._seconds_to_make = time.monotonic() - began
            self._free.put_nowait(slot)
