"""Functions in the user's files, such as a suite's `setup` and `check`, run in the process of the project's tools."""

import asyncio
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.processes.process import WorkerDied
from thinkchain_tui.toolbox.processes.runner import WorkerRunner
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.processes.workers import Workers
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.worker.agent_warm_up import AGENT_PARTS


@dataclass(frozen=True, slots=True)
class FunctionResult:
    """How a function ended. If no field is set, it ended well."""

    returned_false: bool = False
    assertion: str | None = None
    """The message and the source of an assert that failed."""
    values: Sequence[Sequence[str]] = ()
    """The source and the repr of each of that assert's values."""
    returned_other: str | None = None
    """The repr of what it returned, if that was neither None nor a boolean."""
    error: str | None = None
    """Any other exception with its file and line, a timeout, or the death of the process."""


@dataclass(frozen=True, slots=True)
class Functions:
    """The functions of some files, as those were at one moment."""

    workers: Workers
    runner: WorkerRunner
    """That of the project's sources."""
    snapshots: Mapping[Path, Snapshot]
    timeout: Callable[[], float]

    async def names(self, workspace: Workspace, path: Path, *, is_agent: bool = False) -> set[str]:
        """The callables in a file. This loads it, in a process of its own. Raises UserError with the file's fault."""
        # Loading through the sources' fork server also readies it for this file's imports.
        snapshot = self.snapshots[path]
        libraries = (*snapshot.libraries, AGENT_PARTS) if is_agent else snapshot.libraries
        runner = WorkerRunner(self.workers, dataclasses.replace(snapshot, entries=(), libraries=libraries), workspace)
        try:
            return set((await self._order(runner, path, "names", {}))["names"])
        except LoadError as error:
            line = f", line {error.line}" if error.line else ""
            raise UserError(f"{(error.path or path).name}{line}: {error}") from None
        finally:
            await runner.close()

    async def call(
        self,
        workspace: Workspace,
        path: Path,
        name: str,
        argument: Any,
        *,
        as_object: bool = False,
        is_timed: bool = True,
    ) -> FunctionResult:
        """With `as_object`, the keys of `argument`, and of each item of its `calls`, are attributes too."""
        runner, fields = self._runner_in(workspace), {"name": name, "argument": argument, "as_object": as_object}
        try:
            answer = await self._order(runner, path, "function", fields, is_timed=is_timed)
        except LoadError as error:
            return FunctionResult(error=error.with_place)
        return FunctionResult(
            returned_false=answer.get("returned_false", False),
            assertion=answer.get("assertion"),
            values=answer.get("values", ()),
            returned_other=answer.get("returned_other"),
        )

    def output(self, workspace: Workspace) -> str:
        """The end of what the functions have printed there."""
        return self._runner_in(workspace).output

    def _runner_in(self, workspace: Workspace) -> WorkerRunner:
        return self.runner.within(workspace) if workspace.is_isolated else self.runner

    async def _order(self, runner: WorkerRunner, path: Path, kind: str, fields: Json, *, is_timed: bool = True) -> Json:
        snapshot, seconds = self.snapshots[path], self.timeout()
        file = {key: snapshot.message[key] for key in ("sources", "roots")} | {"entry": snapshot.message["entries"][0]}
        try:
            process = await runner.worker()
            async with asyncio.timeout(seconds if is_timed else None):
                answer = await runner.order(process, kind, **file, **fields)
        except TimeoutError:
            raise LoadError(f"Stopped after the tool timeout of {seconds:g} seconds.") from None
        except WorkerDied as error:
            raise LoadError(str(error)) from None
        if failure := answer.get("failure"):
            raise LoadError.of(failure, snapshot)
        return answer
