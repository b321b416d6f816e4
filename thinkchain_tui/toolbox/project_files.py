"""Lists the files that a project's authors wrote, as against what is hidden, installed, linked or recorded."""

import os
from collections.abc import Iterator
from pathlib import Path

INSTALLED = {"__pycache__", "node_modules", "site-packages"}


def own_files(project: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(project):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if _is_own(name))
        paths = (Path(folder, name) for name in sorted(names) if _is_own(name))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


def _is_own(name: str) -> bool:
    return not (name in INSTALLED or name.startswith(".") or name.endswith(".recordings"))
