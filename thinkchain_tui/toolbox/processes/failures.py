"""A worker's account of a failure, put into words that say what to do about it."""

import shlex
import sys
from pathlib import Path

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.processes.environments import encoding_fault, requirements
from thinkchain_tui.toolbox.processes.interpreters import APP
from thinkchain_tui.toolbox.processes.snapshot import Snapshot

INLINE = """Declare the package that provides it at the top of the file, and the tool gets an environment of its own:
# /// script
# dependencies = ["{}"]
# ///"""
DEPTHS_SEARCHED = ("", "[!.]*/", "[!.]*/[!.]*/", "[!.]*/[!.]*/src/")


class LoadError(UserError):
    """Some code could not be loaded, or raised an exception."""

    def __init__(self, message: str, traceback: str = "", path: Path | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.traceback, self.path, self.line = traceback, path, line

    @classmethod
    def of(cls, failure: Json, snapshot: Snapshot) -> "LoadError":
        message, path = failure["message"], Path(failure["path"]) if failure.get("path") else None
        if path and (fault := encoding_fault(snapshot.sources.get(path, b""))):
            message = fault
        elif missing := failure.get("missing"):
            message += f". {_remedy(missing, snapshot)}"
        return cls(message, failure.get("traceback", ""), path, failure.get("line"))

    @property
    def with_place(self) -> str:
        """The message, with the file and line after its first line."""
        first, newline, rest = str(self).partition("\n")
        line = f", line {self.line}" if self.line else ""
        return first + (f" ({self.path.name}{line})" if self.path else "") + newline + rest


def _remedy(module: str, snapshot: Snapshot) -> str:
    package, is_part, _ = module.partition(".")
    if package == "tools" and snapshot.folders:
        return "There is no such file in the tools folder."
    if own := _own_module(package, snapshot):
        if own.parent in snapshot.roots:
            return f"{package} is the project's own, at {own}, and has no such module."
        return f"It is the project's own, at {own}, but is not on the import path. Add {own.parent} to PYTHONPATH."
    is_inline = bool(requirements(snapshot.source)[0])
    python = "the file's own environment" if is_inline else shlex.quote(str(snapshot.interpreter.path))
    if package in sys.stdlib_module_names:
        return f"It is part of some versions of Python, but not of {python}."
    if is_part:
        return f"Check which version of {package} is installed in {python}."
    if is_inline or (snapshot.is_tool_file and snapshot.interpreter == APP):
        return f"It is not installed in {python}. {INLINE.format(package)}"
    if snapshot.interpreter == APP:
        return f"The project has no .venv, so this ran in {python}. Make one, or set `python` in thinkchain.toml."
    return f"It is not installed in {python}. Install the project's dependencies there, or set `python` to another."


def _own_module(package: str, snapshot: Snapshot) -> Path | None:
    """A name of the project's own must never be fetched: on a public index it is somebody else's code."""
    patterns = [f"{depth}{package}{end}" for depth in DEPTHS_SEARCHED for end in (".py", "/*.py")]
    for pattern in patterns if package.isidentifier() else ():
        for root in snapshot.roots:
            if file := next(root.glob(pattern), None):
                return file.parent if pattern.endswith("*.py") else file
    return None
