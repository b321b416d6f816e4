"""The tools that a project already has, wherever its `sources` setting says they are."""

import asyncio
import dataclasses
import os
from collections.abc import Sequence
from pathlib import Path

from thinkchain_tui.config.settings import DispatchedSource
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.processes.interpreters import APP, Interpreter
from thinkchain_tui.toolbox.processes.runner import WorkerRunner
from thinkchain_tui.toolbox.processes.snapshot import Entry, Snapshot
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.toolbox.sources.import_graph import ImportGraph, module_of, project_roots, read
from thinkchain_tui.toolbox.sources.units import FileSource, Found
from thinkchain_tui.toolbox.tool import PROJECT

Written = str | DispatchedSource


class ProjectSources(FileSource):
    """All the Python sources are one unit, and share a process as they do in production. A JSON file is its own."""

    async def functions(self, files: Sequence[Path]) -> Functions:
        """The functions in these files as they are now, to run beside the tools that have loaded."""
        if files and not self._consents.is_trust_explicit:
            raise UserError(f"This folder is not trusted, so {files[0].name} cannot run. Use /trust or --trust.")
        project, interpreter, unit = self._paths.project, self._interpreter(), self.files.get(self._paths.project)
        runner = (unit and unit.runner) or WorkerRunner(self._workers, _snapshot(project, [], interpreter))
        snapshots = await asyncio.to_thread(
            lambda: {path: _snapshot(project, [str(path)], interpreter, is_path=True) for path in files}
        )
        return Functions(self._workers, runner, snapshots, lambda: self._settings().tool_timeout)

    @property
    def watched(self) -> set[Path]:
        named = (entry.path for unit in self.files.values() for entry in unit.snapshot.entries)
        return super().watched | {Path(path) for path in named if path}

    async def _find(self) -> Found:
        project, written, interpreter = self._paths.project, self._written(), self._interpreter()
        data = [each for each in written if isinstance(each, str) and each.lower().endswith(".json")]
        code = [each for each in written if each not in data]

        def snapshots() -> list[Snapshot]:
            files = [Snapshot(path := _located(project, each), {path: read(path) or b""}) for each in data]
            return [_snapshot(project, code, interpreter), *files] if code else files

        return {each.path: (PROJECT, each) for each in await asyncio.to_thread(snapshots)} if written else {}

    def _conditions(self) -> object:
        return (written := self._written()) and (written, self._settings().read_only, self._interpreter())

    def _written(self) -> list[Written]:
        return list(dict.fromkeys(self._settings().sources)) if self._consents.trusted else []


def _snapshot(
    project: Path, written: Sequence[Written], interpreter: Interpreter, *, is_path: bool = False
) -> Snapshot:
    roots = list(project_roots(project))
    graph = ImportGraph(roots)

    def entry(text: str) -> Entry:
        place, _, attribute = (text, "", "") if is_path else (part.strip() for part in text.partition(":"))
        if not (is_path or place.endswith(".py") or not all(map(str.isidentifier, place.split(".")))):
            return Entry(text, place, str(graph.add_module(place) or ""), attribute)
        path = _located(project, place)
        path = path / "__init__.py" if path.is_dir() else path
        module, base = module_of(path, project_roots(project))
        roots.extend({base} - {*roots})
        if "." in module:
            graph.add_module(module.rpartition(".")[0])
        graph.add_file(path)
        return Entry(text, module, str(path), attribute)

    entries = [
        entry(each) if isinstance(each, str) else dataclasses.replace(entry(each.definitions), call=entry(each.call))
        for each in written
    ]
    return Snapshot(project, graph.sources, tuple(entries), tuple(roots), (), tuple(graph.libraries), interpreter)


def file_named(project: Path, source: str) -> Path | None:
    """The file that an item of `sources` stands for, if it is the user's own."""
    return _snapshot(project, [source], APP).file_of(source)


def _located(project: Path, written: str) -> Path:
    return Path(os.path.normpath(project / os.path.expanduser(written)))  # noqa: PTH111
