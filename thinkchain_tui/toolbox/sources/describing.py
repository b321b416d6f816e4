"""Finds out which tools a snapshot defines: from the cache, from JSON, or by loading it in a worker."""

import asyncio
import functools
from dataclasses import dataclass, field
from pathlib import Path

from thinkchain_tui.config.environment import Environment
from thinkchain_tui.config.files import decode_aloud
from thinkchain_tui.config.paths import BUNDLED
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.processes.interpreters import APP, installed_digest
from thinkchain_tui.toolbox.processes.process import Process
from thinkchain_tui.toolbox.processes.snapshot import Snapshot, files_in
from thinkchain_tui.toolbox.processes.workers import Progress, Workers
from thinkchain_tui.toolbox.sources import definitions
from thinkchain_tui.toolbox.sources.definition_cache import DefinitionCache
from thinkchain_tui.toolbox.sources.outlines import SIZE_LIMIT


@dataclass(slots=True)
class Description:
    tools: list[Json] = field(default_factory=list)
    imported: dict[Path, bytes] = field(default_factory=dict)
    """The user's modules that loading imported, and that the snapshot lacks."""
    errors: list[tuple[str, LoadError]] = field(default_factory=list)
    """Each with the entry or the tool that it belongs to."""
    process: Process | None = None
    """The worker that loaded a project's sources, kept so that they need not load again for the first call."""

    def discard(self) -> None:
        if self.process:
            self.process.close()
            self.process = None


class Describer:
    def __init__(self, workers: Workers, environment: Environment, cache: Path) -> None:
        self._workers, self._environment, self.cache = workers, environment, DefinitionCache(cache)

    def surroundings(self, snapshot: Snapshot) -> str:
        """A digest of what goes into its definitions besides files: the variables, and the app's own packages."""
        if snapshot.path.suffix == ".json" or snapshot.path.parent == BUNDLED / "tools":
            return ""
        return self._environment.digest + _app_s_packages()

    def cached(self, snapshot: Snapshot) -> Description | None:
        found = self.cache.get(snapshot, self.surroundings(snapshot))
        return Description(*found) if found else None

    async def describe(self, snapshot: Snapshot, progress: Progress = lambda message: None) -> Description:
        """The tools that the API would take. A tool file gives all of its tools or none."""
        description = Description()
        try:
            answer = await self._load(snapshot, description, progress)
            surroundings = self.surroundings(snapshot)
            await asyncio.to_thread(self._check, snapshot, description, answer)
            if not description.errors and answer["reads"] is not None:
                await asyncio.to_thread(self._keep, snapshot, description, answer["reads"], surroundings)
        except LoadError as error:
            labels = [entry.label for entry in snapshot.entries if not entry.is_context] or [snapshot.path.stem]
            description.errors = [(label, error) for label in labels]
        except BaseException:
            description.discard()
            raise
        description.errors = [(label, self._redacted(error)) for label, error in description.errors]
        if snapshot.is_tool_file and description.errors and snapshot.path.suffix != ".json":
            description.tools = []
        if snapshot.is_tool_file or not description.tools:
            description.discard()
        return description

    def _redacted(self, error: LoadError) -> LoadError:
        message, traceback = self._environment.redactor.redacted([str(error), error.traceback])
        return LoadError(message, traceback, path=error.path, line=error.line)

    def _redacted_tool(self, tool: Json) -> Json:
        """Only known values go, since a made-up key in an example is part of the definition."""
        entry, traits = self._environment.redactor.redacted([tool["entry"], tool["traits"]], shapes=False)
        return tool | {"entry": entry | {"name": tool["entry"]["name"]}, "traits": traits}

    async def _load(self, snapshot: Snapshot, description: Description, progress: Progress) -> Json:
        if snapshot.is_tool_file and not snapshot.source.strip():
            raise LoadError("the file is empty" if snapshot.path.exists() else "there is no such file")
        if any(len(source) > SIZE_LIMIT for source in snapshot.sources.values()):
            raise LoadError(f"it, or a file that it imports, is over the limit of {SIZE_LIMIT // 2**20} MB")
        if snapshot.is_tool_file and snapshot.path.suffix == ".json":
            text = decode_aloud(snapshot.source, snapshot.path).text
            tools = await asyncio.to_thread(definitions.from_json, snapshot.path, text)
            return {"tools": tools, "failures": {}, "reads": []}
        description.process, answer = await self._workers.start(snapshot, progress, describe=True)
        description.imported = files_in(answer)
        return answer

    def _check(self, snapshot: Snapshot, description: Description, answer: Json) -> None:
        sources = description.imported | snapshot.sources
        description.errors = [(label, LoadError.of(each, snapshot)) for label, each in answer["failures"].items()]
        for described in answer["tools"]:
            tool = definitions.settled(described, sources, snapshot.file_of(described["label"]) or snapshot.path)
            if fault := definitions.fault_in(tool["entry"]):
                label = described["label"] if snapshot.folders else tool["entry"]["name"]
                description.errors.append((label, LoadError(fault, path=Path(tool["path"]), line=tool["line"])))
            else:
                description.tools.append(self._redacted_tool(tool))

    def _keep(self, snapshot: Snapshot, description: Description, reads: list[str], surroundings: str) -> None:
        sources = description.imported | snapshot.sources
        others = [path for path in reads if Path(path) not in sources]
        self.cache.put(snapshot, surroundings, tools=description.tools, imported=description.imported, reads=others)


@functools.cache
def _app_s_packages() -> str:
    return installed_digest(APP.path)
