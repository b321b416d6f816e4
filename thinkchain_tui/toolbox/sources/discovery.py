"""Finds tool files by reading them, never by importing: tools/ is a common name for a folder of scripts."""

import ast
import functools
import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from thinkchain_tui import __version__

SIZE_LIMIT = 4 * 2**20


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A tool file and the neighbours that it imports, as they were at one moment."""

    path: Path
    sources: dict[Path, bytes]
    folders: tuple[Path, ...]
    """Where `tools.name` is looked for."""

    @property
    def source(self) -> bytes:
        return self.sources[self.path]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((__version__, self.path, sorted(self.sources.items()))).encode()).hexdigest()

    @property
    def is_broken(self) -> bool:
        return not outline(self.source).parses

    @property
    def defines_tools(self) -> bool:
        """A file that does not parse gets the benefit of the doubt, so that its error is shown."""
        mentioned = any(b"BaseTool" in source.replace(b"\0", b"") for source in self.sources.values())
        return mentioned and (outline(self.source).derives or self.is_broken)


@dataclass(frozen=True, slots=True)
class Outline:
    parses: bool = False
    derives: bool = False
    imports: frozenset[str] = frozenset()
    class_lines: dict[str, int] = field(default_factory=dict)


@functools.lru_cache(maxsize=4096)
def outline(source: bytes) -> Outline:
    if len(source) > SIZE_LIMIT:
        return Outline()
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return Outline()
    imported = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            is_package = node.module in (None, "tools")
            imported += [alias.name for alias in node.names] if is_package else [node.module or ""]
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    return Outline(
        parses=True,
        derives=any(node.bases for node in classes),
        imports=frozenset(name.removeprefix("tools.") for name in imported) - {"base"},
        class_lines={node.name: node.lineno for node in classes},
    )


def snapshots(folder: Path, fallback: Path) -> dict[Path, Snapshot]:
    """Every file in the folder that could be a tool. Helpers that it lacks are sought in `fallback`."""
    folders = tuple(dict.fromkeys((folder, fallback)))
    modules = {path.stem: (path, source) for place in reversed(folders) for path, source in _sources(place).items()}
    own = [path for path, _ in modules.values() if path.parent == folder and path.name != "base.py"]
    return {path: _snapshot(path, modules, folders) for path in sorted(own) if not path.name.startswith("_")}


def draft_snapshot(path: Path, source: bytes, fallback: Path) -> Snapshot:
    """For a file that is not written yet."""
    return Snapshot(path, {path: source}, tuple(dict.fromkeys((path.parent, fallback))))


def _snapshot(path: Path, modules: dict[str, tuple[Path, bytes]], folders: Sequence[Path]) -> Snapshot:
    sources: dict[Path, bytes] = {}
    wanted = [path.stem]
    while wanted:
        file, source = modules[wanted.pop()]
        if file not in sources:
            sources[file] = source
            wanted += outline(source).imports & modules.keys()
    return Snapshot(path, sources, tuple(folders))


def _sources(folder: Path) -> dict[Path, bytes]:
    sources = {}
    for path in folder.glob("[!.#]*.py"):
        try:
            if path.is_file():
                with path.open("rb") as file:
                    sources[path] = file.read(SIZE_LIMIT + 1)
        except OSError:
            continue
    return sources
