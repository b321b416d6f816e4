"""What a suite or a case lets its runs reach, and which places are hidden from them."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.config.paths import BUNDLED, Paths
from thinkchain_tui.config.secret_places import SECRET_FOLDERS, is_secret_file
from thinkchain_tui.worker.confinement.rules import Rules

LOGINS = (
    *(".azure", ".claude", ".claude.json", "Library/Keychains"),
    *(".config/anthropic", ".config/gcloud", ".config/gh", ".config/git/credentials"),
)
"""More places in the home folder that hold credentials."""


@dataclass(frozen=True, slots=True)
class Access:
    """The opt-outs from the sandbox."""

    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    network: bool = False
    shared_servers: tuple[str, ...] = ()
    """MCP servers that all runs share, outside the sandbox."""

    def __or__(self, other: "Access") -> "Access":
        return Access(
            writable=tuple(dict.fromkeys(self.writable + other.writable)),
            readable=tuple(dict.fromkeys(self.readable + other.readable)),
            network=self.network or other.network,
            shared_servers=tuple(dict.fromkeys(self.shared_servers + other.shared_servers)),
        )

    @property
    def paths(self) -> frozenset[Path]:
        """Each as it was written, and where its links lead, since a run may come by either way."""
        named = (*self.writable, *self.readable)
        return frozenset((*named, *(Path(os.path.realpath(path)) for path in named)))


def opt_outs(access: Access, paths: Paths) -> list[str]:
    """Each one, as what a run may do."""
    return [
        *(f"write {paths.short(path)}" for path in access.writable),
        *(f"read {paths.short(path)}" for path in access.readable),
        *(["use the network"] if access.network else []),
        *(f"share the MCP server {name}" for name in access.shared_servers),
    ]


def hidden_places(paths: Paths) -> set[Path]:
    """Our own folders, the user's logins, and the secret files in the home folder and above the project."""
    home = Path.home()
    places = [paths.config, paths.state, *(home / name for name in (*SECRET_FOLDERS, *LOGINS))]
    for folder in {home, *paths.project.parents}:
        with contextlib.suppress(OSError):
            places += [path for path in folder.iterdir() if is_secret_file(path.name) and path.is_file()]
    return {path.resolve() for path in places if os.path.exists(path)}  # noqa: PTH110 (Path's own raises)


def rules(access: Access, paths: Paths, hidden: set[Path], own: Iterable[Path]) -> Rules:
    """`own` are the folders of one run."""
    allowed = {path.resolve() for path in access.paths}
    hidden = hidden - allowed
    needed = {path.resolve() for path in (*own, *_code(paths))} | allowed
    return Rules(
        writable=[str(path.resolve()) for path in (*own, *access.writable)],
        hidden=sorted(map(str, hidden)),
        readable=sorted(str(path) for path in needed if not hidden.isdisjoint(path.parents)),
        network=access.network,
        ports=[],
    )


def _code(paths: Paths) -> Iterator[Path]:
    """Where the code that runs may lie, though that is beneath a hidden place."""
    yield from (paths.project, paths.config / "tools", paths.cache / "environments", BUNDLED, Path(sys.prefix))
