"""Records the files that a run has changed, call by call, so that another sandbox can be given them later."""

import hashlib
import os
import stat
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path

from thinkchain_tui.config.files import write_private
from thinkchain_tui.config.secret_places import is_secret_file
from thinkchain_tui.core.journal.records import KeptFile
from thinkchain_tui.toolbox.sandbox.slot import Slot

MOST_BYTES, MOST_FILES = 10**7, 500
"""Of the changed files at any one moment."""
MOST_BYTES_IF_PASSED = 10**6
IN_MEMORY = 2**18
CACHES = ("home/.cache", "home/.npm", "tmp/uv-")
MORE = KeptFile(f"all but the first {MOST_FILES}", "lost")


class FileRecorder:
    """Contents wait in a temporary file until `save`, since how much is worth keeping depends on how the run ends."""

    def __init__(self, redacted: Callable[[str], str]) -> None:
        self.files: tuple[KeptFile, ...] = ()
        """As of the last `record`."""
        self._redacted = redacted
        self._spool = tempfile.SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._unsaved: dict[str, tuple[int, int]] = {}
        """By digest, where each content lies in the spool and its size. The one last seen is last."""
        self._lock = threading.Lock()

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def record(self, slot: Slot) -> bool:
        """Looks at the run's folders, and returns whether `files` has changed."""
        with self._lock:
            before = self.files
            try:
                self.files = tuple(self._changes(slot))
            except (OSError, RecursionError):
                self.files = (KeptFile("all that it changed", "lost"),)
            return self.files != before

    def save(self, folder: Path, room: int = MOST_BYTES) -> None:
        """Stores up to so many bytes, the latest contents first, and none that holds a secret. Raises UserError."""
        with self._lock:
            while self._unsaved:
                digest, (start, size) = self._unsaved.popitem()
                if size <= room and not (folder / digest).exists():
                    self._spool.seek(start)
                    if not self._holds_secret(content := self._spool.read(size)):
                        write_private(folder / digest, content)
                        room -= size
            self._spool.truncate(0)

    def _changes(self, slot: Slot) -> Iterator[KeptFile]:
        room = MOST_BYTES
        for count, (name, path) in enumerate(_changed_paths(slot)):
            if count == MOST_FILES:
                yield MORE
                return
            kept, size = self._kept(name, path, room=room, root=slot.path)
            room -= size
            yield kept

    def _kept(self, name: str, path: Path, *, room: int, root: Path) -> tuple[KeptFile, int]:
        """How it stands, and the size of what that took."""
        lost = KeptFile(self._redacted(name), "lost"), 0
        if lost[0].path != name:
            return lost
        try:
            status = path.lstat()
            mode = stat.S_IMODE(status.st_mode)
            if stat.S_ISDIR(status.st_mode):
                return KeptFile(name, "folder", mode=mode), 0
            if stat.S_ISLNK(status.st_mode):
                target = str(path.readlink())
                is_portable = not target.startswith(str(root)) and self._redacted(target) == target
                return (KeptFile(name, "link", target), 0) if is_portable else lost
            if not stat.S_ISREG(status.st_mode) or status.st_size > room or is_secret_file(path.name):
                return lost
            return KeptFile(name, "file", self._spooled(path.read_bytes()), mode), status.st_size
        except FileNotFoundError:
            return KeptFile(name, "removed"), 0
        except PermissionError:
            return lost

    def _spooled(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        if not (place := self._unsaved.pop(digest, None)):
            place = self._spool.seek(0, os.SEEK_END), self._spool.write(content)
        self._unsaved[digest] = place
        return digest

    def _holds_secret(self, content: bytes) -> bool:
        text = content.replace(b"\0", b"").decode(errors="replace")  # without them, UTF-16 reads as UTF-8
        return self._redacted(text) != text


def _changed_paths(slot: Slot) -> Iterator[tuple[str, Path]]:
    """A folder comes before what is in it."""
    for place, mirror in slot.places.items():
        for name in sorted(mirror.changed()):
            yield from _with_contents(f"{place}/{name}", mirror.path / name)


def _with_contents(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    if path.name == "__pycache__" or name.endswith(".pyc") or name.startswith(CACHES):
        return
    yield name, path
    if path.is_dir() and not path.is_symlink():
        for inner in sorted(path.iterdir()):
            yield from _with_contents(f"{name}/{inner.name}", inner)
