"""A run's own home folder, and the variables that lead its programs there."""

import os
import site
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

TOOLCHAINS = (
    *(".pyenv", ".nvm", ".asdf", ".tool-versions", ".volta", ".rbenv", ".rustup"),
    *(".config/mise", ".local/share/mise", ".config/uv", ".local/share/uv/python"),
    *(".gitconfig", ".config/git"),
)
"""Version managers look for their programs in the home folder, and git for who commits, so a run's links to these."""
BENEATH_HOME = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}


def furnish(folder: Path, allowed: Collection[Path]) -> None:
    """Links the toolchains, and whatever a suite allows in the real home folder, to the same places in this one."""
    home = Path.home()
    wanted = {*(home / name for name in TOOLCHAINS), *(path for path in allowed if home in path.parents)}
    for path in wanted:
        if wanted.isdisjoint(path.parents) and os.path.exists(path):  # noqa: PTH110 (Path's own raises)
            (link := folder / path.relative_to(home)).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)


def variables(home: Path, temporary: Path, usual: Mapping[str, str]) -> dict[str, str]:
    """Those that differ from the usual ones."""
    own = {"HOME": str(home), "TMPDIR": str(temporary), "PYTHONUSERBASE": site.getuserbase()}
    own |= {name: str(temporary) for name in ("TMP", "TEMP", "XDG_RUNTIME_DIR") if name in usual}
    return own | {name: str(home / place) for name, place in BENEATH_HOME.items() if name in usual}


def editable_roots(project: Path) -> Iterator[Path]:
    """The project's folders that its environment imports from. A run must import from its copy of them instead."""
    for file in project.glob("*/lib/python*/site-packages/*.pth"):
        for line in file.read_text(errors="replace").splitlines():
            if line.startswith("import __editable__"):
                yield project
            elif Path(line).is_relative_to(project):
                yield Path(line)
