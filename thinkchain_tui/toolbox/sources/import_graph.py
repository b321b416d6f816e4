"""Follows import statements through the user's own modules, without running any."""

import contextlib
import functools
import math
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from thinkchain_tui.toolbox.sources.outlines import SIZE_LIMIT, ImportStatement, Outline, outline
from thinkchain_tui.worker.shapes import LIBRARIES

DEPTH_LIMIT = 100


def read(path: Path) -> bytes | None:
    """A file's bytes, up to one past the limit."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(SIZE_LIMIT + 1)
    return None


def project_roots(project: Path) -> tuple[Path, ...]:
    return (project / "src", project) if (project / "src").is_dir() else (project,)


def module_of(path: Path, roots: Sequence[Path]) -> tuple[str, Path]:
    """The name by which other code would import a file, and the folder that must be on the import path for that."""
    module = path.parent if path.name == "__init__.py" else path.with_suffix("")
    base = next(folder for folder in module.parents if folder in roots or not (folder / "__init__.py").exists())
    is_relative = any(each.level for each in outline(read(path) or b"").imports)
    if (root := next((each for each in roots if path.is_relative_to(each)), None)) and (
        root.name == "src" or (is_relative and base == path.parent)
    ):
        base = root  # a package without an __init__.py
    return ".".join(module.relative_to(base).parts), base


class ImportGraph:
    """The files that some modules depend on, and the other packages that those files import."""

    def __init__(self, roots: Sequence[Path], tool_folders: Sequence[Path] = ()) -> None:
        self.roots, self._tool_folders = list(roots), tool_folders
        self.sources: dict[Path, bytes] = {}
        self.libraries: dict[str, None] = {}
        """In order, what loading imports from elsewhere, up to the first patch that it might depend on."""
        self.packages: dict[str, list[ImportStatement]] = {}
        """The imports of each third-party package."""
        self._loaded: set[Path] = set()
        self._look_up = functools.cache(_look_up)  # only for this graph, since files come and go
        self.is_patched = False
        self._patching: set[str] = set()

    @property
    def uses_a_library(self) -> bool:
        return not self.packages.keys().isdisjoint(LIBRARIES)

    @property
    def may_take_context(self) -> bool:
        return any(LIBRARIES[name].context_type for name in self.packages.keys() & LIBRARIES.keys())

    def add_module(self, name: str) -> Path | None:
        """Follow a module and its packages. Returns its file, if that is the user's own."""
        self._follow(ImportStatement(name, (), 0, 0, is_eager=True, is_optional=False), Path(), True, 0)
        files = list(self._files(name.split("."), self.roots))
        return files[-1] if len(files) > name.count(".") else None

    def add_file(self, path: Path, source: bytes | None = None, is_eager: bool = True, depth: int = 0) -> None:
        if path in (self._loaded if is_eager else self.sources) or depth > DEPTH_LIMIT:
            return  # a worker reports whatever else it imports
        source = self.sources.get(path, read(path)) if source is None else source
        if source is None or (len(source) > SIZE_LIMIT and path.parent not in self._tool_folders):
            return
        self.sources[path], found = source, outline(source)
        if is_eager:
            self._loaded.add(path)
        self._patching |= found.patching
        for each in found.imports:
            self.is_patched |= is_eager and each.is_eager and self._patch_line(found) < each.line
            self._follow(each, path, is_eager and each.is_eager, depth + 1)
        self.is_patched |= is_eager and self._patch_line(found) < math.inf

    def _patch_line(self, file: Outline) -> float:
        """Where it first patches, by itself or through a function of the files so far."""
        lines = [file.call_lines[name] for name in self._patching & file.call_lines.keys()]
        return min([*lines, file.patch_line or math.inf])

    def _follow(self, statement: ImportStatement, importer: Path, is_eager: bool, depth: int) -> None:
        parts = list(filter(None, statement.module.split(".")))
        places: Sequence[Path] = self.roots
        if statement.level:
            places = importer.parents[statement.level - 1 : statement.level]
            places = self._tool_folders if places and places[0] in self._tool_folders else places
        elif parts[0] == "tools" and (self._tool_folders or parts[1:] == ["base"]):
            parts, places = parts[1:], self._tool_folders or [root / "tools" for root in self.roots]
        elif not self._is_own(parts[0]):
            self._note_library(statement, parts[0], is_eager)
            return
        for more in ([], *([name] for name in statement.names)):
            for file in filter(None, self._files([*parts, *more], places)):
                if not (file.name == "base.py" and file.parent in self._tool_folders):
                    self.add_file(file, None, is_eager, depth)

    def _is_own(self, package: str) -> bool:
        """A folder without an __init__.py counts, unless it only shares its name with one of the libraries."""
        found = [] if package in sys.stdlib_module_names else list(self._files([package], self.roots))
        return any(found) or bool(found and package not in LIBRARIES)

    def _note_library(self, statement: ImportStatement, package: str, is_eager: bool) -> None:
        if package not in sys.stdlib_module_names:
            self.packages.setdefault(package, []).append(statement)
        if is_eager and not self.is_patched and package not in ("__main__", "antigravity", "this"):
            names = [f"{statement.module}:{name}" for name in statement.names]
            self.libraries |= dict.fromkeys(names or [statement.module])

    def _files(self, parts: Sequence[str], places: Sequence[Path]) -> Iterator[Path | None]:
        """The file of each part of a dotted name for as far as it leads, with None for a folder that has none."""
        for part in parts:
            file, places = self._look_up(part, tuple(places))
            if not places:
                return
            yield file
            if file and file.name != "__init__.py":
                return


def _look_up(name: str, places: tuple[Path, ...]) -> tuple[Path | None, list[Path]]:
    """A module's file, if it has one, and the folders in which its own modules would be."""
    candidates = (file for place in places for file in (place / name / "__init__.py", place / f"{name}.py"))
    if file := next(filter(os.path.isfile, candidates), None):
        return file, [file.parent]
    return None, [place / name for place in places if os.path.isdir(place / name)]  # noqa: PTH112
