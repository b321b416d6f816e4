"""Runs one version of some code, in a worker that starts on first use and again after it dies."""

import asyncio
import contextlib
import dataclasses
from pathlib import Path
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.contents import outcome_of
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.processes.process import Process, WorkerDied
from thinkchain_tui.toolbox.processes.snapshot import Snapshot, files_in
from thinkchain_tui.toolbox.processes.workers import Progress, Workers
from thinkchain_tui.toolbox.tool import Host, Outcome
from thinkchain_tui.toolbox.workspace import Workspace

PREVIEW_SECONDS = 10.0
STATE_LOST = (
    "A call timed out or crashed its process, and the run needed that process again. "
    "What setup and the tools held in memory was lost, so the run cannot be graded."
)


class WorkerRunner:
    """The runner of a tool file's tools, or of all the tools in a project's Python sources."""

    def __init__(
        self, workers: Workers, snapshot: Snapshot, workspace: Workspace | None = None, process: Process | None = None
    ) -> None:
        self._workers, self.snapshot, self._workspace, self._process = workers, snapshot, workspace, process
        self._retired = False
        self._starting = asyncio.Lock()

    async def call(self, name: str, arguments: Json, host: Host) -> Outcome:
        try:
            with contextlib.nullcontext() if self._is_ready else host.starting():
                process = await self.worker(host.progress)
            answer = await self.order(process, "call", host, tool=name, arguments=arguments)
        except LoadError as error:
            return Outcome.saying("error", f"The tool could not be loaded: {error}", error.traceback)
        except WorkerDied as error:
            return Outcome.saying("error", str(error))
        return self._outcome(answer)

    async def preview(self, name: str, arguments: Json) -> list[Json]:
        with contextlib.suppress(UserError, TimeoutError):
            process = await self.worker()
            async with asyncio.timeout(PREVIEW_SECONDS):
                return list((await self.order(process, "preview", tool=name, arguments=arguments)).get("display", ()))
        return []

    def within(self, workspace: Workspace) -> "WorkerRunner":
        return workspace.own(self, lambda: WorkerRunner(self._workers, self.snapshot, workspace))

    @property
    def output(self) -> str:
        """The end of what its process has printed outside any tool's call."""
        return self._process.output if self._process else ""

    async def close(self) -> None:
        if self._process:
            self._process.close()
            await asyncio.shield(self._process.ended)

    def retire(self) -> None:
        """A newer version has taken over. Calls that are under way finish with this one."""
        self._retired = True
        if self._process:
            self._process.retire()

    async def worker(self, progress: Progress = lambda message: None) -> Process:
        """Its process, started if need be. Raises LoadError."""
        async with self._starting:
            if not (self._process and self._is_ready):
                self._process = await self._start(progress)
            return self._process

    async def order(self, process: Process, kind: str, host: Host | None = None, **fields: Any) -> Json:
        try:
            answer = await process.order(kind, host, **fields)
        finally:
            if self._retired:
                process.retire()
        self._keep(files_in(answer))
        return answer

    async def _start(self, progress: Progress) -> Process:
        """In an isolated run, whatever goes wrong here is no fault of the model's."""
        if self._process and self._workspace and not self.snapshot.is_built_in:  # those keep no state
            self._note_fault(STATE_LOST)
        try:
            process, answer = await self._workers.start(self.snapshot, progress, self._workspace)
        except LoadError as error:
            self._note_fault(f"The run's code could not be loaded: {error.with_place}")
            raise
        self._keep(files_in(answer))
        return process

    def _note_fault(self, fault: str) -> None:
        if self._workspace:
            self._workspace.note_fault(fault)

    @property
    def _is_ready(self) -> bool:
        return bool(self._process and self._process.usable)

    def _keep(self, imported: dict[Path, bytes]) -> None:
        """A module that is imported by a computed name is part of this version from its first import on."""
        if imported:
            self.snapshot = dataclasses.replace(self.snapshot, sources=imported | self.snapshot.sources)

    def _outcome(self, answer: Json) -> Outcome:
        if failure := answer.get("failure"):
            error = LoadError.of(failure, self.snapshot)
            if answer.get("is_missing"):
                self._note_fault(f"The run's code could not be loaded: {error.with_place}")
            return Outcome.saying("error", error.with_place, error.traceback)
        if "mcp" not in answer:
            return Outcome("error" if answer.get("is_error") else "ok", answer["content"], answer.get("display", ()))
        try:
            outcome = outcome_of(answer["mcp"])
        except (KeyError, TypeError, AttributeError):
            return Outcome.saying("error", f"The tool's result is not valid MCP content: {answer['mcp']!r:.300}")
        if cause := answer.get("cause"):  # the model gets what the server would say, and the author gets the rest
            error = LoadError.of(cause, self.snapshot)
            return dataclasses.replace(outcome, traceback=f"{error.traceback}\n{error.with_place}")
        return outcome
