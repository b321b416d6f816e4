"""The tools in the project's, the user's and the built-in folders, kept in step with their files."""

import asyncio
import contextlib
import dataclasses
import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.events import Alert, ClaimsChanged, Emit, ToolsChanged
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.processes.workers import FileRunner, LoadError, Workers
from thinkchain_tui.toolbox.sources.definition_cache import Descriptions, spec_of
from thinkchain_tui.toolbox.sources.discovery import SIZE_LIMIT, Snapshot, outline, snapshots
from thinkchain_tui.toolbox.tool import BUILT_IN, PROJECT, Fault, Tool

DEFINITION = ("name", "description", "input_schema")


@dataclass(slots=True)
class ToolFile:
    source: str
    snapshot: Snapshot
    """The newest content, which may be broken."""
    tools: list[Tool] = field(default_factory=list)
    """From the last content that loaded."""
    runner: FileRunner | None = None
    fault: Fault | None = None
    loading: asyncio.Task[None] | None = None
    progress: str = ""

    def retire(self) -> None:
        if self.loading:
            self.loading.cancel()
        if self.runner:
            self.runner.retire()


class ToolFolders:
    def __init__(self, paths: Paths, consents: Consents, workers: Workers, emit: Emit) -> None:
        self.places = paths.layers("tools")
        self.files: dict[Path, ToolFile] = {}
        self.claims: list[Claim] = []
        self.descriptions = Descriptions(workers, paths.cache / "descriptions")
        self._consents, self._workers, self._emit = consents, workers, emit
        self._scanning = asyncio.Lock()
        self._has_scanned = False
        self._scanned_stamps: object = None
        self._resolved: tuple[list[Tool], list[Fault]] | None = None
        self._clashes: set[Fault] = set()

    @property
    def tools(self) -> list[Tool]:
        return self._resolve()[0]

    @property
    def faults(self) -> list[Fault]:
        return self._resolve()[1]

    def imported(self) -> set[str]:
        """The top-level modules that the project's tools import, some of which may be the project's own."""
        own = (file.snapshot for file in self.files.values() if file.source == PROJECT)
        imports = (outline(source).imports for snapshot in own for source in snapshot.sources.values())
        return {name.partition(".")[0] for names in imports for name in names}

    async def scan(self, *, afresh: bool = False) -> None:
        """Start loading what has changed, or with `afresh` everything, ignoring the cache."""
        async with self._scanning:
            stamps = self._stamps()
            found = await asyncio.to_thread(self._find, {path for path, file in self.files.items() if file.tools})
            project = [path for path, (source, _) in found.items() if source == PROJECT]
            claims = [Claim(f"runs the tool file tools/{path.name}") for path in project]
            if not self._consents.trusted:
                found = {path: each for path, each in found.items() if each[0] != PROJECT}
            for path in self.files.keys() - found.keys():
                self.files.pop(path).retire()
                self._changed()
            for path, (source, snapshot) in found.items():
                file = self.files.get(path)
                if afresh or file is None or file.snapshot != snapshot:
                    self._begin_load(self.files.setdefault(path, ToolFile(source, snapshot)), snapshot, afresh)
            self._has_scanned, self._scanned_stamps = True, stamps
            self._report_clashes()
            if claims != self.claims:
                self.claims = claims
                self._emit(ClaimsChanged())

    async def update(self) -> None:
        if self._stamps() != self._scanned_stamps:
            await self.scan()
        async with self._scanning:
            pass
        while loading := [file.loading for file in self.files.values() if file.loading and not file.loading.done()]:
            await asyncio.wait(loading)

    async def close(self) -> None:
        for file in self.files.values():
            file.retire()
        await asyncio.gather(*(file.loading for file in self.files.values() if file.loading), return_exceptions=True)
        await self._workers.close()
        self.descriptions.prune()

    def _stamps(self) -> dict[str, tuple[int, int, int]]:
        """What tells, without reading a file, whether any has been saved."""
        stamps = {}
        for folder in self.places.values():
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in (each for each in entries if each.name.endswith(".py") and each.is_file()):
                    stamps[entry.path] = (stat := entry.stat()).st_mtime_ns, stat.st_size, stat.st_ino
        return stamps

    def _find(self, working: set[Path]) -> dict[Path, tuple[str, Snapshot]]:
        """A tool's file that has been emptied still counts: its editor may be in the middle of saving."""
        return {
            path: (source, snapshot)
            for source, folder in self.places.items()
            for path, snapshot in snapshots(folder, self.places[BUILT_IN]).items()
            if snapshot.defines_tools or (path in working and (not snapshot.source.strip() or snapshot.is_broken))
        }

    def _begin_load(self, file: ToolFile, snapshot: Snapshot, afresh: bool) -> None:
        if file.loading:
            file.loading.cancel()
        file.snapshot, file.progress = snapshot, ""
        saved = time.time() if self._has_scanned and not afresh else None
        if not (afresh or saved) and (cached := self.descriptions.cached(snapshot)) is not None:
            self._swap(file, cached, saved)
        else:
            file.loading = asyncio.create_task(self._load(file, saved))

    async def _load(self, file: ToolFile, saved: float | None) -> None:
        def progress(message: str) -> None:
            file.progress = message
            self._changed()

        path = file.snapshot.path
        try:
            if not file.snapshot.source.strip():
                raise LoadError("the file is empty")
            if any(len(source) > SIZE_LIMIT for source in file.snapshot.sources.values()):
                raise LoadError(f"it, or a file that it imports, is over the limit of {SIZE_LIMIT // 2**20} MB")
            self._swap(file, await self.descriptions.load(file.snapshot, progress), saved)
        except LoadError as error:
            file.fault = Fault(path.stem, file.source, str(error), error.path or path, error.line, error.traceback)
            file.tools = [dataclasses.replace(tool, stale=file.fault) for tool in file.tools]
            progress("")
            kept = "\nThe last good version stays in use." if file.tools else ""
            self._emit(Alert("error", f"{file.fault}{kept}"))

    def _swap(self, file: ToolFile, described: list[Json], saved: float | None) -> None:
        if file.runner:
            file.runner.retire()
        file.runner = runner = FileRunner(self._workers, file.snapshot)
        file.fault, file.progress = None, ""
        file.tools = [
            Tool(spec_of(each), file.source, runner, path=file.snapshot.path, reloaded=saved, **_traits(each))
            for each in described
        ]
        self._changed()
        if file.loading:  # those from the cache are checked together, at the end of the scan
            self._report_clashes()

    def _report_clashes(self) -> None:
        clashes = set(self.faults) - {file.fault for file in self.files.values()}
        for fault in clashes - self._clashes:
            self._emit(Alert("error", str(fault)))
        self._clashes = clashes

    def _changed(self) -> None:
        self._resolved = None
        self._emit(ToolsChanged())

    def _resolve(self) -> tuple[list[Tool], list[Fault]]:
        """A stronger folder overrides a weaker one. Within a folder, the file that came first keeps the name."""
        if self._resolved is None:
            strength = list(self.places)
            tools: dict[str, Tool] = {}
            faults = [file.fault for file in self.files.values() if file.fault and not file.tools]
            offered = [tool for file in self.files.values() for tool in file.tools]
            for tool in sorted(offered, key=lambda tool: -strength.index(tool.source)):
                holder = tools.setdefault(tool.name, tool)
                if holder is not tool and holder.source == tool.source and holder.path and tool.path:
                    message = f"{holder.path.name} already has a tool named {tool.name}. Rename one of them"
                    faults.append(Fault(tool.path.stem, tool.source, message, tool.path, tool.line))
            ordered = sorted(tools.values(), key=lambda tool: (-strength.index(tool.source), tool.name))
            self._resolved = ordered, faults
        return self._resolved


def _traits(described: Json) -> Json:
    return {name: value for name, value in described.items() if name not in DEFINITION}
