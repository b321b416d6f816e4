"""Keeps tools in step with their files. The tools folders and a project's sources both build on it."""

import asyncio
import contextlib
import dataclasses
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.core.events import Alert, ToolsChanged
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.toolbox.app_services import AppServices
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.processes.interpreters import Interpreter, project_interpreter
from thinkchain_tui.toolbox.processes.runner import WorkerRunner
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.processes.workers import Workers
from thinkchain_tui.toolbox.sources.describing import Describer, Description
from thinkchain_tui.toolbox.sources.outlines import outline
from thinkchain_tui.toolbox.tool import BUILT_IN, PROJECT, USER, Fault, NoCode, Tool
from thinkchain_tui.toolbox.toolset import matches

STRENGTH = (PROJECT, USER, BUILT_IN)
MANY_LOADING, ANNOUNCE_SECONDS = 10, 2.0
Found = dict[Path, tuple[str, Snapshot]]
"""By each unit's path, its source and its present content."""


@dataclass(slots=True)
class Unit:
    """What loads as a whole: a tool file, a JSON file, or all of a project's Python sources."""

    source: str
    snapshot: Snapshot
    """The newest content, which may be broken."""
    surroundings: str = ""
    """A digest of the variables under which that content was loaded."""
    imported: dict[Path, bytes] = field(default_factory=dict)
    """What the newest content imported by computed names."""
    tools: list[Tool] = field(default_factory=list)
    """From the last content that loaded."""
    runner: WorkerRunner | None = None
    faults: list[Fault] = field(default_factory=list)
    """Of the parts of that content that gave no tool, or of the newest content if none has loaded."""
    is_stale: bool = False
    loading: asyncio.Task[None] | None = None
    progress: str = ""

    @property
    def files(self) -> dict[Path, bytes]:
        """Every file that it depends on, as last read."""
        running = self.runner.snapshot.sources if self.runner and not (self.is_stale or self.is_loading) else {}
        return {**running, **self.imported, **self.snapshot.sources}

    @property
    def is_loading(self) -> bool:
        return bool(self.loading and not self.loading.done())

    def has_changed(self, snapshot: Snapshot, surroundings: str) -> bool:
        if (snapshot, surroundings) != (self.snapshot, self.surroundings):
            return True
        others = self.files.items() - self.snapshot.sources.items()
        try:
            return any(path.read_bytes() != source for path, source in others)
        except OSError:
            return True

    def retire(self) -> None:
        if self.loading:
            self.loading.cancel()
        if self.runner:
            self.runner.retire()


class FileSource(ABC):
    """A tool source made of units. A subclass says which there are, and this loads and reloads them."""

    claims: Sequence[Claim] = ()

    def __init__(self, app: AppServices, workers: Workers) -> None:
        self.files: dict[Path, Unit] = {}
        self.describer = Describer(workers, app.environment, app.paths.cache / "descriptions")
        self._app, self._workers = app, workers
        self._scanning = asyncio.Lock()
        self._has_scanned = False
        self._scanned: tuple[object, dict[Path, object]] = (None, {})
        self._resolved: tuple[list[Tool], list[Fault]] | None = None
        self._clashes: set[Fault] = set()
        self._loads: set[asyncio.Task[None]] = set()
        self._announcing: asyncio.Handle | None = None

    @abstractmethod
    async def _find(self) -> Found:
        """Read the files, away from the event loop."""

    @abstractmethod
    def _conditions(self) -> object:
        """What `_find` depends on, besides the units' own files. It is asked for often."""

    @property
    def tools(self) -> list[Tool]:
        return self._resolve()[0]

    @property
    def faults(self) -> list[Fault]:
        return self._resolve()[1]

    @property
    def is_loading(self) -> bool:
        return not self._has_scanned or any(unit.is_loading for unit in self.files.values())

    @property
    def contents(self) -> dict[Path, bytes]:
        """Every file behind its tools, as last read."""
        return {path: source for unit in self.files.values() for path, source in unit.files.items()}

    @property
    def watched(self) -> set[Path]:
        """The files whose save changes a tool, and for a broken one the folders where a missing module would go."""
        units = self.files.values()
        broken = [unit for unit in units if unit.faults or unit.is_stale]
        folders = {
            folder for unit in broken for folder in (*unit.snapshot.roots, *(file.parent for file in unit.files))
        }
        return folders.union(*(unit.files for unit in units))

    def imported(self) -> set[str]:
        """The top-level modules and folders from which the project's tools import, or would if they were there."""
        project, names = self._app.paths.project, set()
        for unit in (each for each in self.files.values() if each.source == PROJECT):
            for path, source in unit.files.items():
                names |= {each.module.partition(".")[0] for each in outline(source).imports}
                names |= {Path(path.relative_to(project).parts[0]).stem} if path.is_relative_to(project) else set()
        return names

    async def scan(self, *, afresh: bool = False) -> None:
        """Start loading what has changed, or with `afresh` everything, ignoring the cache."""
        async with self._scanning:
            before = (self._conditions(), self._app.environment.for_children()), _stamps(self.watched)
            found = await self._find()
            for path in self.files.keys() - found.keys():
                self.files.pop(path).retire()
                self._changed()
            for path, (source, snapshot) in found.items():
                unit = self.files.get(path)
                if afresh or unit is None or unit.has_changed(snapshot, self.describer.surroundings(snapshot)):
                    self._begin_load(self.files.setdefault(path, Unit(source, snapshot)), snapshot, afresh)
            self._has_scanned, self._scanned, self._resolved = True, before, None
            self._report_clashes()

    async def update(self) -> None:
        if not self._is_current():
            await self.scan()
        async with self._scanning:
            pass
        while loading := [unit.loading for unit in self.files.values() if unit.loading and unit.is_loading]:
            await asyncio.wait(loading)

    async def close(self) -> None:
        for unit in self.files.values():
            unit.retire()
        await asyncio.gather(*(unit.loading for unit in self.files.values() if unit.loading), return_exceptions=True)
        await self._workers.close()
        self.describer.cache.prune()

    def _interpreter(self) -> Interpreter:
        return project_interpreter(self._app.paths.project, self._app.settings().python, self._app.environment.values)

    def _is_current(self) -> bool:
        """A file that was first met in the last scan has no stamp from before it, so its content is compared."""
        conditions, known = self._scanned
        stamps = _stamps(self.watched)
        if conditions != (self._conditions(), self._app.environment.for_children()):
            return False
        if any(known.get(path, stamp) != stamp for path, stamp in stamps.items()):
            return False
        if new := stamps.keys() - known.keys():
            contents = self.contents
            with contextlib.suppress(OSError):
                if all(path in contents and path.read_bytes() == contents[path] for path in new):
                    known.update(stamps)
                    return True
        return not new

    def _begin_load(self, unit: Unit, snapshot: Snapshot, afresh: bool) -> None:
        if unit.loading:
            unit.loading.cancel()
        unit.snapshot, unit.progress, unit.imported = snapshot, "", {}
        unit.surroundings = self.describer.surroundings(snapshot)
        saved = time.time() if self._has_scanned and not afresh else None
        if not (afresh or saved) and (cached := self.describer.cached(snapshot)):
            self._swap(unit, cached, saved)
        else:
            unit.loading = asyncio.create_task(self._load(unit, saved))
            self._loads.add(unit.loading)
            unit.loading.add_done_callback(self._load_ended)

    def _load_ended(self, load: asyncio.Task[None]) -> None:
        self._loads.discard(load)
        if self._announcing and not self._loads:
            self._announce()

    async def _load(self, unit: Unit, saved: float | None) -> None:
        def progress(message: str) -> None:
            unit.progress = message
            self._changed()

        snapshot = unit.snapshot
        if snapshot.libraries and not (snapshot.is_tool_file or unit.tools):
            progress("importing its packages")
        description = await self.describer.describe(snapshot, progress)
        unit.imported = description.imported
        faults = [self._fault(unit, label, error) for label, error in description.errors]
        failed_before = {fault.name for fault in unit.faults}
        new = [fault for fault in faults if fault.name not in failed_before]
        is_same_list = unit.runner and unit.runner.snapshot.entries == snapshot.entries
        if faults and unit.tools and (snapshot.is_tool_file or (new and is_same_list)):
            description.discard()
            unit.is_stale = True
            unit.tools = [dataclasses.replace(tool, stale=(new or faults)[0]) for tool in unit.tools]
            progress("")
            self._app.emit(Alert("error", f"{(new or faults)[0]}\nThe last good version stays in use."))
            return
        self._swap(unit, description, saved, faults)
        for text in dict.fromkeys(map(str, faults)):
            self._app.emit(Alert("error", text))
        if not self._announcing:
            self._report_clashes()

    def _fault(self, unit: Unit, label: str, error: LoadError) -> Fault:
        path = error.path or unit.snapshot.file_of(label)
        return Fault(label, unit.source, str(error), path, error.line, error.traceback)

    def _swap(self, unit: Unit, description: Description, saved: float | None, faults: Sequence[Fault] = ()) -> None:
        if unit.runner:
            unit.runner.retire()
        code = dataclasses.replace(unit.snapshot, sources=description.imported | unit.snapshot.sources)
        unit.runner = runner = WorkerRunner(self._workers, code, process=description.process)
        unit.imported, unit.faults, unit.is_stale, unit.progress = description.imported, list(faults), False, ""
        unit.tools = [
            Tool(
                ToolSpec.from_entry(each["entry"]),
                unit.source,
                runner if each["has_code"] else NoCode(),
                path=Path(each["path"]),
                line=each["line"],
                reloaded=saved,
                version=code.digest,
                **each["traits"],
            )
            for each in description.tools
        ]
        self._changed()

    def _report_clashes(self) -> None:
        clashes = set(self.faults) - {fault for unit in self.files.values() for fault in unit.faults}
        for fault in clashes - self._clashes:
            self._app.emit(Alert("error", str(fault)))
        self._clashes = clashes

    def _changed(self) -> None:
        """Each announcement has every tool listed again, so while many files load, one stands for several."""
        self._resolved = None
        if len(self._loads) < MANY_LOADING:
            self._announce()
        elif not self._announcing:
            self._announcing = asyncio.get_running_loop().call_later(ANNOUNCE_SECONDS, self._announce)

    def _announce(self) -> None:
        if self._announcing:
            self._announcing.cancel()
            self._announcing = None
            self._report_clashes()
        self._app.emit(ToolsChanged())

    def _resolve(self) -> tuple[list[Tool], list[Fault]]:
        """A stronger source overrides a weaker one. Within a source, the unit that came first keeps the name."""
        if self._resolved is None:
            tools: dict[str, Tool] = {}
            faults = [fault for unit in self.files.values() for fault in unit.faults]
            offered = [self._marked(tool) for unit in self.files.values() for tool in unit.tools]
            for tool in sorted(offered, key=lambda tool: STRENGTH.index(tool.source)):
                holder = tools.setdefault(tool.name, tool)
                is_another = holder is not tool and (holder.path, holder.line) != (tool.path, tool.line)
                if is_another and holder.source == tool.source and holder.path and tool.path:
                    message = f"{holder.path.name} already has a tool named {tool.name}. Rename one of them"
                    faults.append(Fault(tool.path.stem, tool.source, message, tool.path, tool.line))
            self._resolved = self._ordered(list(tools.values())), faults
        return self._resolved

    def _ordered(self, tools: list[Tool]) -> list[Tool]:
        return tools

    def _marked(self, tool: Tool) -> Tool:
        patterns = self._app.settings().read_only if tool.source == PROJECT else ()
        is_listed = any(matches(tool.name, pattern) for pattern in patterns)
        is_destructive = tool.annotations.get("destructiveHint") is True
        return dataclasses.replace(tool, read_only=True) if is_listed and not is_destructive else tool


def _stamps(paths: Iterable[Path]) -> dict[Path, object]:
    """What tells, without reading a file, whether it has been saved."""
    stamps: dict[Path, object] = dict.fromkeys(paths)
    for path in stamps:
        with contextlib.suppress(OSError):
            stamps[path] = (stat := path.stat()).st_mtime_ns, stat.st_size, stat.st_ino
    return stamps
