"""The worker's line to the app: JSON lines on a socket of its own, which no print can reach."""

import itertools
import json
import os
import queue
import threading
from collections.abc import Iterator
from typing import Any, TextIO

from thinkchain_tui.toolkit import Context, ToolError, current_context

Message = dict[str, Any]


class Channel:
    """Carries the app's orders in, and answers and requests out."""

    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self._reader = os.fdopen(descriptor, "rb")
        self._writer = os.fdopen(os.dup(descriptor), "wb")
        self._sending = threading.RLock()
        self._tickets = itertools.count()
        self._waiting: dict[int, queue.SimpleQueue[Message]] = {}

    def send(self, kind: str, **fields: Any) -> None:
        line = json.dumps({"kind": kind, **fields}, default=str).encode() + b"\n"
        with self._sending:
            self._writer.write(line)
            self._writer.flush()

    def receive(self) -> Iterator[Message]:
        """The app's orders. Its answers go straight to the threads that wait for them."""
        for line in self._reader:
            message = json.loads(line)
            if message["kind"] == "answer":
                self._waiting.pop(message["ticket"]).put(message)
            else:
                yield message

    def ask(self, **fields: Any) -> Message:
        ticket = next(self._tickets)
        answer = self._waiting[ticket] = queue.SimpleQueue()
        self.send("request", ticket=ticket, **fields)
        return answer.get()


class CallContext(Context):
    """The toolkit's context for one call."""

    def __init__(self, channel: Channel, job: int) -> None:
        self.channel, self.job, self.process = channel, job, os.getpid()

    def request(self, method: str, **arguments: Any) -> Any:
        answer = self.channel.ask(job=self.job, method=method, arguments=arguments)
        if "error" in answer:
            raise ToolError(answer["error"])
        return answer.get("value")


class PrintStream:
    """Stands in for stdout or stderr, so that each of two overlapping calls keeps its own output."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        context = current_context.get(None)
        if not isinstance(context, CallContext) or context.process != os.getpid() or not isinstance(text, str):
            return self._stream.write(text)
        context.channel.send("print", job=context.job, text=text[-(2**20) :])
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
