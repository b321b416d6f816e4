"""Whatever waits for one server. The protocol does not say which call a log line or a question belongs to."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any, TypeVar

from thinkchain_tui.toolbox.deadline import Deadline
from thinkchain_tui.toolbox.tool import Host

T = TypeVar("T")
Pause = Callable[[], AbstractContextManager[None]]
_caller: ContextVar[Host | None] = ContextVar("caller", default=None)


class Waiters:
    """Keeps the running calls and the clocks of all requests, and ends a question that nobody waits for."""

    def __init__(self) -> None:
        self._hosts: list[Host] = []
        self._clocks: list[Pause] = []
        self._questions: dict[asyncio.Task[Any], Host | None] = {}

    @property
    def caller(self) -> Host | None:
        """The call that the server is asking about. Where the protocol does not tell, it is the oldest."""
        host = _caller.get()
        return host if any(each is host for each in self._hosts) else next(iter(self._hosts), None)

    @contextlib.contextmanager
    def calling(self, host: Host) -> Iterator[None]:
        self._hosts.append(host)
        token = _caller.set(host)
        try:
            with self._waiting(host.without_deadline):
                yield
        finally:
            _caller.reset(token)
            self._hosts = [each for each in self._hosts if each is not host]
            for question, owner in self._questions.items():
                if owner is host:
                    question.cancel()

    @contextlib.asynccontextmanager
    async def timeout(self, seconds: float) -> AsyncIterator[None]:
        """Raises TimeoutError as asyncio's does, but its clock stops during each question."""
        async with (deadline := Deadline()).after(seconds):
            with self._waiting(deadline.paused):
                yield

    @contextlib.contextmanager
    def without_deadline(self) -> Iterator[None]:
        """Stops every clock."""
        with contextlib.ExitStack() as stack:
            for pause in self._clocks:
                stack.enter_context(pause())
            yield

    async def answer(self, work: Coroutine[Any, Any, T], owner: Host | None = None) -> T | None:
        """Works out an answer for the server with the clocks stopped. It is None if its owner, or everyone, leaves."""
        self._questions[question := asyncio.create_task(work)] = owner
        try:
            with self.without_deadline():
                await asyncio.wait([question])
            return None if question.cancelled() else question.result()
        finally:
            question.cancel()
            del self._questions[question]

    @contextlib.contextmanager
    def _waiting(self, pause: Pause) -> Iterator[None]:
        self._clocks = [*self._clocks, pause]
        try:
            yield
        finally:
            self._clocks = [each for each in self._clocks if each is not pause]
            for question in () if self._clocks else self._questions:
                question.cancel()
