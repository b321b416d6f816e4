"""Reads a reply from the bytes that pass to an agent. Nothing that it finds in them can disturb the agent."""

import asyncio
import json
import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

from thinkchain_tui.claude.accumulator import Accumulator
from thinkchain_tui.claude.endpoint.requests import AgentRequest
from thinkchain_tui.claude.faults import error_message
from thinkchain_tui.claude.transport.sse import EventParser
from thinkchain_tui.core.events import Event
from thinkchain_tui.core.journal.records import Json, Options, Reply, Usage
from thinkchain_tui.core.loop.ports import ModelError

HEAD_START = 0.03
"""Seconds for which nothing is recorded, so that the request and a quick first token wait for nothing."""
log = logging.getLogger(__name__)


class ObservedStep(Protocol):
    """Hears what becomes of one request for a reply."""

    @property
    def options(self) -> Options: ...

    def emit(self, event: Event) -> None: ...

    def finish(self, reply: Reply, message_id: str) -> None: ...

    def fail(self, reason: str, usage: Usage) -> None: ...


Observer = Callable[[AgentRequest, Json], ObservedStep | None]
"""Is shown each request for a reply, with its body. It gives None for one that it cannot follow."""


class Listener:
    """Tells an observer of one request, and then of its one outcome. Other paths than the messages' it ignores."""

    def __init__(self, request: AgentRequest, observe: Observer) -> None:
        """Raises Refusal if the request asks for a reply and is not JSON."""
        self._request, self._observe = request, observe
        self._body = request.body() if request.asks_model else None
        self._step: ObservedStep | None = None
        self._status = 0
        self._parser: EventParser | None = None
        self._unread: list[bytes] = []
        self._timer = asyncio.get_running_loop().call_later(HEAD_START, self._begin)

    def start(self, status: int, content_type: str) -> None:
        self._status = status
        self._parser = EventParser() if status == 200 and "event-stream" in content_type else None

    def feed(self, chunk: bytes) -> None:
        if self._step or self._body is not None:
            self._unread.append(chunk)
            self._read_stream()

    def end(self, failure: str) -> None:
        """`failure` is the reason to give if the reply turns out not to be whole."""
        self._begin()
        if self._parser:
            self.feed(b"\n\n")
        elif self._step and self._status:
            failure = self._take_whole(b"".join(self._unread)) or failure
        self._conclude(failure)

    def _begin(self) -> None:
        self._timer.cancel()
        body, self._body = self._body, None
        if body is None:
            return
        try:
            self._step = self._observe(self._request, body)
        except Exception:
            log.exception("a request could not be recorded")
        if self._step:
            self._accumulator = Accumulator(self._step.options, self._step.emit)
            self._read_stream()

    def _read_stream(self) -> None:
        if not (self._step and self._parser):
            return
        chunks, self._unread = self._unread, []
        try:
            for chunk in chunks:
                for event in self._parser.feed(chunk):
                    self._accumulator.feed(event)
        except ModelError as error:
            self._conclude(str(error))
        if self._accumulator.finished:  # at once, since a client need not read to the stream's end
            self._conclude("")

    def _take_whole(self, content: bytes) -> str:
        """Returns what the server said instead, if this is no message."""
        try:
            message = json.loads(content)
        except (ValueError, RecursionError):
            message = content[:600].decode(errors="replace")
        if self._status != 200:
            return f"The agent got an error ({self._status}): {error_message(message)}"
        try:
            if isinstance(message, dict) and "content" in message:
                self._accumulator.feed_whole(message)
        except ModelError as error:
            return str(error)
        return ""

    def _conclude(self, failure: str) -> None:
        step, self._step = self._step, None
        if step is None:
            return
        try:
            reply = replace(self._accumulator.reply(), started=self._request.received)
            if self._accumulator.finished:
                step.finish(reply, self._accumulator.message_id)
            else:
                step.fail(failure, reply.usage)
        except Exception:
            log.exception("a reply could not be recorded")
