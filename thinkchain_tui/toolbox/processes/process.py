"""One process, a worker or a fork server, from the app's side."""

import asyncio
import codecs
import contextlib
import itertools
import json
import os
import signal
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox import reaper
from thinkchain_tui.toolbox.tool import Host

CLOSE_SECONDS = 2.0
LINE_LIMIT = 256 * 2**20
OUTPUT_KEPT = 4000


class WorkerDied(UserError):
    """The process ended, or never began, before it answered."""


@dataclass(slots=True)
class _Job:
    host: Host | None
    answer: asyncio.Future[Json]
    on_start: Callable[[int], None] | None
    requests: list[asyncio.Task[None]] = field(default_factory=list)


class Process:
    """Gives orders to a process, and hears its answers.

    The process has a group of its own, so that killing it also kills whatever its tools started.
    """

    def __init__(
        self, pid: int, connection: socket.socket, output: int, exit_code: Callable[[], Awaitable[int | None]]
    ) -> None:
        self.usable = True
        self.must_close = False
        """It has a server's lifespan to end, so it is given a moment for that before it is killed."""
        self.output = ""
        """The end of what it wrote while no call was running."""
        self._pid, self._socket, self._exit_code = pid, connection, exit_code
        self._jobs: dict[int, _Job] = {}
        self._numbers = itertools.count()
        self._killed = self._is_closing = False
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._writer: asyncio.StreamWriter | None = None
        self._unsent: list[bytes] = []
        self._pipe = os.fdopen(output, "rb", buffering=0)
        reaper.watch(pid)
        os.set_blocking(output, False)
        asyncio.get_running_loop().add_reader(self._pipe, self._read_output)
        self.ended = asyncio.create_task(self._listen())

    @property
    def is_idle(self) -> bool:
        return not self._jobs

    async def order(
        self, kind: str, host: Host | None = None, on_start: Callable[[int], None] | None = None, **fields: Any
    ) -> Json:
        """Have it do one job. A job cannot be stopped, so cancelling one retires the whole process."""
        number = next(self._numbers)
        job = self._jobs[number] = _Job(host, asyncio.get_running_loop().create_future(), on_start)
        try:
            if self._killed:
                raise WorkerDied("The tool's process has ended.")
            self._send(kind=kind, job=number, **fields)
            return await job.answer
        except asyncio.CancelledError:
            self.usable = self.must_close = False
            raise
        finally:
            self._read_output()
            del self._jobs[number]
            if not self.usable:
                self.retire()
            if unanswered := [request for request in job.requests if request.cancel()]:
                await asyncio.wait(unanswered)  # what they save belongs before the call's result

    def retire(self) -> None:
        """Take no more jobs, and end when the present ones have."""
        self.usable = False
        if not self._jobs:
            self.close()

    def close(self) -> None:
        self.usable = False
        if self._is_closing:
            return
        if self.must_close and not self._jobs:
            self._is_closing = True
            self._send(kind="close", job=next(self._numbers))
            deadline = asyncio.get_running_loop().call_later(CLOSE_SECONDS, self.kill)
            self.ended.add_done_callback(lambda _: deadline.cancel())
        else:
            self.kill()

    def kill(self) -> None:
        if not self._killed:
            self.usable, self.must_close, self._killed = False, False, True
            reaper.kill(self._pid)

    def hang_up(self) -> None:
        """It is known to have ended, though a child that its tool forked may hold the socket open."""
        self.kill()
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RD)

    def _send(self, **message: Any) -> None:
        line = json.dumps(message).encode() + b"\n"
        if self._writer is None:
            self._unsent.append(line)
        elif not self._writer.is_closing():
            self._writer.write(line)

    async def _listen(self) -> None:
        reader, self._writer = await asyncio.open_unix_connection(sock=self._socket, limit=LINE_LIMIT)
        self._writer.write(b"".join(self._unsent))
        self._unsent.clear()
        cause = ""
        try:
            while line := await reader.readline():
                self._receive(json.loads(line))
        except ValueError:
            cause = f"sent a message that is broken or larger than {LINE_LIMIT // 2**20} MB"
        except OSError:
            pass
        finally:
            self.kill()
            self._writer.close()
            self._read_output()
            asyncio.get_running_loop().remove_reader(self._pipe)
            self._pipe.close()
        code = await self._exit_code()
        for job in self._jobs.values():
            if not job.answer.done():
                job.answer.set_exception(WorkerDied(f"The tool's process {cause or _ending(code)}."))

    def _receive(self, message: Json) -> None:
        self._read_output()  # keeps a subprocess's output in order with the tool's own prints
        job = self._jobs.get(message["job"])
        if job is None or job.answer.done():
            return
        if message["kind"] == "done":
            job.answer.set_result(message)
        elif job.on_start and message["kind"] == "started":
            job.on_start(message["pid"])
        elif job.host and message["kind"] == "print":
            job.host.printed(message["text"])
        elif job.host and message["kind"] == "display":
            job.host.show(message["display"])
        elif job.host:
            job.requests = [request for request in job.requests if not request.done()]
            job.requests.append(asyncio.create_task(self._answer(job.host, message)))

    async def _answer(self, host: Host, request: Json) -> None:
        try:
            answer = {"value": await host.request(request["method"], request["arguments"])}
        except Exception as error:  # the tool is waiting, and must hear of any failure
            answer = {"error": str(error) if isinstance(error, UserError) else repr(error)}
        self._send(kind="answer", ticket=request["ticket"], **answer)

    def _read_output(self) -> None:
        """Output that bypassed `print` cannot be traced to one call, so every running call gets it."""
        with contextlib.suppress(BlockingIOError, ValueError):
            if not (data := os.read(self._pipe.fileno(), 2**20)):
                asyncio.get_running_loop().remove_reader(self._pipe)
            text, hosts = self._decode(data), [job.host for job in self._jobs.values() if job.host]
            for host in hosts:
                host.printed(text)
            if not hosts:
                self.output = (self.output + text)[-OUTPUT_KEPT:]


def _ending(code: int | None) -> str:
    if code is None:
        return "ended with the process that it was forked from"
    return f"was ended by a signal ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
