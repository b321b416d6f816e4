"""What a worker is given to run: some code as it was at one moment, and where to run it."""

import functools
from dataclasses import asdict, dataclass
from pathlib import Path

from thinkchain_tui import __version__
from thinkchain_tui.config.paths import BUNDLED
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.toolbox.processes.interpreters import APP, Interpreter


@dataclass(frozen=True, slots=True)
class EntryPoint:
    """A module, or an object in one, to take tools from."""

    label: str
    """How the user wrote it."""
    module: str
    path: str = ""
    """The module's file, if it is the user's own."""
    attribute: str = ""
    call: "EntryPoint | None" = None
    """The function that takes the calls of its plain definitions."""
    library: str = ""
    """The library that its file uses, which then defines its plain functions."""
    is_context: bool = False
    """It gives no tool, but makes the context that tools take."""


@dataclass(frozen=True)
class Snapshot:
    """A tool file, or all of a project's Python sources, with the user's modules that they import."""

    path: Path
    """The tool file, or else the project's folder."""
    sources: dict[Path, bytes]
    entries: tuple[EntryPoint, ...] = ()
    roots: tuple[Path, ...] = ()
    """What is added to the import path."""
    folders: tuple[Path, ...] = ()
    """Where `tools.name` is looked for."""
    libraries: tuple[str, ...] = ()
    """The other modules that it imports as it loads, which a fork server can import beforehand."""
    interpreter: Interpreter = APP
    is_patched: bool = False
    """It changes how later imports behave, as by setting a variable, so nothing else may be imported beforehand."""

    @property
    def is_tool_file(self) -> bool:
        return self.path in self.sources

    @property
    def is_built_in(self) -> bool:
        return self.path.is_relative_to(BUNDLED / "tools")

    @property
    def source(self) -> bytes:
        return self.sources.get(self.path, b"")

    def file_of(self, label: str) -> Path | None:
        """The file behind an entry, if it is the user's own."""
        named = (Path(entry.path) for entry in self.entries if entry.label == label and entry.path)
        return self.path if self.is_tool_file else next(named, None)

    @functools.cached_property
    def digest(self) -> str:
        return digest(
            version=__version__,
            path=self.path,
            entries=self.entries,
            interpreter=self.interpreter,
            sources=sorted(self.sources.items()),
        )

    @functools.cached_property
    def message(self) -> Json:
        """The part of an order that tells a worker about it."""
        return {
            "sources": {str(path): source.decode("latin-1") for path, source in self.sources.items()},
            "entries": [asdict(entry) for entry in self.entries],
            "roots": [str(root) for root in self.roots],
            "folders": [str(folder) for folder in self.folders],
            "libraries": self.libraries,
            "is_tool_file": self.is_tool_file,
        }


def files_in(answer: Json) -> dict[Path, bytes]:
    """The user's modules that a worker had to read for itself, because no import statement names them."""
    return {Path(path): source.encode("latin-1") for path, source in answer.get("imported", {}).items()}
