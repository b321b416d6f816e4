"""Which Python runs a project's code. Finding one runs nothing."""

import contextlib
import functools
import hashlib
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

ACTIVE = ("VIRTUAL_ENV", "CONDA_PREFIX")


@dataclass(frozen=True, slots=True)
class Interpreter:
    path: Path
    packages: str = ""
    """A digest of what is installed, so that an install or an upgrade counts as a change."""

    def has(self, package: str) -> bool:
        """Whether a package of that name is installed."""
        folders = map(Path, filter(None, sys.path)) if self == APP else _site_packages(self.path)
        return any((folder / package).is_dir() or any(folder.glob(f"{package}.*")) for folder in folders)


APP = Interpreter(Path(sys.executable))


def project_interpreter(project: Path, setting: str, variables: Mapping[str, str]) -> Interpreter:
    """The one that the setting names, else the project's .venv, else the active environment's, else the app's."""
    python: Path | None
    if setting:
        named = project / os.path.expanduser(setting)  # noqa: PTH111
        on_path = None if "/" in setting or named.exists() else shutil.which(setting, path=variables.get("PATH"))
        python = Path(on_path or (named / "bin" / "python" if named.is_dir() else named))
    else:
        homes = [project / ".venv", *(Path(variables[name]) for name in ACTIVE if variables.get(name))]
        python = next((each for home in homes if (each := home / "bin" / "python").is_symlink() or each.exists()), None)
    if python is None or python.parent.parent == Path(sys.prefix):
        return APP
    return Interpreter(python, installed_digest(python))


def installed_digest(python: Path) -> str:
    listings = []
    for folder in _site_packages(python):
        with contextlib.suppress(OSError):
            listings.append(_listing(folder, folder.stat().st_mtime_ns))
    return "".join(listings)


def _site_packages(python: Path) -> list[Path]:
    return sorted(python.parent.parent.glob("lib/python*/site-packages"))


@functools.lru_cache(maxsize=16)
def _listing(folder: Path, modified: int) -> str:
    names = sorted(each.name for each in folder.iterdir() if each.name != "__pycache__")
    return hashlib.sha256(os.fsencode("/".join(names))).hexdigest()[:16]
