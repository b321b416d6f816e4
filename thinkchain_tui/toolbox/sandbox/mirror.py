"""A copy of an original that a run may change, and that is then put back as it was."""

import contextlib
import functools
import mmap
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from thinkchain_tui.toolbox.sandbox.inotify import Watch
from thinkchain_tui.toolbox.sandbox.original import Original, copy, joined, signature

SCANNED_WHOLE = 300
"""Up to so many files, looking at each is cheaper than having the kernel watch them."""
COMPARED_WHOLE = 10**6
"""The same in bytes, where a file's times do not show that it was written."""


class Mirror:
    """Only what has changed is copied again."""

    def __init__(self, path: Path, original: Original) -> None:
        self.path, self.original = path, original
        self.watch: Watch | None = None
        self._mode = self._clean_at = 0
        self._trusts_times = True

    async def fill(self) -> "Mirror":
        self.path.mkdir(parents=True)
        self._mode = self.path.stat().st_mode
        if self.original.files:
            await copy([f"{self.original.path}/."], self.path)
            self._trusts_times = _dates_mapped_writes(self.original.path.parent)
        if self.original.files > SCANNED_WHOLE or (not self._trusts_times and self.original.size > COMPARED_WHOLE):
            self.watch = Watch.start(self.path, self.original.listings)
        self._note_clean()
        return self

    def changed(self) -> list[str]:
        """The relative paths that were written, made or removed. A folder stands for all that is in it."""
        found: list[str] = []
        self.path.chmod(self._mode)
        touched = self.watch.touched() if self.watch else None
        for folder in sorted(self.original.listings if touched is None else touched):
            if not any(f"{folder}/".startswith(f"{each}/") for each in found):
                found += self._changed_in(folder)
        return found

    def has_hard_link(self, changed: Iterable[str]) -> bool:
        """Whether any of these has a second name. A watch on the folder of the other sees no write through this one."""
        return any(_has_hard_link(self.path / name) for name in changed)

    def restore(self, changed: Iterable[str]) -> None:
        for name in (changed := list(changed)):
            source, target = self.original.path / name, self.path / name
            with _opened(target.parent):
                remove(target)
                if source.is_dir() and not source.is_symlink():
                    shutil.copytree(source, target, symlinks=True)
                elif os.path.lexists(source):
                    shutil.copy2(source, target, follow_symlinks=False)
        if self.watch and not self.watch.resume():
            self.close()
        if changed:
            self._note_clean()

    def close(self) -> None:
        if self.watch:
            self.watch.close()
            self.watch = None

    def _changed_in(self, folder: str) -> Iterator[str]:
        known = self.original.listings[folder]
        try:
            with os.scandir(self.path / folder) as entries:
                present = {entry.name: entry.stat(follow_symlinks=False) for entry in entries}
        except FileNotFoundError:
            present = {}
        yield from (joined(folder, name) for name in known.keys() - present.keys())
        for name, status in present.items():
            was_written = status.st_ctime_ns > self._clean_at and not stat.S_ISDIR(status.st_mode)
            if was_written or signature(status) != known.get(name) or self._differs_unseen(folder, name, status):
                yield joined(folder, name)

    def _differs_unseen(self, folder: str, name: str, status: os.stat_result) -> bool:
        if self._trusts_times or not stat.S_ISREG(status.st_mode):
            return False
        if self.watch and not self.watch.may_have_written(folder, name):
            return False
        return not _same_bytes(self.original.path / folder / name, self.path / folder / name)

    def _note_clean(self) -> None:
        """By the file system's clock. A tool can set a file's other times back, but not this one."""
        os.utime(self.path)
        self._clean_at = self.path.stat().st_ctime_ns


def remove(path: Path) -> None:
    """Removes whatever is there, even in folders that a run has locked."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    path.chmod(stat.S_IRWXU)
    for inner in list(path.iterdir()):
        remove(inner)
    path.rmdir()


def _has_hard_link(path: Path) -> bool:
    with contextlib.suppress(OSError):
        if stat.S_ISDIR((status := path.lstat()).st_mode):
            return any(map(_has_hard_link, path.iterdir()))
        return status.st_nlink > 1
    return False


def _same_bytes(first: Path, second: Path) -> bool:
    """filecmp will not do: it remembers its answer for as long as the files' times stay the same."""
    with first.open("rb") as one, second.open("rb") as other:
        return all(chunk == other.read(len(chunk)) for chunk in iter(functools.partial(one.read, 2**18), b""))


@functools.lru_cache(maxsize=1)
def _dates_mapped_writes(folder: Path) -> bool:
    """Whether a write through mmap changes a file's times there. On tmpfs, one to a page that was read does not."""
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"a")
        with mmap.mmap(file.fileno(), 1) as mapped:
            os.utime(file.fileno(), (0, 0))
            mapped[0] += 1
        return os.fstat(file.fileno()).st_mtime != 0


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[None]:
    """Lets us write in a folder that is read-only in the original."""
    if (mode := folder.stat().st_mode) & stat.S_IWUSR:
        yield
        return
    folder.chmod(mode | stat.S_IWUSR)
    yield
    folder.chmod(mode)
