"""Starts workers, each as a fork of a server that has already imported the packages that it needs."""

import asyncio
import contextlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path

from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.app_services import AppServices
from thinkchain_tui.toolbox.processes.environments import inline_python
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.processes.fork_server import ForkServer
from thinkchain_tui.toolbox.processes.process import CLOSE_SECONDS, Process, WorkerDied
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.sandbox.refusals import hints
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.worker.agent_warm_up import AGENT_PARTS

LOAD_SECONDS = 20.0
LOADS_AT_ONCE = max(4, 2 * (os.cpu_count() or 1))
"""More would only share the cores, until a slow import passed its time limit in every run."""
IDLE_SERVERS = 4
CAN_PREIMPORT = sys.platform == "linux"
"""On macOS many packages load system frameworks, which do not survive a fork."""
IMPORTED_AFRESH = (
    "Each run imports {} afresh, which is slow, since that import does something that runs must not share. "
    "Import it inside the tools that need it, and only the runs that call them will wait."
)
Progress = Callable[[str], None]


class Workers:
    """Starts the app's worker processes, and ends them all."""

    def __init__(self, app: AppServices) -> None:
        self._app = app
        self._alive: set[Process] = set()
        self._servers: dict[Hashable, ForkServer] = {}
        """By what they have imported, the one last used last."""
        self._started: set[Process] = set()
        self._starting: list[ForkServer] = []
        self._unsafe: set[Hashable] = set()
        self._with_effects: defaultdict[Hashable, frozenset[str]] = defaultdict(frozenset)
        self._told_of = {AGENT_PARTS}
        """The packages with effects that need no further mention."""
        self._warming: list[asyncio.Task[None]] = []
        self._loading = asyncio.Semaphore(LOADS_AT_ONCE)
        self._variables = app.environment.for_children()

    def follow_environment(self) -> None:
        """A process cannot be given new variables, so after a change each one makes way for another."""
        if (variables := self._app.environment.for_children()) != self._variables:
            self._variables = variables
            self.forget_packages()
            for process in self._alive:
                process.retire()

    def forget_packages(self) -> None:
        """From now on, import every package afresh."""
        self._servers.clear()
        self._unsafe.clear()
        self._with_effects.clear()
        self._trim()

    async def start(
        self, snapshot: Snapshot, progress: Progress, workspace: Workspace | None = None, *, describe: bool = False
    ) -> tuple[Process, Json]:
        """A worker with the code loaded, and its account of the loading. Raises LoadError."""
        if describe and workspace is None and self._app.sandboxes.loading and not snapshot.is_built_in:
            return await self._describe_in_sandbox(snapshot, progress)
        variables, workspace = self._app.environment.for_children(), workspace or Workspace(self._app.paths.project)
        try:
            inline = await inline_python(snapshot.source, self._app.paths.cache / "environments", variables, progress)
            python = inline or str(snapshot.interpreter.path)
            async with self._loading if describe or workspace.is_isolated else contextlib.nullcontext():
                process = await self._fork(python, snapshot, for_a_run=workspace.is_isolated)
                answer = await self._load(process, snapshot, workspace, describe)
        except (UserError, OSError) as error:
            raise error if isinstance(error, LoadError) else LoadError(str(error)) from None
        if variables != self._app.environment.for_children():  # .env was saved meanwhile
            process.kill()
            return await self.start(snapshot, progress, workspace, describe=describe)
        if failure := answer.get("failure"):
            process.kill()
            raise LoadError.of(failure, snapshot)
        process.must_close = answer["must_close"]
        return process, answer

    def warm_up(self, snapshot: Snapshot) -> None:
        """Has the packages of that code imported in the background, so that the first run need not wait for them."""

        async def fork_once() -> None:
            with contextlib.suppress(UserError, OSError):  # a run meets the same fault, and reports it
                (await self._fork(str(snapshot.interpreter.path), snapshot, for_a_run=True)).kill()

        self._warming.append(asyncio.create_task(fork_once()))

    async def close(self) -> None:
        if warming := [task for task in self._warming if task.cancel()]:
            await asyncio.wait(warming)
        for process in self._alive:
            process.close()
        if self._alive:  # their fork servers must outlive them, to collect them
            await asyncio.wait([process.ended for process in self._alive], timeout=CLOSE_SECONDS + 1)
        for process in self._started:
            process.kill()
        await asyncio.gather(*(process.ended for process in self._alive | self._started))

    async def _describe_in_sandbox(self, snapshot: Snapshot, progress: Progress) -> tuple[Process, Json]:
        """Its process has ended, since each run starts its own."""
        if not snapshot.is_tool_file:
            self.warm_up(snapshot)  # while the project is copied
        try:
            async with self._app.sandboxes.to_load(snapshot.path) as workspace:
                process, answer = await self.start(snapshot, progress, workspace, describe=True)
                process.close()
                await asyncio.shield(process.ended)
        except UserError as error:
            raise error if isinstance(error, LoadError) else LoadError(str(error)) from None
        assert workspace.isolation
        for failure in answer["failures"].values():
            failure["message"] = "\n".join(
                [failure["message"], *hints([failure["message"]], workspace.isolation.access)]
            )
        return process, answer

    async def _fork(self, python: str, snapshot: Snapshot, *, for_a_run: bool) -> Process:
        """A worker imports for itself the packages that start threads, and a run's worker also those with effects."""
        packages = _packages(snapshot.libraries)
        sharers = packages if snapshot.is_tool_file or snapshot.is_patched else snapshot.path
        family = (python, snapshot.interpreter.packages, sharers)
        is_safe = CAN_PREIMPORT and family not in self._unsafe
        left_out = self._with_effects[family] if for_a_run else frozenset[str]()
        libraries = [name for name in snapshot.libraries if is_safe and name not in left_out]
        key = (family, left_out) if is_safe else python
        if key in self._servers and self._servers[key].is_held_up(snapshot, libraries):
            del self._servers[key]
        server = self._server(key, python)
        self._starting.append(server)
        try:
            can_fork = await server.warm(snapshot, libraries)
            self._with_effects[family] |= server.with_effects
            if not can_fork and not is_safe:
                raise WorkerDied(f"The interpreter {python} does not answer, or starts threads of its own")
            if not can_fork:
                self._unsafe.add(family)
                self._servers.pop(key, None)
            elif not (is_safe and family in self._unsafe) and not (for_a_run and server.with_effects):
                self._tell_of(left_out)
                return _keep(self._alive, await server.fork())
        finally:
            self._starting.remove(server)
            self._trim()
        return await self._fork(python, snapshot, for_a_run=for_a_run)

    def _tell_of(self, with_effects: Iterable[str]) -> None:
        if new := _packages(with_effects) - self._told_of:
            self._told_of |= new
            self._app.emit(Alert("info", IMPORTED_AFRESH.format(", ".join(sorted(new)))))

    def _server(self, key: Hashable, python: str) -> ForkServer:
        server = self._servers.pop(key, None)
        if not (server and server.process.usable):
            variables, only_for_runs = self._app.environment.for_children(), self._app.sandboxes.loading is not None
            server = ForkServer(python, self._app.paths.project, variables, only_for_runs=only_for_runs)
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
        place: Json = {"folder": str(workspace.folder), "variables": {}, "isolation": None}
        if isolation := workspace.isolation:
            place |= {"variables": isolation.variables, "isolation": isolation.message}
        try:
            async with asyncio.timeout(LOAD_SECONDS):
                return await process.order("load", **snapshot.message, **place, describe=describe, seconds=LOAD_SECONDS)
        except TimeoutError:
            message = f"it was still loading after {LOAD_SECONDS:g} seconds. Move slow work into the tool's function"
            raise LoadError(message, process.output, *_stuck_at(process.output, snapshot)) from None
        except WorkerDied as error:
            message = f"{error} That was while the code loaded: move the work into the tool's function"
            raise LoadError(message, process.output) from None


def _packages(libraries: Iterable[str]) -> frozenset[str]:
    return frozenset(re.split("[.:]", name)[0] for name in libraries) - sys.stdlib_module_names


def _keep(processes: set[Process], process: Process) -> Process:
    processes.add(process)
    process.ended.add_done_callback(lambda _: processes.discard(process))
    return process


def _stuck_at(dump: str, snapshot: Snapshot) -> tuple[Path | None, int | None]:
    """The deepest of the user's places in the stack that a worker prints just before its time to load runs out."""
    places = ((Path(path), int(line)) for path, line in re.findall(r'File "(.+)", line (\d+)', dump))
    return next((place for place in places if place[0] in snapshot.sources), (None, None))
