"""Starts workers, each as a fork of a server that has already imported the packages that it needs."""

import asyncio
import re
import sys
from collections.abc import Callable, Hashable
from pathlib import Path

from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.processes.environments import inline_python
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.processes.fork_server import ForkServer
from thinkchain_tui.toolbox.processes.process import CLOSE_SECONDS, Process, WorkerDied
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.workspace import Workspace

LOAD_SECONDS = 20.0
IDLE_SERVERS = 4
Progress = Callable[[str], None]


class Workers:
    """Starts the app's worker processes, and ends them all."""

    def __init__(self, paths: Paths, environment: Environment) -> None:
        self._paths, self._environment = paths, environment
        self._alive: set[Process] = set()
        self._servers: dict[Hashable, ForkServer] = {}
        """By what they have imported, the one last used last."""
        self._started: set[Process] = set()
        self._starting: list[ForkServer] = []
        self._unsafe: set[Hashable] = set()
        self._describing = asyncio.Semaphore(4)
        self._variables = environment.for_children()

    def follow_environment(self) -> None:
        """A process cannot be given new variables, so after a change each one makes way for another."""
        if (variables := self._environment.for_children()) != self._variables:
            self._variables = variables
            self.forget_packages()
            for process in self._alive:
                process.retire()

    def forget_packages(self) -> None:
        """From now on, import every package afresh."""
        self._servers.clear()
        self._unsafe.clear()
        self._trim()

    async def start(
        self, snapshot: Snapshot, progress: Progress, workspace: Workspace | None = None, *, describe: bool = False
    ) -> tuple[Process, Json]:
        """A worker with the code loaded, and its account of the loading. Raises LoadError."""
        variables, workspace = self._environment.for_children(), workspace or Workspace(self._paths.project)
        try:
            inline = await inline_python(snapshot.source, self._paths.cache / "environments", variables, progress)
            python = inline or str(snapshot.interpreter.path)
            async with self._describing if describe else asyncio.Lock():
                process = await self._fork(python, snapshot)
                answer = await self._load(process, snapshot, workspace, describe)
        except (UserError, OSError) as error:
            raise error if isinstance(error, LoadError) else LoadError(str(error)) from None
        if variables != self._environment.for_children():  # .env was saved meanwhile
            process.kill()
            return await self.start(snapshot, progress, workspace, describe=describe)
        if failure := answer.get("failure"):
            process.kill()
            raise LoadError.of(failure, snapshot)
        process.must_close = answer["must_close"]
        return process, answer

    async def close(self) -> None:
        for process in self._alive:
            process.close()
        if self._alive:  # their fork servers must outlive them, to collect them
            await asyncio.wait([process.ended for process in self._alive], timeout=CLOSE_SECONDS + 1)
        for process in self._started:
            process.kill()
        await asyncio.gather(*(process.ended for process in self._alive | self._started))

    async def _fork(self, python: str, snapshot: Snapshot) -> Process:
        """Packages that start threads as they are imported do not survive a fork, so then each worker imports them."""
        packages = frozenset(re.split("[.:]", name)[0] for name in snapshot.libraries) - sys.stdlib_module_names
        family = (python, snapshot.interpreter.packages, packages if snapshot.is_tool_file else snapshot.path)
        is_safe = family not in self._unsafe
        server = self._server(family if is_safe else python, python)
        self._starting.append(server)
        try:
            if await server.warm(snapshot, with_libraries=is_safe) and (not is_safe or family not in self._unsafe):
                return _keep(self._alive, await server.fork())
            if not is_safe:
                raise WorkerDied(f"The interpreter {python} does not answer, or starts threads of its own")
            self._unsafe.add(family)
            self._servers.pop(family, None)
        finally:
            self._starting.remove(server)
            self._trim()
        return await self._fork(python, snapshot)

    def _server(self, key: Hashable, python: str) -> ForkServer:
        server = self._servers.pop(key, None)
        if not (server and server.process.usable):
            server = ForkServer(python, self._paths.project, self._environment.for_children())
            _keep(self._started, server.process)
        self._servers[key] = server
        return server

    def _trim(self) -> None:
        """End the servers that nothing will ask for again, and the oldest idle ones, once their workers have ended."""
        idle = [key for key, server in self._servers.items() if server.process.is_idle]
        for key in idle[:-IDLE_SERVERS]:
            del self._servers[key]
        for process in self._started - {server.process for server in (*self._servers.values(), *self._starting)}:
            process.retire()

    async def _load(self, process: Process, snapshot: Snapshot, workspace: Workspace, describe: bool) -> Json:
        place: Json = {"folder": str(workspace.folder), "variables": dict(workspace.variables)}
        try:
            async with asyncio.timeout(LOAD_SECONDS):
                return await process.order("load", **snapshot.message, **place, describe=describe, seconds=LOAD_SECONDS)
        except TimeoutError:
            message = f"it was still loading after {LOAD_SECONDS:g} seconds. Move slow work into the tool's function"
            raise LoadError(message, process.output, *_stuck_at(process.output, snapshot)) from None
        except WorkerDied as error:
            message = f"{error} That was while the code loaded: move the work into the tool's function"
            raise LoadError(message, process.output) from None


def _keep(processes: set[Process], process: Process) -> Process:
    processes.add(process)
    process.ended.add_done_callback(lambda _: processes.discard(process))
    return process


def _stuck_at(dump: str, snapshot: Snapshot) -> tuple[Path | None, int | None]:
    """The deepest of the user's places in the stack that a worker prints just before its time to load runs out."""
    places = ((Path(path), int(line)) for path, line in re.findall(r'File "(.+)", line (\d+)', dump))
    return next((place for place in places if place[0] in snapshot.sources), (None, None))
