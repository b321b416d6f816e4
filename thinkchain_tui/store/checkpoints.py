"""Copies of files as they were before a tool changed them, so that a turn can be undone."""

import contextlib
import hashlib
import itertools
from collections.abc import Sequence
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, write_file, write_in_place, write_private
from thinkchain_tui.core.journal.records import Aside, Edit, Entry, FileChange, Prompt, Result, Undo
from thinkchain_tui.errors import UserError

FOLDER = "folder"
GO_ON = "Once that is fixed, /undo restores the rest."
LIMITS = "Undo covers what the file tools change, and not what uv, MCP servers or tools without before_write do."


def fingerprint(path: Path) -> str | None:
    if path.is_dir():
        return FOLDER
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_mark(content: bytes) -> str:
    """The fingerprint of a file with this content."""
    return hashlib.sha256(content).hexdigest()


class Checkpoints:
    """One conversation's copies, each in a file named by its content."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, path: Path) -> str | None:
        """Store the path's present content, and return its fingerprint."""
        mark = fingerprint(path)
        if mark and mark != FOLDER and not (self._folder / mark).exists():
            write_private(self._folder / mark, path.read_bytes())
        return mark

    def undo(self, branch: Sequence[Entry]) -> Undo:
        """Restore what the latest turn with changes did, unless that is undone already."""
        turn, changes = last_changes(branch)
        if not changes:
            raise UserError(f"There are no file changes to undo. {LIMITS}")
        try:
            self._check(changes)
            for change in reversed(changes):
                self._restore(change)
        except OSError as error:
            raise UserError(f"Cannot restore {error.filename}: {error.strerror}. {GO_ON}") from error
        except ConfigError as error:
            raise UserError(f"{error} {GO_ON}") from error
        return Undo(turn, tuple(change.path for change in changes if fingerprint(Path(change.path)) == change.before))

    def _check(self, changes: list[FileChange]) -> None:
        if edited := [each.path for each in changes if fingerprint(Path(each.path)) not in (each.after, each.before)]:
            raise UserError(f"Nothing was undone, because this has changed since: {', '.join(edited)}")
        kept = (change for change in changes if change.before not in (None, FOLDER))
        if lost := [change.path for change in kept if not (self._folder / str(change.before)).exists()]:
            raise UserError(f"Nothing was undone, because the saved copy is gone for: {', '.join(lost)}")

    def _restore(self, change: FileChange) -> None:
        path = Path(change.path)
        if change.before == FOLDER:
            path.mkdir(parents=True, exist_ok=True)
        elif change.before:
            overwrite(path, (self._folder / change.before).read_bytes())
        elif change.after == FOLDER:
            with contextlib.suppress(OSError):  # a folder that has gained other files stays
                path.rmdir()
        else:
            path.unlink(missing_ok=True)


def last_changes(branch: Sequence[Entry]) -> tuple[str, list[FileChange]]:
    """The latest turn or edit that changed files and is not undone, with each path from its first state to its last."""
    turns: dict[str, dict[str, FileChange]] = {}
    changes: dict[str, FileChange] = {}
    for entry in branch:
        record = entry.record.record if isinstance(entry.record, Aside) else entry.record
        if isinstance(entry.record, Prompt):
            changes = turns[entry.id] = {}
        elif isinstance(record, Edit):
            turns[entry.id] = {change.path: change for change in record.changes}
        elif isinstance(record, Undo):
            turns.get(record.turn, {}).clear()
        elif isinstance(record, Result):
            for change in record.changes:
                changes[change.path] = FileChange(change.path, changes.get(change.path, change).before, change.after)
    return next(((turn, list(found.values())) for turn, found in reversed(turns.items()) if found), ("", []))


def is_last_turn(branch: Sequence[Entry], turn: str) -> bool:
    """Whether no prompt or edit follows this one."""
    later = itertools.takewhile(lambda entry: entry.id != turn, reversed(branch))
    return not any(isinstance(entry.record, Prompt | Edit) for entry in later)


def overwrite(path: Path, content: bytes) -> None:
    """Write the whole file, or raise ConfigError and leave it as it was. Its hard links stay."""
    try:
        if path.exists() and path.stat().st_nlink > 1:
            write_in_place(path, content)
        else:
            write_file(path, content)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from error
