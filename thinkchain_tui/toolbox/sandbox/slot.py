"""The folders of one run at a time: its copy of the project, its workspace, its home and its temporary folder."""

import asyncio
import contextlib
import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.sandbox import changes, strays
from thinkchain_tui.toolbox.sandbox.mirror import Mirror, remove
from thinkchain_tui.toolbox.sandbox.original import Original

FILES, WORKSPACE, HOME, TEMPORARY = "files", "workspace", "home", "tmp"
MOST_NEIGHBOURS = 200
IN_PROJECT = "<project>/"
"""Begins the name of a changed file of the project, in a run that works in another folder."""


@dataclass(slots=True)
class Slot:
    """A slot is put back as it was after each run, and used again."""

    path: Path
    mark: int
    project: Mirror
    workspace: Mirror
    home: Mirror
    temporary: Mirror

    @classmethod
    async def make(cls, path: Path, mark: int, *, project: Path, originals: "Originals") -> "Slot":
        mirrors = [
            Mirror(path / copy_of(project), originals.project),
            Mirror(path / WORKSPACE, originals.empty),
            Mirror(path / HOME, originals.home),
            Mirror(path / TEMPORARY, originals.empty),
        ]
        slot = cls(path, mark, *[await mirror.fill() for mirror in mirrors])
        _link_neighbours(project, path / FILES)
        return slot

    @property
    def places(self) -> dict[str, Mirror]:
        """By the names that journals know them by."""
        return {"workspace": self.workspace, "project": self.project, "home": self.home, "tmp": self.temporary}

    async def use(self, workspace: Original) -> None:
        if self.workspace.original is workspace:
            return
        self.workspace.close()
        try:
            await asyncio.to_thread(remove, self.workspace.path)
            self.workspace = await Mirror(self.workspace.path, workspace).fill()
        except OSError as error:
            raise UserError(f"Cannot copy the workspace for a run: {error}") from error

    def clean(self, working: Path) -> tuple[dict[str, str], bool]:
        """Ends the run's processes and restores its folders. Returns the diffs, and whether it can be used again."""
        is_quiet, found = strays.end_marked(self.mark), dict[str, str]()
        try:
            changed = self._changed()
            shown = [self._files(mirror, changed[mirror], working) for mirror in (self.workspace, self.project)]
            found = changes.diffs(itertools.chain(*shown))
            for mirror, names in changed.items():
                mirror.restore(names)
        except (OSError, RecursionError):
            return found, False
        return found, is_quiet

    def close(self) -> None:
        for mirror in self.places.values():
            mirror.close()

    def _changed(self) -> dict[Mirror, list[str]]:
        changed = {mirror: mirror.changed() for mirror in self.places.values()}
        watches = {mirror: mirror.watch for mirror in changed if mirror.watch}
        if watches and any(mirror.has_hard_link(names) for mirror, names in changed.items()):
            for mirror, watch in watches.items():
                watch.lose_track()
                changed[mirror] = mirror.changed()
        return changed

    def _files(self, mirror: Mirror, changed: list[str], working: Path) -> Iterator[tuple[str, Path, Path]]:
        prefix = IN_PROJECT if mirror is self.project and mirror.path != working else ""
        for name in changes.files_beneath(mirror.original.path, mirror.path, changed):
            yield prefix + name, mirror.original.path / name, mirror.path / name


@dataclass(frozen=True, slots=True)
class Originals:
    """What the folders of a slot start from."""

    project: Original
    home: Original
    empty: Original


def copy_of(project: Path) -> Path:
    """Where a slot holds its copy of the project."""
    return FILES / project.relative_to(project.anchor)


def _link_neighbours(project: Path, files: Path) -> None:
    """So that a path such as `../common` still leads to the real folder, which the run can read."""
    for inner in (project, *project.parents[:-2]):
        with contextlib.suppress(OSError), os.scandir(inner.parent) as entries:
            found = list(itertools.islice(entries, MOST_NEIGHBOURS + 1))
            for entry in found if len(found) <= MOST_NEIGHBOURS else ():
                if entry.name != inner.name:
                    (files / entry.path.lstrip("/")).symlink_to(entry.path)
