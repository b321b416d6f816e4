"""Finds, opens, renames and deletes the saved conversations of a project."""

import contextlib
import glob
import os
import shutil
from pathlib import Path

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.journal.records import Title
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.journal import Contents, JournalFile, read_journal
from thinkchain_tui.store.summaries import Summary, summarize, updated_at


def copies_of(journal: Path) -> Path:
    """Where a conversation keeps the files that /undo would restore."""
    return journal.with_suffix(".undo")


class Catalogue:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths

    def find(self, conversation_id: str | None = None) -> Path:
        """The journal whose id is, begins with or ends with that, in any project. With no id, this project's latest."""
        if not conversation_id:
            if not (journals := self._journals()):
                raise UserError("There is no saved conversation in this folder yet.")
            return journals[0]
        name, root = glob.escape(Path(conversation_id).name), self._paths.conversations.parent
        partial = (path for pattern in (f"{name}*", f"*{name}") for path in root.glob(f"*/{pattern}.jsonl"))
        found = set(root.glob(f"*/{name}.jsonl")) or set(partial)  # a whole id needs no listing of each folder
        if len(found) != 1:
            trouble = f"{len(found)} conversations match" if found else "No conversation has the id"
            raise UserError(f"{trouble} {conversation_id}. `thinkchain-tui conversations` lists them.")
        return found.pop()

    def open(self, conversation_id: str | None) -> tuple[JournalFile, Contents]:
        """A journal to go on writing: a new one for None, and else the one that `find` gives."""
        if conversation_id is None:
            return JournalFile.new(self._paths.conversations, self._paths.project), Contents([])
        journal = JournalFile(self.find(conversation_id), self._paths.project)
        with contextlib.suppress(OSError):  # it can still be read, and the first write will say what is wrong
            journal.claim()
        try:
            return journal, read_journal(journal.path)
        except UserError:
            journal.close()
            raise

    def summaries(self) -> list[Summary]:
        """Newest first. One that cannot be opened is listed with the reason as its title."""
        return summarize(self._journals(), self._paths.cache / "summaries" / f"{self._paths.conversations.name}.json")

    def rename(self, conversation_id: str, title: str) -> None:
        """A new title does not make it the latest, which `--continue` opens."""
        with contextlib.closing(self._claim(conversation_id)) as journal:
            updated = updated_at(journal.path)
            journal.append(Tree(read_journal(journal.path).entries).add(Title(title)))
            with contextlib.suppress(OSError):
                os.utime(journal.path, (updated, updated))

    def delete(self, conversation_id: str) -> None:
        with contextlib.closing(self._claim(conversation_id)) as journal:
            try:
                journal.path.unlink()
                shutil.rmtree(copies_of(journal.path), ignore_errors=True)
                journal.path.with_suffix(".lock").unlink(missing_ok=True)
            except OSError as error:
                raise UserError(f"Cannot delete {journal.path}: {error.strerror}.") from error

    def _claim(self, conversation_id: str) -> JournalFile:
        journal = JournalFile(self.find(conversation_id), self._paths.project)
        try:
            journal.claim()
        except OSError as error:
            raise UserError(f"Cannot change {journal.path}: {error.strerror}.") from error
        return journal

    def _journals(self) -> list[Path]:
        return sorted(self._paths.conversations.glob("*.jsonl"), key=updated_at, reverse=True)
