"""The stdio transport. The SDK's own hides the process, and we need its group, its exit code and its output."""

import asyncio
import codecs
import contextlib
import math
import os
import re
import signal
from collections.abc import AsyncIterator
from pathlib import Path

import anyio
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp import types

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox import reaper
from thinkchain_tui.toolbox.mcp.client.server_log import ServerLog
from thinkchain_tui.toolbox.mcp.internals import SessionMessage

MESSAGE_LIMIT = 64 * 2**20
GRACE = 0.5
BREATHER = 0.01
ADVICE = {"npx": "Install Node.js", "node": "Install Node.js", "docker": "Install Docker"}
DEBUGGER_PROMPT = re.compile(rb"^(?:\(Pdb\+*\)|ipdb>) ", re.MULTILINE)
AT_BREAKPOINT = (
    "it reached a breakpoint, but a debugger cannot share stdio with the protocol. Remove the breakpoint, or list "
    "the server's Python file under sources in thinkchain.toml, where breakpoint() opens a debugger"
)
Streams = tuple[ObjectReceiveStream[SessionMessage | Exception], ObjectSendStream[SessionMessage]]


class Child(asyncio.SubprocessProtocol, ObjectSendStream[SessionMessage]):
    """The link to a server's process. It leads a process group, so that a launcher's children end with it."""

    def __init__(self, log: ServerLog) -> None:
        self.cause = ""
        """Why it ended, if it did so by itself."""
        self._is_stopping = False
        self._log = log
        self._floods = 0
        self._line = bytearray()
        self._exited = asyncio.Event()
        self._open_pipes = {1, 2}
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._inbox, self._messages = anyio.create_memory_object_stream[SessionMessage | Exception](math.inf)

    @property
    def may_speak_otherwise(self) -> bool:
        return bool(self.cause)

    @contextlib.asynccontextmanager
    async def running(self, command: list[str], folder: Path, variables: dict[str, str]) -> AsyncIterator[Streams]:
        with self._inbox, self._messages:
            try:
                await asyncio.get_running_loop().subprocess_exec(
                    lambda: self, *command, cwd=folder, env=variables, start_new_session=True
                )
            except (OSError, ValueError) as error:
                raise UserError(_why_not_started(error, command[0], folder)) from None
            try:
                yield self._messages, self
            finally:
                await self._stop()

    async def catch_up(self) -> None:
        """Waits a moment for the end of a flood on stderr, which an answer may have overtaken."""
        for _ in range(10):
            if not self._floods:
                return
            self._floods = 0
            await asyncio.sleep(2 * BREATHER)

    async def send(self, item: SessionMessage) -> None:
        pipe = self._transport.get_pipe_transport(0)
        if isinstance(pipe, asyncio.WriteTransport) and not pipe.is_closing():
            pipe.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async def aclose(self) -> None:
        self._is_stopping = True
        if pipe := self._transport.get_pipe_transport(0):
            pipe.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.SubprocessTransport)
        self._transport = transport
        reaper.watch(transport.get_pid())

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        noise = data if fd == 2 else self._take_messages(data)
        pipe = self._transport.get_pipe_transport(fd)
        if noise:
            self._log.write(self._decode(noise))
        if DEBUGGER_PROMPT.search(noise) or DEBUGGER_PROMPT.match(self._line):  # it would read our messages as commands
            self.cause = self.cause or AT_BREAKPOINT
            self._inbox.close()
        if len(noise) > 4096 and isinstance(pipe, asyncio.ReadTransport):  # a flood must leave time for the screen
            self._floods += 1
            pipe.pause_reading()
            asyncio.get_running_loop().call_later(BREATHER, pipe.resume_reading)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open_pipes.discard(fd)
        if fd == 1:
            asyncio.get_running_loop().call_later(GRACE, self._hang_up, "it closed its output")
        self._hang_up_if_gone()

    def process_exited(self) -> None:
        self._exited.set()
        asyncio.get_running_loop().call_later(GRACE, self._hang_up, "")  # a child of its own may hold the pipes
        self._hang_up_if_gone()

    def _take_messages(self, data: bytes) -> bytes:
        """Delivers each whole line that is a message, and returns the others."""
        self._line += data
        if len(self._line) > MESSAGE_LIMIT:
            self._line.clear()
            self._hang_up(f"it sent a message larger than the limit of {MESSAGE_LIMIT // 2**20} MB")
        if b"\n" not in data:
            return b""
        *lines, self._line = self._line.split(b"\n")
        return b"".join(line + b"\n" for line in lines if b'"jsonrpc"' not in line or not self._deliver(line))

    def _deliver(self, line: bytearray) -> bool:
        text = line.decode(errors="replace")
        try:
            message = types.jsonrpc_message_adapter.validate_json(text[text.find("{") :], by_name=False)
        except ValueError:
            return False
        with contextlib.suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            self._inbox.send_nowait(SessionMessage(message))
        return True

    def _hang_up_if_gone(self) -> None:
        if self._exited.is_set() and not self._open_pipes:
            self._hang_up("")

    def _hang_up(self, cause: str) -> None:
        if (code := self._transport.get_returncode()) is not None:
            cause = (
                f"it was ended by a signal: {signal.strsignal(-code)}" if code < 0 else f"it exited with code {code}"
            )
        if not self.cause and not self._is_stopping:
            self.cause = self._log.with_last_words(cause)
        self._inbox.close()

    async def _stop(self) -> None:
        """Close its input, then ask, then insist. Only a server itself can end what it started in other groups."""
        group = self._transport.get_pid()
        try:
            await self.aclose()
            await self._wait(GRACE)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGTERM)
            await self._wait(2 * GRACE)
        finally:
            reaper.kill(group)
            await self._wait(GRACE)
            self._transport.close()

    async def _wait(self, seconds: float) -> None:
        with anyio.move_on_after(seconds, shield=True):
            await self._exited.wait()


def _why_not_started(error: OSError | ValueError, name: str, folder: Path) -> str:
    if not os.path.isdir(folder):  # noqa: PTH112 (Path's own raises on a long name)
        return f"its cwd {folder} is not a folder"
    if isinstance(error, FileNotFoundError):
        return f"the program {name} was not found. {ADVICE.get(name, 'Install it')}, or give its full path as command"
    return f"{name} could not be run: {error.strerror if isinstance(error, OSError) else error}"
