"""Runs the user's agent as a program, in a run's sandbox."""

import asyncio
import contextlib
import os
import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path

from thinkchain_tui.toolbox import reaper
from thinkchain_tui.toolbox.processes.environments import encoded
from thinkchain_tui.toolbox.sandbox.launchers import offline
from thinkchain_tui.toolbox.workspace import Workspace

PROMPT = "{prompt}"
OUTPUT_KEPT = 8000


class Program:
    def __init__(self, command: Sequence[str], workspace: Workspace) -> None:
        self._command, self._workspace = command, workspace
        self._printed = b""

    @property
    def output(self) -> str:
        return self._printed.decode(errors="replace")

    async def answer(self, prompt: str) -> str:
        """Returns how it failed, if it did. Cancelling this kills it."""
        takes_argument = any(PROMPT in word for word in self._command)
        with contextlib.ExitStack() as cleanup:
            given = cleanup.enter_context(tempfile.TemporaryFile())
            given.write(b"" if takes_argument else f"{prompt}\n".encode())
            given.seek(0)
            source, sink = os.pipe()
            cleanup.callback(os.close, source)
            cleanup.callback(os.close, sink)
            try:
                process = await self._start(prompt, stdin=given.fileno(), output=sink)
            except (OSError, ValueError) as error:
                return f"could not start: {getattr(error, 'strerror', None) or error}"
            reaper.watch(process.pid)
            os.set_blocking(source, False)
            asyncio.get_running_loop().add_reader(source, self._read, source)
            try:
                code = await process.wait()
            finally:
                reaper.kill(process.pid)
                asyncio.get_running_loop().remove_reader(source)
                self._read(source)
        if code < 0:
            return f"was ended by a signal ({signal.strsignal(-code)})"
        return f"exited with code {code}" if code else ""

    async def _start(self, prompt: str, *, stdin: int, output: int) -> asyncio.subprocess.Process:
        isolation = self._workspace.isolation
        assert isolation
        words, variables = offline(self._command, isolation)
        variables = {**isolation.usual_variables, **isolation.variables, **variables}
        if self._workspace.folder != isolation.copy:
            words = located(words, isolation.project)
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [variables.get("PYTHONPATH"), str(isolation.copy)]))
        return await asyncio.create_subprocess_exec(
            *isolation.command([word.replace(PROMPT, prompt) for word in words]),
            cwd=self._workspace.folder,
            env=encoded(variables | {"PYTHONUNBUFFERED": "1"}),
            stdin=stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )

    def _read(self, source: int) -> None:
        with contextlib.suppress(BlockingIOError):
            self._printed = (self._printed + os.read(source, 2**20))[-OUTPUT_KEPT:]


def located(command: Sequence[str], project: Path) -> list[str]:
    """The command, with a whole path for each word that names a file of the project's, or a folder by a path.

    A bare first word is a program on PATH, and a bare word such as `test` is seldom meant as the folder of that name.
    """

    def is_path(position: int, word: str) -> bool:
        path = project / word
        return os.path.exists(path) if "/" in word else position > 0 and os.path.isfile(path)  # noqa: PTH110, PTH113

    return [str(project / word) if is_path(position, word) else word for position, word in enumerate(command)]
