"""What a worker keeps open for as long as it lives: servers' lifespans, toolsets, and the project's context."""

import contextlib
import contextvars
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from thinkchain_tui.worker.main_thread import main_thread

closers: list[Callable[[], object]] = []


def hold(manager: Any) -> Any:
    """Enters a context manager, sync or async, and gives its value. `close_all` leaves it."""
    if isinstance(manager, contextlib.AbstractAsyncContextManager):
        return contextvars.Context().run(main_thread.result, _hold_in_task(manager))
    value = manager.__enter__()
    closers.append(partial(manager.__exit__, None, None, None))
    return value


def close_all() -> None:
    while closers:
        try:
            main_thread.result(closers.pop()())
        except BaseException:
            traceback.print_exc()


async def _hold_in_task(manager: Any) -> Any:
    """It gets a task of its own, since it must end in the task where it began."""
    import asyncio

    opened, closing = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def keep_open() -> None:
        async with manager as value:
            opened.set_result(value)
            await closing.wait()

    async def close() -> None:
        closing.set()
        await holder

    holder = asyncio.create_task(keep_open())
    await asyncio.wait([opened, holder], return_when=asyncio.FIRST_COMPLETED)
    if holder.done():
        holder.result()
    closers.append(close)
    return opened.result()
