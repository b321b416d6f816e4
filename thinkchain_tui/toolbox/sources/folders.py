"""The tools in the project's, the user's and the built-in folders."""

import asyncio
import contextlib
import os
from pathlib import Path

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.core.events import ClaimsChanged
from thinkchain_tui.core.text.figures import first_few
from thinkchain_tui.toolbox.processes.interpreters import APP, Interpreter
from thinkchain_tui.toolbox.processes.snapshot import Snapshot
from thinkchain_tui.toolbox.sources.discovery import FoundFile, ToolFolder
from thinkchain_tui.toolbox.sources.outlines import outline
from thinkchain_tui.toolbox.sources.units import STRENGTH, FileSource, Found
from thinkchain_tui.toolbox.tool import BUILT_IN, PROJECT, Tool

NAMES_SHOWN = 5


class ToolFolders(FileSource):
    """Each file in these folders is a unit, with a process of its own."""

    _passed_over: frozenset[Path] = frozenset()

    @property
    def places(self) -> dict[str, Path]:
        return self._app.paths.layers("tools")

    @property
    def without_tools(self) -> list[Path]:
        """The user's files that give no tool, and that no tool imports."""
        empty = {path for path, unit in self.files.items() if not (unit.tools or unit.faults or unit.is_loading)}
        helpers = {file for unit in self.files.values() if unit.tools for file in unit.files}
        return sorted((self._passed_over | empty) - helpers)

    @property
    def watched(self) -> set[Path]:
        folders = set(self.places.values())
        return folders | {path for path in super().watched if path.parent not in folders}

    @property
    def notes(self) -> list[str]:
        """A sentence on the files that give no tool, if there are any."""
        names = [self._app.paths.short(path) for path in self.without_tools]
        advice = "A tool is a BaseTool or a library's tool, at the top level of a file that does no work as it loads."
        return [f"No tool was found in {first_few(names, NAMES_SHOWN)}. {advice}"] if names else []

    def folder(self, source: str) -> ToolFolder:
        if source != PROJECT:
            return ToolFolder(self.places[source], self.places[BUILT_IN])
        return ToolFolder(
            self._app.paths.project / "tools",
            self.places[BUILT_IN],
            project=self._app.paths.project,
            interpreter=self._interpreter(),
            insists=bool(self._app.settings().python),
            context=self._app.settings().context,
        )

    async def _find(self) -> Found:
        folders = {source: self.folder(source) for source in self.places}
        seen = await asyncio.to_thread(
            lambda: [(source, each) for source, folder in folders.items() for each in folder.candidates()]
        )
        found = {each.snapshot.path: (source, each.snapshot) for source, each in seen if self._counts(each)}
        self._passed_over = frozenset(
            path
            for source, each in seen
            if source != BUILT_IN and (path := each.snapshot.path).suffix == ".py" and path not in found
        )
        project = [path for path, (source, _) in found.items() if source == PROJECT]
        claims = [Claim(f"runs the tool file tools/{path.name}") for path in project]
        if claims != list(self.claims):
            self.claims = claims
            self._app.emit(ClaimsChanged())
        return {path: each for path, each in found.items() if self._app.consents.trusted or path not in project}

    def _counts(self, candidate: FoundFile) -> bool:
        """A tool's file that has been emptied or broken still counts: its editor may be in the middle of saving."""
        unit = self.files.get(candidate.snapshot.path)
        return candidate.defines_tools or bool(unit and unit.tools and _is_unfinished(candidate.snapshot))

    def _interpreter(self) -> Interpreter:
        is_named = self._app.consents.trusted and self._app.settings().python
        return super()._interpreter() if is_named or self._app.consents.is_trust_explicit else APP

    def _conditions(self) -> object:
        stamps = {}
        for folder in self.places.values():
            with contextlib.suppress(OSError), os.scandir(folder) as entries:
                for entry in (each for each in entries if each.name.endswith((".py", ".json")) and each.is_file()):
                    stamps[entry.path] = (stat := entry.stat()).st_mtime_ns, stat.st_size, stat.st_ino
        settings = self._app.settings()
        return stamps, settings.python, settings.read_only, settings.context, self._interpreter()

    def _ordered(self, tools: list[Tool]) -> list[Tool]:
        return sorted(tools, key=lambda tool: (STRENGTH.index(tool.source), tool.name))


def _is_unfinished(snapshot: Snapshot) -> bool:
    return not snapshot.source.strip() or not outline(snapshot.source).parses
