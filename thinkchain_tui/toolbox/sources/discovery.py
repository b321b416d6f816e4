"""Finds tool files by reading them, never by importing: tools/ is a common name for a folder of scripts."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.toolbox.processes.interpreters import APP, Interpreter
from thinkchain_tui.toolbox.processes.snapshot import EntryPoint, Snapshot
from thinkchain_tui.toolbox.sources.entries import EntryReader, library_in
from thinkchain_tui.toolbox.sources.import_graph import ImportGraph, project_roots, read
from thinkchain_tui.toolbox.sources.outlines import outline
from thinkchain_tui.worker.shapes import LIBRARIES

SCHEMA_KEYS = (b"input_schema", b"inputSchema")
SIGNS = (b"BaseTool", *SCHEMA_KEYS, *map(str.encode, LIBRARIES))


@dataclass(frozen=True, slots=True)
class FoundFile:
    """A file in a tools folder."""

    snapshot: Snapshot
    defines_tools: bool


@dataclass(frozen=True, slots=True)
class ToolFolder:
    path: Path
    fallback: Path
    """Where helpers that it lacks are sought."""
    project: Path | None = None
    """Set for a project's own folder alone: to any other's tools, the project's files are untrusted code."""
    interpreter: Interpreter = APP
    """The project's."""
    insists: bool = False
    """The user has named that interpreter."""
    context: str = ""
    """The project's `context` setting."""

    def candidates(self) -> list[FoundFile]:
        files = (path for end in ("py", "json") for path in self.path.glob(f"[!.#_]*.{end}") if path.name != "base.py")
        sources = {path: read(path) for path in sorted(files)}
        return [self.candidate(path, source) for path, source in sources.items() if source is not None]

    def candidate(self, path: Path, source: bytes) -> FoundFile:
        """The file need not be written yet."""
        if path.suffix == ".json":
            return FoundFile(Snapshot(path, {path: source}), mentions([source], SCHEMA_KEYS))
        folders = tuple(dict.fromkeys((self.path, self.fallback)))
        roots = (self.path, *(reversed(project_roots(self.project)) if self.project else ()))
        graph = ImportGraph(roots, folders)
        graph.add_file(path, source)
        entries = [EntryPoint(path.stem, f"tools.{path.stem.replace('.', '_')}", str(path), library=library_in(source))]
        if self.project and self.context and graph.may_take_context:
            entries.append(EntryReader(self.project, graph).context(self.context))
        snapshot = Snapshot(path, graph.sources, tuple(entries), tuple(graph.roots), folders, tuple(graph.libraries))
        if self.insists or self._needs_project_s_packages(graph):
            snapshot = dataclasses.replace(snapshot, interpreter=self.interpreter)
        found, sources = outline(source), list(graph.sources.values())
        defines_tools = (
            (found.derives and mentions(sources, [b"BaseTool"]))
            or (found.makes_tools and graph.uses_a_library and not found.work_line)
            or bool(found.definitions and (found.dispatcher or found.is_data) and not found.work_line)
            or (not found.parses and mentions(sources, SIGNS))  # so that its error is shown
        )
        return FoundFile(snapshot, defines_tools)

    def _needs_project_s_packages(self, graph: ImportGraph) -> bool:
        """A BaseTool can count on the app's packages, so it stays with them for as long as they are enough."""
        if not self.project or self.interpreter == APP:
            return False
        imports = [each for source in graph.sources.values() for each in outline(source).imports]
        is_ours = any(each.module in ("tools", "tools.base", "base", "thinkchain_tui.toolkit") for each in imports)
        if not is_ours or any(path.is_relative_to(self.project / "src") for path in graph.sources):
            return True
        return any(
            not each.is_optional and (each.is_eager or self.interpreter.has(package))
            for package, statements in graph.packages.items()
            if not APP.has(package)
            for each in statements
        )


def mentions(sources: Sequence[bytes], words: Sequence[bytes]) -> bool:
    """Zero bytes are passed over, so that a file in UTF-16 is found, and its fault shown."""
    return any(word in source.replace(b"\0", b"") for source in sources for word in words)
