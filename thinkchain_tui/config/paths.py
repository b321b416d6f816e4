"""Where things are kept."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui import lazy

APP = "thinkchain-tui"
_PACKAGE = Path(__file__).resolve().parent.parent
BUNDLED = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
"""Holds the shipped tools/, themes/ and mcp_config.json: inside an installed package, or beside it in a checkout."""


def is_installed() -> bool:
    """The shipped files are inside the package, where an upgrade replaces them."""
    return _PACKAGE.parent != BUNDLED


def written_path(folder: Path, written: str) -> Path:
    """A path as a user wrote it in that folder, with `~` and `..` worked out. Links stay as they are."""
    return Path(os.path.normpath(folder / os.path.expanduser(written)))  # noqa: PTH111 (Path's own raises on ~nobody)


@dataclass(frozen=True, slots=True)
class Paths:
    """The working folder, and the folders that the app keeps its own files in."""

    project: Path
    config: Path
    state: Path
    cache: Path

    @classmethod
    def find(cls, project: Path) -> "Paths":
        if home := os.environ.get("THINKCHAIN_HOME"):
            return cls.under(Path(home).expanduser(), project)
        platform = lazy.platformdirs.PlatformDirs(APP, appauthor=False)
        return cls(project.resolve(), platform.user_config_path, platform.user_state_path, platform.user_cache_path)

    @classmethod
    def under(cls, home: Path, project: Path) -> "Paths":
        home = home.resolve()
        return cls(project.resolve(), home, home / "state", home / "cache")

    @property
    def settings(self) -> Path:
        return self.config / "settings.toml"

    @property
    def consents(self) -> Path:
        return self.config / "permissions.json"

    @property
    def checks(self) -> Path:
        """Holds the results of checking settings, themes and MCP entries."""
        return self.cache / "checked"

    @property
    def conversations(self) -> Path:
        """This project's journals."""
        return self.state / "conversations" / hashlib.sha256(os.fsencode(self.project)).hexdigest()[:16]

    @property
    def reports(self) -> Path:
        """This project's evaluations."""
        return self.state / "reports" / self.conversations.name

    def layers(self, name: str) -> dict[str, Path]:
        """The places that can hold `name`, by source, weakest first. A place counts once, under its first source."""
        places: dict[str, Path] = {}
        for source, root in (("built-in", BUNDLED), ("user", self.config), ("project", self.project)):
            if root / name not in places.values():
                places[source] = root / name
        return places

    def short(self, path: Path) -> str:
        """A path as the user would type it here."""
        if path.is_relative_to(self.project):
            return str(path.relative_to(self.project))
        return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
