"""A digest of what a task asks and how it is graded, which decides whether two reports can compare it.

It is taken from the task as its suite declares it, and from the content of files and never their place. So it is the
same in another checkout, and in a later release.
"""

import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.function_source import source_of
from thinkchain_tui.lab.formats.suite_tables import TaskTable

LABELS = {"id", "tags", "split"}
UNDER_TEST = {"agent", "system_prompt", "system_prompt_file", "tools"}
"""A change to these is what a comparison is there to measure."""
GRADERS = {"calls", "order", "never", "max_calls", "answer", "said", "check", "judge"}
LITTER = {".git", ".venv", "__pycache__", ".DS_Store", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
CHUNK = 2**16


class TaskDigests:
    """Makes the digests of one suite's tasks, and reads each file once."""

    def __init__(self, suite: Path, project: Path) -> None:
        self._folder, self._project = suite.parent.resolve(), project.resolve()
        self.content: Callable[[str, str], str] = functools.cache(self._read)

    def of(self, table: TaskTable, prompts: Sequence[Prompt], *, with_graders: bool = True) -> str:
        """A key at its default is left out, so that a key which a later release adds changes no digest."""
        left_out = LABELS | UNDER_TEST if with_graders else LABELS | UNDER_TEST | GRADERS
        declared = table.model_dump(exclude_defaults=True, exclude=left_out)
        for key, written in declared.items():
            if key in ("workspace", "setup", "check") or key.endswith("_file"):
                declared[key] = self.content(key, written)
        attached = [each["blocks"] for prompt in prompts for each in prompt.attachments]
        return digest(task=declared, attached=attached)

    def _read(self, key: str, written: str) -> str:
        try:
            if key == "workspace":
                return digest(files=_files(self._path(written), self._project))
            if key.endswith("_file"):
                return _file(self._path(written))
            file, _, function = (part.strip() for part in written.rpartition(":"))
            return digest(source=source_of(self._path(file), function, helpers=self._helpers, root=self._project))
        except OSError as error:
            raise UserError(f"{key}: cannot read {error.filename}: {error.strerror}.") from error

    @property
    def _helpers(self) -> Path | None:
        """The suite's folder holds its helpers, unless the code under test is there too."""
        return None if self._project.is_relative_to(self._folder) else self._folder

    def _path(self, written: str) -> Path:
        return (self._folder / written.replace("\\", "/")).resolve()


def _files(folder: Path, project: Path) -> dict[str, str]:
    """By relative path, a digest of each file. Like git, it leaves out empty folders.

    A link is followed only within the project, since what lies outside belongs to one machine.
    """

    def is_own(path: Path) -> bool:
        if not path.is_symlink():
            return path.name not in LITTER
        return any(map(Path(os.path.realpath(path)).is_relative_to, (folder, project)))

    found: dict[str, str] = {}
    visited = {folder}
    for parent, folders, files in os.walk(folder, followlinks=True):
        inner = {Path(parent, name).resolve(): name for name in sorted(folders) if is_own(Path(parent, name))}
        folders[:] = [name for real, name in inner.items() if real not in visited]  # links may loop
        visited.update(inner)
        for path in (Path(parent, name) for name in files):
            if is_own(path) and path.is_file():
                found[path.relative_to(folder).as_posix()] = _file(path)
    return found


def _file(path: Path) -> str:
    """Line ends do not count, since git changes them from one checkout to the next."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while lines := file.read(CHUNK) + file.readline(CHUNK):
            hashed.update(lines.replace(b"\r\n", b"\n"))
    return hashed.hexdigest()
