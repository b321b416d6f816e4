"""The worker's main thread. Tools are made on it, so calls and the one event loop run on it too where they can."""

import queue
import threading
from collections.abc import Awaitable, Callable
from typing import Any


class MainThread:
    """Runs jobs in turn. Once anything has been awaited, it runs the event loop between them."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._making_loop = threading.Lock()
        self._loop: Any = None
        self._has_job: Any = None

    @property
    def is_current(self) -> bool:
        return threading.current_thread() is threading.main_thread()

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)
        if self._loop:
            self._loop.call_soon_threadsafe(self._has_job.set)

    def run(self) -> None:
        while True:
            if self._loop and self._jobs.empty():
                self._loop.run_until_complete(self._has_job.wait())
                self._has_job.clear()
            else:
                self._jobs.get()()

    def result(self, value: Any) -> Any:
        """The value itself, or if it is awaitable, what it gives on the event loop. Any thread may ask."""
        if not isinstance(value, Awaitable):
            return value
        import asyncio

        with self._making_loop:
            if not self._loop:
                self._has_job, self._loop = asyncio.Event(), asyncio.new_event_loop()
                self.submit(lambda: asyncio.set_event_loop(self._loop))
        if self.is_current:
            result, error = self._loop.run_until_complete(_caught(value))
        else:
            result, error = asyncio.run_coroutine_threadsafe(_caught(value), self._loop).result()
        if error:
            raise error
        return result


async def _caught(awaitable: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    """An exit() in a task would otherwise stop the loop under every other call."""
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error


main_thread = MainThread()
