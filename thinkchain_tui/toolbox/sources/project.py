"""The tools that a project already has, wherever its `sources` setting says they are."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from thinkchain_tui.config.paths import written_path
from thinkchain_tui.config.settings import DispatchedSource
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.processes.interpreters import APP, Interpreter
from thinkchain_tui.toolbox.processes.runner import WorkerRunner
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.sources.entries import EntryReader
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.toolbox.sources.import_graph import ImportGraph, project_roots, read
from thinkchain_tui.toolbox.sources.units import FileSource, Found
from thinkchain_tui.toolbox.tool import PROJECT

Written = str | DispatchedSource


class ProjectSources(FileSource):
    """All the Python sources are one unit, and share a process as they do in production. A JSON file is its own."""

    async def functions(self, files: Sequence[Path]) -> Functions:
        """The functions in these files as they are now, to run beside the tools that have loaded."""
        if files and not self._app.consents.is_trust_explicit:
            raise UserError(f"This folder is not trusted, so {files[0].name} cannot run. Use /trust or --trust.")
        project, interpreter, unit = (
            self._app.paths.project,
            self._interpreter(),
            self.files.get(self._app.paths.project),
        )
        runner = (unit and unit.runner) or WorkerRunner(self._workers, _snapshot(project, [], interpreter))
        snapshots = await asyncio.to_thread(
            lambda: {path: _snapshot(project, [str(path)], interpreter, is_path=True) for path in files}
        )
        return Functions(self._workers, runner, snapshots, lambda: self._app.settings().tool_timeout)

    def warm_up(self) -> None:
        if (unit := self.files.get(self._app.paths.project)) and unit.runner:
            self._workers.warm_up(unit.runner.snapshot)

    @property
    def watched(self) -> set[Path]:
        named = (entry.path for unit in self.files.values() for entry in unit.snapshot.entries)
        return super().watched | {Path(path) for path in named if path}

    async def _find(self) -> Found:
        project, written, interpreter = self._app.paths.project, self._written(), self._interpreter()
        data = [each for each in written if isinstance(each, str) and each.lower().endswith(".json")]
        code, context = [each for each in written if each not in data], self._app.settings().context

        def snapshots() -> list[Snapshot]:
            files = [Snapshot(path := written_path(project, each), {path: read(path) or b""}) for each in data]
            return [_snapshot(project, code, interpreter, context=context), *files] if code else files

        return {each.path: (PROJECT, each) for each in await asyncio.to_thread(snapshots)} if written else {}

    def _conditions(self) -> object:
        written, settings = self._written(), self._app.settings()
        return written and (written, settings.read_only, settings.context, self._interpreter())

    def _written(self) -> list[Written]:
        return list(dict.fromkeys(self._app.settings().sources)) if self._app.consents.trusted else []


def _snapshot(
    project: Path, written: Sequence[Written], interpreter: Interpreter, *, context: str = "", is_path: bool = False
) -> Snapshot:
    graph = ImportGraph(project_roots(project))
    reader = EntryReader(project, graph)
    entries = [reader.file(str(each)) if is_path else reader.source(each) for each in written]
    entries += [reader.context(context)] if context else []
    return Snapshot(
        project,
        graph.sources,
        entries=tuple(entries),
        roots=tuple(graph.roots),
        libraries=tuple(graph.libraries),
        interpreter=interpreter,
        is_patched=graph.is_patched,
    )


def file_named(project: Path, source: str) -> Path | None:
    """The file that an item of `sources` stands for, if it is the user's own."""
    return _snapshot(project, [source], APP).file_of(source)
