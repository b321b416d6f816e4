"""A folder as it was at one moment, kept so that each run can start from it."""

import asyncio
import os
import stat
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import PIPE

from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox import reaper

MOST_BYTES, MOST_FILES = 5 * 10**9, 200_000
NAMES_AT_ONCE = 500
READ_BY_ALL = 0o444
DEPENDENCIES = "node_modules"
ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")

Signature = tuple[int, int, int]
"""Mode, size and time of modification, all of which a copy keeps."""
Listing = dict[str, Signature]


@dataclass(frozen=True, slots=True)
class Original:
    """A folder that nothing writes to, and what it holds."""

    path: Path
    listings: Mapping[str, Listing]
    """By the relative path of each folder in it."""

    @classmethod
    def at(cls, path: Path) -> "Original":
        listings: dict[str, Listing] = {}
        waiting = [""]
        while waiting:
            folder = waiting.pop()
            with os.scandir(path / folder) as entries:
                listings[folder] = {each.name: signature(each.stat(follow_symlinks=False)) for each in entries}
            waiting += [joined(folder, name) for name, (mode, _, _) in listings[folder].items() if stat.S_ISDIR(mode)]
        return cls(path, listings)

    @property
    def files(self) -> int:
        return sum(map(len, self.listings.values()))

    @property
    def size(self) -> int:
        return sum(size for listing in self.listings.values() for _, size, _ in listing.values())


def signature(status: os.stat_result) -> Signature:
    if stat.S_ISDIR(status.st_mode):  # its size and time change with what it holds
        return status.st_mode, 0, 0
    return status.st_mode, status.st_size, status.st_mtime_ns if stat.S_ISREG(status.st_mode) else 0


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


@dataclass(slots=True)
class CopyPlan:
    """Decides what of a folder is copied. Installed packages, and what a suite names, are linked instead."""

    source: Path
    linked: Collection[Path] = ()
    left_out: Collection[Path] = ()
    links_packages: bool = True
    links: dict[Path, Path] = field(default_factory=dict)
    """For each link to make, where it leads from the real folder."""
    borrowed: list[Path] = field(default_factory=list)
    """Git's object folders. A copy reads the real objects, and keeps its new ones to itself."""
    copied: dict[Path, list[str]] = field(default_factory=dict)
    """For each folder that cannot be copied whole, the names in it that can."""
    _files: int = 0
    _bytes: int = 0

    def make(self) -> "CopyPlan":
        """Raises UserError past the limits."""
        self._visit(self.source)
        gaps = {path for path in self.left_out if path.parent in self.copied}
        wanted = {path for path in self.linked if not gaps.isdisjoint(path.parents) and os.path.lexists(path)}
        self.links |= {path: path for path in wanted if wanted.isdisjoint(path.parents)}
        return self

    def _visit(self, folder: Path) -> bool:
        """Returns whether it can be copied whole."""
        with os.scandir(folder) as found:
            entries = list(found)
        special = {path.name for path in (*self.linked, *self.left_out) if path.parent == folder}
        whole = [entry.name for entry in entries if self._is_whole(entry, is_named=entry.name in special)]
        if len(whole) < len(entries) or folder == self.source:
            self.copied[folder] = whole
        return len(whole) == len(entries)

    def _is_whole(self, entry: os.DirEntry[str], *, is_named: bool) -> bool:
        if is_named and Path(entry) in self.left_out:
            return False
        if entry.is_symlink() and not is_named:
            self.links[Path(entry)] = self._destination(Path(entry))
            return False
        if is_named or not _is_readable(entry) or self._holds_packages(entry):
            self.links[Path(entry)] = Path(entry)
            return False
        if entry.is_dir():
            if entry.path.endswith("/.git/objects"):
                self.borrowed.append(Path(entry))
                return False
            return self._visit(Path(entry))
        self._count(entry)
        return entry.is_file()  # a socket or a pipe is no data

    def _destination(self, link: Path) -> Path:
        """A link may reach the folder by another of its names, as when the project itself is reached by a link."""
        written, real = Path(os.path.normpath(link.parent / link.readlink())), Path(os.path.realpath(link))
        return real if real.is_relative_to(self.source) and not written.is_relative_to(self.source) else written

    def _holds_packages(self, entry: os.DirEntry[str]) -> bool:
        if not (self.links_packages and entry.is_dir()):
            return False
        return entry.name == DEPENDENCIES or any(
            os.access(f"{entry.path}/{each}", os.F_OK) for each in ENVIRONMENT_MARKS
        )

    def _count(self, entry: os.DirEntry[str]) -> None:
        self._files += 1
        self._bytes += entry.stat().st_size
        if self._files > MOST_FILES or self._bytes > MOST_BYTES:
            raise UserError(
                f"{self.source} is too large to copy for the runs: the limit is {MOST_FILES:,} files and "
                f"{MOST_BYTES // 10**9} GB. Name its large folders under `readable`, and they are not copied."
            )


async def keep(plan: CopyPlan, target: Path, copies: Mapping[Path, str]) -> Original:
    """Copies a folder to `target`. `copies` gives other folders that a run has, by their paths from this one."""
    try:
        await asyncio.to_thread(plan.make)
        for folder, names in plan.copied.items():
            (inside := target / folder.relative_to(plan.source)).mkdir(parents=True, exist_ok=True)
            await copy([folder / name for name in names], inside)
        for link, leads_to in plan.links.items():
            (inside := target / link.relative_to(plan.source)).parent.mkdir(parents=True, exist_ok=True)
            inside.symlink_to(_from_the_copy(link, leads_to, plan.source, copies))
        for objects in plan.borrowed:
            (notes := target / objects.relative_to(plan.source) / "info").mkdir(parents=True)
            (notes / "alternates").write_bytes(os.fsencode(objects) + b"\n")
        return await asyncio.to_thread(Original.at, target)
    except OSError as error:
        raise UserError(f"Cannot copy {plan.source} for the runs: {error}") from error


def _is_readable(entry: os.DirEntry[str]) -> bool:
    """Most files can be read by anyone, which spares a system call for each."""
    return entry.stat().st_mode & READ_BY_ALL == READ_BY_ALL or os.access(entry, os.R_OK)


def _from_the_copy(link: Path, leads_to: Path, source: Path, copies: Mapping[Path, str]) -> str:
    """A link into a folder that is copied leads into the run's copy of it. Any other leads where it did."""
    for real, copied in {source: ".", **copies}.items() if link != leads_to else ():
        if leads_to.is_relative_to(real):
            from_top = Path(os.path.relpath(source, link.parent), copied, leads_to.relative_to(real))
            return os.path.relpath(leads_to, link.parent) if real == source else str(from_top)
    return str(leads_to)


async def copy(sources: Sequence[Path | str], target: Path) -> None:
    """Raises OSError. `cp` is twice as quick as Python, leaves the event loop free, and can be stopped."""
    for start in range(0, len(sources), NAMES_AT_ONCE):
        command = ("cp", "-RpP", "--", *sources[start : start + NAMES_AT_ONCE], target)
        async with reaper.running(*command, stderr=PIPE, env={"PATH": os.defpath, "LC_ALL": "C"}) as process:
            faults = (await process.communicate())[1].decode(errors="replace").splitlines()
        lasting = [line for line in faults if not line.endswith("No such file or directory")]  # an editor's, say
        if process.returncode and (lasting or not faults):
            raise OSError(lasting[0] if lasting else f"cp ended with code {process.returncode}")
