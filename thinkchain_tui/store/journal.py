"""A conversation on disk: a header line, then one entry a line, only ever appended."""

import contextlib
import dataclasses
import io
import itertools
import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thinkchain_tui.config.files import lock_for, write_private
from thinkchain_tui.core.journal.codec import decode, encode
from thinkchain_tui.core.journal.records import Entry, Json
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT = 1
LOCK_PATIENCE = 0.5
"""An app that is killed while it starts a process leaves its lock with that process for a moment."""


@dataclass(frozen=True, slots=True)
class Contents:
    entries: list[Entry]
    warning: str = ""


def read_journal(path: Path) -> Contents:
    """Every whole entry of a journal."""
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    entries = []
    damaged = 0
    for line in filter(None, lines):
        try:
            data = json.loads(line.strip(b"\0").decode())
            if data["type"] == "journal":
                _check_format(path, data)
                continue
            entries.append(decode(data))
        except (ValueError, KeyError, TypeError, RecursionError):
            damaged += 1
    warning = f"Skipped {plural(damaged, 'damaged line')} in {path}. Every whole entry was loaded." if damaged else ""
    return Contents(linked(entries), warning)


def linked(entries: Iterable[Entry]) -> list[Entry]:
    """Each entry once. One whose parent was lost takes the entry before it as its parent."""
    found: dict[str, Entry] = {}
    for entry in entries:
        if entry.parent is not None and entry.parent not in found:
            entry = dataclasses.replace(entry, parent=next(reversed(found), None))
        found.setdefault(entry.id, entry)
    return list(found.values())


def _check_format(path: Path, header: Json) -> None:
    if header.get("format") != FORMAT:
        raise UserError(
            f"{path} has journal format {header.get('format')}, and this version reads format {FORMAT}. "
            "Upgrade thinkchain-tui to open it. The file was left untouched."
        )


def json_line(data: Any) -> str:
    line = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return str(well_formed(line)) + "\n"


class JournalFile:
    """Created with its first entry. What cannot be written now is held, and written when writing works again."""

    def __init__(self, path: Path, project: Path) -> None:
        self.path, self.id = path, path.stem
        self._header = {"type": "journal", "format": FORMAT, "id": self.id, "folder": str(project)}
        self._lock: BaseFileLock | None = None
        self._unwritten: list[bytes] = []

    @classmethod
    def new(cls, folder: Path, project: Path) -> "JournalFile":
        return cls(folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.jsonl", project)

    def claim(self) -> None:
        """Become the only writer. Raises UserError if another instance is, and OSError if nobody can be."""
        if self._lock is None:
            lock = lock_for(self.path, LOCK_PATIENCE)
            try:
                lock.acquire()
            except TimeoutError:
                raise UserError(
                    f"Conversation {self.id} is open in another thinkchain-tui. Close it there, or start a new one."
                ) from None
            self._lock = lock

    def append(self, entry: Entry) -> None:
        self.extend([entry])

    def extend(self, entries: Iterable[Entry]) -> None:
        self._unwritten += (json_line(encode(entry)).encode() for entry in entries)
        try:
            self.claim()
            self._flush()
        except OSError as error:
            raise UserError(
                f"The conversation is not being saved: {error.strerror} ({self.path.parent}). "
                "Earlier entries are safe, and new ones will be written as soon as that is fixed."
            ) from error

    def write(self, entries: Iterable[Entry]) -> None:
        """Create it with all these entries, or not at all."""
        data = io.BytesIO()  # a list of lines, joined and then encoded, would hold the conversation three times
        data.writelines(json_line(each).encode() for each in itertools.chain([self._header], map(encode, entries)))
        write_private(self.path, data.getvalue())

    def close(self) -> None:
        if self._unwritten:
            with contextlib.suppress(OSError, UserError):  # the user has been told
                self.claim()
                self._flush()
        if self._lock:
            self._lock.release()
            self._lock = None

    def _flush(self) -> None:
        with os.fdopen(os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
            size = file.tell()
            if size == 0:
                file.write(json_line(self._header).encode())
            elif os.pread(file.fileno(), 1, size - 1) != b"\n":
                file.write(b"\n")
            file.writelines(self._unwritten)
        self._unwritten.clear()  # after a partial write some are repeated, which the reader ignores
