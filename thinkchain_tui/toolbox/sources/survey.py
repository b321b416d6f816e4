"""Finds the tools that a project already has, for `init`. It reads the code, and runs none of it."""

import itertools
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.config.settings import DispatchedSource
from thinkchain_tui.decoding import decode
from thinkchain_tui.toolbox.processes.failures import LoadError
from thinkchain_tui.toolbox.sources.definitions import from_json
from thinkchain_tui.toolbox.sources.discovery import SCHEMA_KEYS, mentions
from thinkchain_tui.toolbox.sources.import_graph import ImportGraph, module_of, project_roots, read
from thinkchain_tui.toolbox.sources.outlines import outline

FILES_LIMIT = 20_000
SKIPPED = {"__pycache__", "build", "dist", "evals", "node_modules", "site-packages", "test", "tests", "tool_tests"}
SIGNS = (b"tool", b"Tool", b"MCP", *SCHEMA_KEYS)


@dataclass(frozen=True, slots=True)
class Find:
    """An item for the `sources` setting."""

    source: str | DispatchedSource
    work_line: int | None = None
    """Where the file starts a server or calls a model as it is imported, which makes it unfit to load."""

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else self.source.definitions

    @property
    def toml(self) -> str:
        if isinstance(self.source, str):
            return _quoted(self.source)
        return f"{{definitions = {_quoted(self.source.definitions)}, call = {_quoted(self.source.call)}}}"


def survey(project: Path) -> Iterator[Find]:
    """Python files come first. A JSON file counts if it has a tool that none of them names."""
    files = list(itertools.islice(_files(project), FILES_LIMIT))
    code = b""
    for path in (each for each in files if each.suffix == ".py" and not each.name.startswith("test_")):
        source = read(path) or b""
        if mentions([source], SIGNS):
            for find in _in_python(project, path, source):
                code += source
                yield find
    for path in (each for each in files if each.suffix == ".json"):
        if any(name.encode(errors="replace") not in code for name in _names_in_json(path)):
            yield Find(str(path.relative_to(project)))


def _files(project: Path) -> Iterator[Path]:
    """Its folders too, so that the limit bounds the walk. The tools folder needs no listing."""
    for folder, folders, names in os.walk(project):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
            continue
        is_tools = Path(folder) == project / "tools"
        folders[:] = sorted(name for name in folders if name not in SKIPPED and not name.startswith("."))
        yield Path(folder)
        yield from (Path(folder, name) for name in sorted(names) if not (is_tools or name.startswith(".")))


def _in_python(project: Path, path: Path, source: bytes) -> Iterator[Find]:
    found, name = outline(source), str(path.relative_to(project))
    if found.makes_tools:
        graph = ImportGraph([*project_roots(project), module_of(path, project_roots(project))[1]])
        graph.add_file(path, source)
        if graph.uses_a_library or any(each.module == "tools.base" for each in found.imports):
            yield Find(name, found.work_line)
            return
    for variable in found.definitions:
        place = f"{name}:{variable}"
        yield Find(
            DispatchedSource(place, f"{name}:{found.dispatcher}") if found.dispatcher else place, found.work_line
        )


def _names_in_json(path: Path) -> list[str]:
    source = read(path) or b""
    try:
        tools = from_json(path, decode(source).text) if mentions([source], SCHEMA_KEYS) else []
    except LoadError:
        return []
    return [tool["entry"]["name"] for tool in tools]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
