"""Gives a fresh sandbox the files that an earlier run had changed."""

import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from thinkchain_tui.core.journal.records import KeptFile
from thinkchain_tui.toolbox.sandbox.mirror import remove
from thinkchain_tui.toolbox.sandbox.slot import Slot


def is_kept(file: KeptFile, store: Path) -> bool:
    """Whether it can be put back. `store` is the folder in which a FileRecorder saved the contents."""
    if file.kind == "file":
        return file.content.isalnum() and (store / file.content).is_file()
    return file.kind in ("folder", "link", "removed")


def restore(slot: Slot, files: Iterable[KeptFile], store: Path) -> list[KeptFile]:
    """Returns those that could not be put back."""
    return [file for file in files if not (is_kept(file, store) and _put_back(file, slot, store))]


def _put_back(file: KeptFile, slot: Slot, store: Path) -> bool:
    place, _, name = file.path.partition("/")
    if place not in slot.places:
        return False
    top = slot.places[place].path
    path = top / name
    try:
        # The app is not confined, and a folder on the way may since have become a link to a real one.
        if path.name == ".." or not path.parent.resolve().is_relative_to(top):
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        remove(path)
        if file.kind == "link":
            path.symlink_to(file.content)
        elif file.kind == "folder":
            path.mkdir(file.mode | stat.S_IRWXU)
        elif file.kind == "file":
            shutil.copyfile(store / file.content, path)
            path.chmod(file.mode)
    except (OSError, RuntimeError):
        return False
    return True
