"""Runs one version of one tool file, in a worker that starts on first use and again after it dies."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.processes.environments import python_for
from thinkchain_tui.toolbox.processes.process import Process, WorkerDied
from thinkchain_tui.toolbox.sources.discovery import Snapshot
from thinkchain_tui.toolbox.tool import Host, Outcome
from thinkchain_tui.toolbox.workspace import Workspace

LOAD_SECONDS = 20.0
PREVIEW_SECONDS = 10.0
Progress = Callable[[str], None]


class LoadError(UserError):
    def __init__(self, message: str, traceback: str = "", path: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.traceback, self.path, self.line = traceback, Path(path) if path else None, line


class Workers:
    """Starts the app's worker processes, and ends them all."""

    def __init__(self, paths: Paths, environment: Environment) -> None:
        self._paths, self._environment = paths, environment
        self._alive: set[Process] = set()
        self._starting = asyncio.Semaphore(4)
        self._variables = environment.for_children()

    def follow_environment(self) -> None:
        """A process cannot be given new variables, so after a change each one makes way for another."""
        if (variables := self._environment.for_children()) != self._variables:
            self._variables = variables
            for process in self._alive:
                process.retire()

    async def start(
        self, snapshot: Snapshot, progress: Progress, workspace: Workspace | None = None
    ) -> tuple[Process, list[Json]]:
        """A worker with the file loaded, and the descriptions of its tools. Raises LoadError."""
        variables, workspace = self._environment.for_children(), workspace or Workspace(self._paths.project)
        try:
            python = await python_for(snapshot.source, self._paths.cache / "environments", variables, progress)
            async with self._starting:
                process = Process(python, workspace.folder, {**variables, **workspace.variables})
                self._alive.add(process)
                process.ended.add_done_callback(lambda _: self._alive.discard(process))
                answer = await self._load(process, snapshot)
        except (UserError, OSError) as error:
            raise error if isinstance(error, LoadError) else LoadError(str(error)) from None
        if variables != self._environment.for_children():  # .env was saved meanwhile
            process.kill()
            return await self.start(snapshot, progress, workspace)
        if "failure" in answer:
            process.kill()
            raise LoadError(**answer["failure"])
        return process, answer["tools"]

    async def describe(self, snapshot: Snapshot, progress: Progress = lambda message: None) -> list[Json]:
        process, described = await self.start(snapshot, progress)
        process.kill()
        return described

    async def close(self) -> None:
        for process in self._alive:
            process.kill()
        await asyncio.gather(*(process.ended for process in self._alive))

    async def _load(self, process: Process, snapshot: Snapshot) -> Json:
        folder = snapshot.path.parent
        # Only a project's own tools may import from it: to any other, its files are untrusted code.
        roots = [folder, *([self._paths.project] if folder.parent == self._paths.project else [])]
        try:
            async with asyncio.timeout(LOAD_SECONDS):
                return await process.order(
                    "load",
                    path=str(snapshot.path),
                    sources={str(path): source.decode("latin-1") for path, source in snapshot.sources.items()},
                    folders=[str(each) for each in snapshot.folders],
                    import_roots=[str(each) for each in roots],
                    seconds=LOAD_SECONDS,
                )
        except TimeoutError:
            message = f"it was still loading after {LOAD_SECONDS:g} seconds. Move slow work into execute"
            raise LoadError(message, process.output, *_stuck_at(process.output, snapshot)) from None
        except WorkerDied as error:
            raise LoadError(
                f"{error} That was while the file loaded: move the work into execute", process.output
            ) from None


def _stuck_at(dump: str, snapshot: Snapshot) -> tuple[str | None, int | None]:
    """The place in the stack that a worker prints just before its time to load runs out."""
    _, found, rest = dump.partition(f'File "{snapshot.path}", line ')
    return (str(snapshot.path), int(rest.split()[0])) if found and rest.split()[0].isdecimal() else (None, None)


class FileRunner:
    def __init__(self, workers: Workers, snapshot: Snapshot, workspace: Workspace | None = None) -> None:
        self._workers, self._snapshot, self._workspace = workers, snapshot, workspace
        self._process: Process | None = None
        self._retired = False
        self._starting = asyncio.Lock()

    async def call(self, name: str, arguments: Json, host: Host) -> Outcome:
        try:
            with host.without_deadline():
                process = await self._worker(host.progress)
            answer = await self._order(process, "call", host, name, arguments)
        except LoadError as error:
            return Outcome.saying("error", f"The tool could not be loaded: {error}", error.traceback)
        except WorkerDied as error:
            return Outcome.saying("error", str(error))
        if failure := answer.get("failure"):
            place = f" ({Path(failure['path']).name}, line {failure['line']})" if failure.get("path") else ""
            first, newline, rest = failure["message"].partition("\n")
            return Outcome.saying("error", first + place + newline + rest, failure.get("traceback", ""))
        return Outcome("ok", answer["content"], answer["display"])

    async def preview(self, name: str, arguments: Json) -> list[Json]:
        with contextlib.suppress(UserError, TimeoutError):
            process = await self._worker(lambda message: None)
            async with asyncio.timeout(PREVIEW_SECONDS):
                return list((await self._order(process, "preview", None, name, arguments)).get("display", ()))
        return []

    def within(self, workspace: Workspace) -> "FileRunner":
        return workspace.own(self, lambda: FileRunner(self._workers, self._snapshot, workspace))

    async def close(self) -> None:
        if self._process:
            self._process.kill()
            await self._process.ended

    def retire(self) -> None:
        """A newer version has taken over. Calls that are under way finish with this one."""
        self._retired = True
        if self._process:
            self._process.retire()

    async def _worker(self, progress: Progress) -> Process:
        async with self._starting:
            if not (self._process and self._process.usable):
                self._process, _ = await self._workers.start(self._snapshot, progress, self._workspace)
            return self._process

    async def _order(self, process: Process, kind: str, host: Host | None, name: str, arguments: Json) -> Json:
        try:
            return await process.order(kind, host, tool=name, arguments=arguments)
        finally:
            if self._retired:
                process.retire()
