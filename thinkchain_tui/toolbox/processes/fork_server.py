"""The app's side of a fork server: a warm process from which workers are forked."""

import asyncio
import contextlib
import os
import socket
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.isolation import BOOT
from thinkchain_tui.toolbox.processes.environments import encoded
from thinkchain_tui.toolbox.processes.process import Process, WorkerDied
from thinkchain_tui.toolbox.processes.snapshot import Snapshot

IMPORT_SECONDS = 120.0


class ForkServer:
    def __init__(self, python: str, folder: Path, variables: Mapping[str, str], *, only_for_runs: bool) -> None:
        """With `only_for_runs`, an import that would have an effect is stopped before it does."""
        self._only_for_runs = only_for_runs
        (ours, control), (self._passage, passage), (output, sink) = socket.socketpair(), socket.socketpair(), os.pipe()
        try:
            child = subprocess.Popen(
                [python, "-u", "-X", "utf8", BOOT, str(control.fileno()), str(passage.fileno())],
                cwd=folder,
                env=encoded(variables),
                stdin=subprocess.DEVNULL,
                stdout=sink,
                stderr=sink,
                pass_fds=[control.fileno(), passage.fileno()],
                start_new_session=True,
            )
        except OSError as error:
            ours.close()
            self._passage.close()
            os.close(output)
            raise WorkerDied(f"The interpreter {python} could not start: {error.strerror}") from error
        finally:
            control.close()
            passage.close()
            os.close(sink)
        self.process = Process(child.pid, ours, output, lambda: asyncio.to_thread(child.wait))
        self.process.ended.add_done_callback(lambda _: self._passage.close())
        self._passage.setblocking(False)
        self.with_effects: frozenset[str] = frozenset()
        """The libraries whose import did something that runs must not share."""
        self._warmed: deque[tuple[str, asyncio.Task[bool]]] = deque(maxlen=4)
        self._importing: dict[asyncio.Task[bool], tuple[Path, Sequence[str]]] = {}
        """For each warming under way, whose code it is for and the libraries."""

    def is_held_up(self, snapshot: Snapshot, libraries: Sequence[str]) -> bool:
        """Whether it may still be importing a library that this code has since dropped, perhaps because it hangs."""
        earlier = (names for path, names in self._importing.values() if path == snapshot.path)
        return any(set(names) - set(libraries) for names in earlier)

    async def warm(self, snapshot: Snapshot, libraries: Sequence[str]) -> bool:
        """Have it import those libraries, and compile the snapshot. Returns whether it can still be forked."""
        warming = dict(self._warmed).get(snapshot.digest)
        if warming is None:
            warming = asyncio.create_task(self._warm(snapshot.message | {"libraries": libraries}))
            warming.add_done_callback(lambda task: task.cancelled() or task.exception())
            self._importing[warming] = snapshot.path, libraries
            warming.add_done_callback(self._importing.pop)
            self._warmed.append((snapshot.digest, warming))
        return await asyncio.shield(warming)  # a save cancels a load, and the next one needs the same imports

    async def fork(self) -> Process:
        """A worker that waits for its first order. If this is cancelled, it finds its socket closed and ends."""
        with contextlib.ExitStack() as always, contextlib.ExitStack() as on_failure:
            (ours, theirs), (output, sink) = socket.socketpair(), os.pipe()
            always.callback(theirs.close)
            always.callback(os.close, sink)
            on_failure.callback(ours.close)
            on_failure.callback(os.close, output)
            socket.send_fds(self._passage, [b"."], [theirs.fileno(), sink])
            pid: asyncio.Future[int] = asyncio.get_running_loop().create_future()
            life = asyncio.create_task(self._life(pid))
            either: list[asyncio.Future[Any]] = [pid, life]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if not pid.done():
                raise WorkerDied(f"The tool's process could not start: {life.result().get('error')}")
            on_failure.pop_all()

        async def exit_code() -> int | None:
            return (await life).get("code")

        worker = Process(pid.result(), ours, output, exit_code)
        life.add_done_callback(lambda _: worker.hang_up())
        return worker

    async def _life(self, pid: asyncio.Future[int]) -> Json:
        """The job of forking a worker lasts as long as the worker does."""
        try:
            return await self.process.order("fork", on_start=pid.set_result)
        except WorkerDied as error:
            return {"error": str(error)}

    async def _warm(self, message: Json) -> bool:
        try:
            async with asyncio.timeout(IMPORT_SECONDS):
                answer = await self.process.order("warm", **message, only_for_runs=self._only_for_runs)
        except TimeoutError:
            self.process.kill()
            return False
        except WorkerDied as error:
            if message["libraries"]:  # a worker that imports them itself can say where it died
                return False
            raise WorkerDied(self.process.output.strip().rpartition("\n")[2] or str(error)) from None
        self.with_effects = frozenset(answer["with_effects"])
        return bool(answer["can_fork"])
