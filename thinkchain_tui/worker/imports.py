"""Imports the user's modules from the sources that the app sent, so that no later save and no stale .pyc gets in.

A source travels as Latin-1 text, which keeps its bytes.
"""

import contextlib
import importlib
import io
import linecache
import os
import sys
import types
import warnings
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import decode_source, find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from thinkchain_tui.toolkit import ToolError

INSTALLED = ("/site-packages/", "/dist-packages/", f"{Path(os.__file__).parent}/")
OURS = (f"{Path(__file__).parent}/", str(Path(__file__).parent.with_name("toolkit.py")))
_compiled: dict[str, tuple[types.CodeType, list[str]]] = {}
"""By source: its code and its lines. Workers inherit it from the fork server."""


def is_installed(path: str) -> bool:
    return any(part in path for part in INSTALLED)


class OwnFiles:
    """Tells the user's files from installed ones. A package that is installed as editable is theirs, wherever it is."""

    def __init__(self, tool_folders: Sequence[str]) -> None:
        self._tool_folders = tool_folders

    def __contains__(self, path: object) -> bool:
        path = str(path)
        is_theirs = path.startswith("/") and not (is_installed(path) or path.startswith(OURS))
        return is_theirs or path.rpartition("/")[0] in self._tool_folders


class Importer:
    """A finder on `sys.meta_path` that serves the user's files, and notes those that the app did not send."""

    def __init__(self, own: OwnFiles, sources: dict[str, str]) -> None:
        self.own, self.sources = own, sources
        self.compile_asserts: Callable[[str, str], types.CodeType] | None = None
        """If set, it compiles each file that has an assert, given its text and its path."""
        self._unreported: dict[str, str] = {}
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.origin:
            if spec.origin.endswith(".py") and (spec.origin in self.sources or spec.origin in self.own):
                spec.loader = _Loader(name, spec.origin, self)
            return spec
        stem = name.rpartition(".")[2]
        files = (f"{folder}/{stem}{end}" for folder in path or sys.path for end in ("/__init__.py", ".py"))
        deleted = next((file for file in files if file in self.sources), None)
        return self._spec(name, deleted) if deleted else spec

    def import_file(self, path: str, name: str) -> types.ModuleType:
        """Import it as `name` if that name leads to it, so that other modules get the same one."""
        if path not in self.sources and not Path(path).is_file():
            raise ToolError("there is no such file")
        if name in sys.modules and getattr(sys.modules[name], "__file__", None) == path:
            return sys.modules[name]
        try:
            spec = find_spec(name)
        except ModuleNotFoundError as error:  # this imports the file's packages, whose own faults must show
            if not name.startswith(error.name or ""):
                raise
            spec = None
        if spec and spec.origin == path:
            return importlib.import_module(name)
        if spec:  # another module has that name
            name = path.replace(".", "_")
        return sys.modules.get(name) or self.execute(path, name)

    def execute(self, path: str, name: str) -> types.ModuleType:
        spec = self._spec(name, path)
        assert spec and spec.loader
        module = sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
        return module

    def source(self, path: str) -> str:
        if path not in self.sources:
            self.sources[path] = self._unreported[path] = Path(path).read_bytes().decode("latin-1")
        return self.sources[path]

    def report(self) -> dict[str, str]:
        """The files that were read from disk since the last report."""
        unreported, self._unreported = self._unreported, {}
        return unreported

    def _spec(self, name: str, path: str) -> ModuleSpec | None:
        return spec_from_file_location(name, path, loader=_Loader(name, path, self))


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self._importer = importer

    def get_code(self, name: str) -> types.CodeType:
        source = self._importer.source(self.path)
        code, lines = _compile(self.path, source)
        linecache.cache[self.path] = (len(source), None, lines, self.path)
        if self._importer.compile_asserts and "assert" in source:
            return self._importer.compile_asserts("".join(lines), self.path)
        return code


def precompile(sources: Mapping[str, str]) -> None:
    for outdated in _compiled.keys() - sources.values():
        del _compiled[outdated]
    for path, source in sources.items():
        with contextlib.suppress(Exception), warnings.catch_warnings():  # a worker reports the fault
            warnings.simplefilter("ignore")
            _compile(path, source)


def _compile(path: str, source: str) -> tuple[types.CodeType, list[str]]:
    if source not in _compiled:
        data = source.encode("latin-1")
        lines = io.StringIO(_decoded(path, data)).readlines()
        # Under PYTHONOPTIMIZE a check would lose its asserts, and pass every run.
        _compiled[source] = compile(data, path, "exec", dont_inherit=True, optimize=0), lines
    code, lines = _compiled[source]
    return code if code.co_filename == path else _moved(code, path), lines


def _moved(code: types.CodeType, path: str) -> types.CodeType:
    """The same code, as that of a run's copy of its file."""
    constants = tuple(_moved(each, path) if isinstance(each, types.CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=path, co_consts=constants)


def _decoded(path: str, data: bytes) -> str:
    with contextlib.suppress(SyntaxError, UnicodeDecodeError):
        if "\0" not in (text := decode_source(data)):
            return text
    raise SyntaxError("its encoding is neither UTF-8 nor what its coding line names", (path, None, None, None))
