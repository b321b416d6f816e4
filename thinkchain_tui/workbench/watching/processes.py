"""The watched command's process: on the user's own terminal, or on one whose output we keep."""

import asyncio
import codecs
import contextlib
import os
import re
import signal
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox import reaper

KEPT_OUTPUT = 200_000
"""In characters, from the end."""
GRACE = 1.0
"""Seconds between asking a command to end and killing it."""
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_OVERWRITTEN = re.compile(r"(?m)^[^\n]*\r(?=[^\n\r])")


async def run_in_foreground(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Runs it with our own input and output, and gives its exit code as a shell would.

    At a terminal it stays in our process group, where it can read the keyboard and hears Ctrl-C by itself.
    """
    at_terminal, loop = _holds_terminal(), asyncio.get_running_loop()
    process = await _spawn(command, env=environment, process_group=None if at_terminal else 0)
    # Our own group is ours to end only if the shell made it for us.
    in_our_group = -os.getpid() if os.getpgrp() == os.getpid() else process.pid

    def pass_on(number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            if not at_terminal:
                os.killpg(process.pid, number)
            elif number != signal.SIGINT:
                process.send_signal(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, pass_on, number)
    with reaper.guarding(in_our_group if at_terminal else -process.pid):
        code = await process.wait()
    if not at_terminal:
        reaper.kill(process.pid)
    return code if code >= 0 else 128 - code


class HiddenProcess:
    """A command on a terminal of its own, so that it prints as it goes and can be typed to."""

    def __init__(self, on_output: Callable[[], None]) -> None:
        self._on_output = on_output
        self._text, self._decoder = "", codecs.getincrementaldecoder("utf-8")("replace")
        self._terminal: int | None = None

    @property
    def output(self) -> str:
        return _OVERWRITTEN.sub("", _ESCAPE.sub("", self._text)).replace("\r", "")

    async def run(self, command: Sequence[str], environment: Mapping[str, str], folder: os.PathLike[str]) -> int:
        """Gives its exit code, or minus the signal that ended it. However this ends, its process group does too."""
        ours, its = os.openpty()
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(os.close, ours)
            cleanup.callback(os.close, its)  # held open till then, so that reading ours never fails
            os.set_blocking(ours, False)
            variables = {**environment, "TERM": "dumb", "NO_COLOR": "1"}
            process = await _spawn(
                command, env=variables, cwd=folder, stdin=its, stdout=its, stderr=its, start_new_session=True
            )
            reaper.watch(process.pid)
            self._terminal, loop = ours, asyncio.get_running_loop()
            loop.add_reader(ours, self._read, ours)
            try:
                return await process.wait()
            finally:
                await _end(process)
                loop.remove_reader(ours)
                self._terminal = None
                while self._read(ours):
                    pass

    def type(self, line: str) -> None:
        if self._terminal is None:
            raise UserError("The command has ended, so it takes no input. /restart runs it again.")
        data = f"{line}\n".encode(errors="replace")
        longest = os.fpathconf(self._terminal, "PC_MAX_CANON")
        if len(data) > max(longest, 1024):
            raise UserError(f"A terminal takes at most {max(longest, 1024):,} bytes at once. Send less.")
        try:
            os.write(self._terminal, data)
        except BlockingIOError:
            raise UserError("The command is not reading its input.") from None

    def _read(self, terminal: int) -> bool:
        try:
            data = os.read(terminal, 2**16)
        except OSError:
            return False
        self._text = (self._text + self._decoder.decode(data))[-KEPT_OUTPUT:]
        self._on_output()
        return bool(data)


async def _spawn(command: Sequence[str], **options: Any) -> asyncio.subprocess.Process:
    try:
        return await asyncio.create_subprocess_exec(*command, **options)
    except OSError as error:
        raise UserError(f"Cannot run {command[0]}: {error.strerror}.") from None


async def _end(process: asyncio.subprocess.Process) -> None:
    try:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError, TimeoutError):
                os.killpg(process.pid, signal.SIGTERM)
                await asyncio.wait_for(process.wait(), GRACE)
    finally:
        reaper.kill(process.pid)


def _holds_terminal() -> bool:
    for descriptor in (0, 1, 2):
        with contextlib.suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False
