"""One worker process, from the app's side."""

import asyncio
import codecs
import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import thinkchain_tui.worker
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.processes import reaper
from thinkchain_tui.toolbox.tool import Host

BOOT = str(Path(thinkchain_tui.worker.__file__).with_name("boot.py"))
LINE_LIMIT = 256 * 2**20
OUTPUT_KEPT = 4000


class WorkerDied(UserError):
    pass


@dataclass(slots=True)
class _Job:
    host: Host | None
    answer: asyncio.Future[Json]
    requests: list[asyncio.Task[None]] = field(default_factory=list)


class Process:
    """It has a process group of its own, so that killing it also kills whatever its tools started."""

    def __init__(self, python: str, folder: Path, variables: Mapping[str, str]) -> None:
        self.usable = True
        self.output = ""
        """The end of what it wrote while no call was running."""
        self._jobs: dict[int, _Job] = {}
        self._numbers = itertools.count()
        self._killed = False
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                self._child = subprocess.Popen(
                    [python, "-P", "-u", "-X", "utf8", BOOT, str(theirs.fileno())],
                    cwd=folder,
                    env=variables,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:  # the latter for a variable that the locale cannot encode
                ours.close()
                raise WorkerDied(f"The tool's process could not start: {error}") from error
        reaper.watch(self._child.pid)
        assert self._child.stdout
        self._pipe = self._child.stdout
        os.set_blocking(self._pipe.fileno(), False)
        asyncio.get_running_loop().add_reader(self._pipe, self._read_output)
        self._connection = asyncio.ensure_future(asyncio.open_unix_connection(sock=ours, limit=LINE_LIMIT))
        self.ended = asyncio.create_task(self._listen())

    async def order(self, kind: str, host: Host | None = None, **fields: Any) -> Json:
        """Have the worker do one job. A job cannot be stopped, so cancelling one retires the whole process."""
        number = next(self._numbers)
        job = self._jobs[number] = _Job(host, asyncio.get_running_loop().create_future())
        try:
            if self._killed:
                raise WorkerDied("The tool's process has ended.")
            await self._send(kind=kind, job=number, **fields)
            return await job.answer
        except asyncio.CancelledError:
            self.usable = False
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
            self.kill()

    def kill(self) -> None:
        if not self._killed:
            self.usable, self._killed = False, True
            reaper.kill(self._child.pid)

    async def _send(self, **message: Any) -> None:
        _, writer = await asyncio.shield(self._connection)
        if not writer.is_closing():
            writer.write(json.dumps(message).encode() + b"\n")

    async def _listen(self) -> None:
        reader, writer = await self._connection
        cause = ""
        watching = asyncio.create_task(self._hang_up_when_dead(writer))
        try:
            while line := await reader.readline():
                self._receive(json.loads(line))
        except ValueError:
            cause = f"sent a message that is broken or larger than {LINE_LIMIT // 2**20} MB"
        except OSError:
            pass
        finally:
            watching.cancel()
            self.kill()
            writer.close()
            self._read_output()
            asyncio.get_running_loop().remove_reader(self._pipe)
            self._pipe.close()
        code = await asyncio.to_thread(self._child.wait)
        cause = cause or (
            f"was ended by a signal ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
        )
        for job in self._jobs.values():
            if not job.answer.done():
                job.answer.set_exception(WorkerDied(f"The tool's process {cause}."))

    async def _hang_up_when_dead(self, writer: asyncio.StreamWriter) -> None:
        """A child that the tool forked can hold the socket open after the worker has died."""
        while self._child.poll() is None:
            await asyncio.sleep(2)
        writer.close()

    def _receive(self, message: Json) -> None:
        self._read_output()  # keeps a subprocess's output in order with the tool's own prints
        job = self._jobs.get(message["job"])
        if job is None or job.answer.done():
            return
        if message["kind"] == "done":
            job.answer.set_result(message)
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
        await self._send(kind="answer", ticket=request["ticket"], **answer)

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
