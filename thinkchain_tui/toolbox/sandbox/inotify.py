"""Asks Linux which folders were written in, so that a large project need not be scanned after each run.

watchfiles will not do: it reports some time later, and here a missed write would reach the next run.
"""

import contextlib
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from thinkchain_tui.worker.confinement import libc

WRITES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
"""Modified, attributes, closed after writing, moved from, moved to, created, deleted, itself deleted, itself moved."""
CLOSED_AFTER_WRITING, ITSELF_MOVED, OVERFLOW = 0x8, 0x800, 0x4000
EVENT = struct.Struct("iIII")


class Watch:
    """Watches some folders of one tree, by their relative paths."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._descriptor = libc.call("inotify_init1", os.O_NONBLOCK | os.O_CLOEXEC)
        self._folders: dict[int, str] = {}
        self._touched: set[str] = set()
        self._opened: set[tuple[str, str]] = set()
        self._has_lost_track = False

    @classmethod
    def start(cls, top: Path, folders: Iterable[str]) -> "Watch | None":
        """None on another system, and past the user's limit on watches."""
        with contextlib.suppress(OSError):
            if sys.platform == "linux":
                watch = cls(top)
                if watch._add(folders):
                    return watch
                watch.close()
        return None

    def touched(self) -> set[str] | None:
        """The folders in which something has happened since the last `resume`, or None if any may have changed."""
        for number, kind, name in self._events():
            self._has_lost_track |= bool(kind & (OVERFLOW | ITSELF_MOVED))
            if number in self._folders:
                self._touched.add(self._folders[number])
                if kind & CLOSED_AFTER_WRITING:
                    self._opened.add((self._folders[number], name))
        return None if self._has_lost_track else self._touched

    def may_have_written(self, folder: str, name: str) -> bool:
        """Whether that file had been open for writing, as of the last `touched`."""
        return self._has_lost_track or (folder, name) in self._opened

    def lose_track(self) -> None:
        """Until `resume`, any file may have changed."""
        self._has_lost_track = True

    def resume(self) -> bool:
        """Watches the folders that were made again, and forgets what has happened. Returns whether it could."""
        touched = self.touched()
        remade = set(self._folders.values()) if touched is None else touched
        self._folders = {number: folder for number, folder in self._folders.items() if folder not in remade}
        self._touched, self._opened, self._has_lost_track = set(), set(), False
        return self._add(remade)

    def close(self) -> None:
        os.close(self._descriptor)

    def _add(self, folders: Iterable[str]) -> bool:
        try:
            for folder in folders:
                path = os.fsencode(self._top / folder)
                self._folders[libc.call("inotify_add_watch", self._descriptor, path, WRITES)] = folder
        except OSError:
            return False
        return True

    def _events(self) -> Iterator[tuple[int, int, str]]:
        with contextlib.suppress(BlockingIOError):
            while data := os.read(self._descriptor, 2**16):
                start = 0
                while start < len(data):
                    number, kind, _, length = EVENT.unpack_from(data, start)
                    start += EVENT.size + length
                    yield number, kind, os.fsdecode(data[start - length : start].rstrip(b"\0"))
