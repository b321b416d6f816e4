"""What a tool file defines, cached by its content so that a launch starts no worker."""

import asyncio
import contextlib
import json
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, write_private
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.toolbox.processes.workers import LoadError, Progress, Workers
from thinkchain_tui.toolbox.schemas import definition_fault
from thinkchain_tui.toolbox.sources.discovery import Snapshot, outline

MOST_KEPT = 4000


def spec_of(described: Json) -> ToolSpec:
    return ToolSpec(described["name"], described["description"], described["input_schema"])


class Descriptions:
    def __init__(self, workers: Workers, folder: Path) -> None:
        self._workers, self._folder = workers, folder

    def prune(self) -> None:
        """Every save adds a file, so the oldest go when there are many."""
        with contextlib.suppress(OSError):
            if len(files := list(self._folder.iterdir())) > MOST_KEPT:
                for file in sorted(files, key=lambda file: file.stat().st_mtime)[: MOST_KEPT // 2]:
                    file.unlink()

    def cached(self, snapshot: Snapshot) -> list[Json] | None:
        try:
            return list(json.loads((self._folder / f"{snapshot.digest}.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    async def load(self, snapshot: Snapshot, progress: Progress = lambda message: None) -> list[Json]:
        """Run the file in a worker, and check that the API would take its tools. Raises LoadError."""
        described: list[Json] = well_formed(await self._workers.describe(snapshot, progress))
        for each in described:
            each["line"] = outline(snapshot.source).class_lines.get(each.pop("class"))
            if fault := await asyncio.to_thread(definition_fault, spec_of(each)):
                raise LoadError(fault, line=each["line"])
        with contextlib.suppress(ConfigError):  # a cache that cannot be written only costs time
            write_private(self._folder / f"{snapshot.digest}.json", json.dumps(described))
        return described
