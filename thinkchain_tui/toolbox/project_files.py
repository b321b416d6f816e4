"""Lists the files that a project's authors wrote, as against what is hidden, installed, linked or recorded."""

import os
from collections.abc import Iterator
from pathlib import Path

INSTALLED = {"__pycache__", "node_modules", "site-packages"}


def walk(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`, in order, without what is hidden or installed. A caller may take out more of the folders."""
    for folder, folders, names in os.walk(top):
        if Path(folder) != top and ("pyvenv.cfg" in names or "conda-meta" in folders):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in INSTALLED)
        yield Path(folder), folders, sorted(name for name in names if not name.startswith("."))


def own_files(project: Path) -> Iterator[Path]:
    for folder, folders, names in walk(project):
        folders[:] = [name for name in folders if not name.endswith(".recordings")]
        paths = (folder / name for name in names)
        yield from (path for path in paths if path.is_file() and not path.is_symlink())
