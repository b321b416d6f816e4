"""Which paths a tool may not read or write without the user's word."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.secret_places import SECRET_FOLDERS, is_secret_file
from thinkchain_tui.config.settings.file import PROJECT_FILE, PYPROJECT
from thinkchain_tui.toolbox.workspace import Workspace

CODE_FOLDERS = {".git", ".venv", "site-packages"}
CONFIG_FILES = ("mcp_config.json", PROJECT_FILE, PYPROJECT)
"""The files that name what the app runs, and what it runs unasked."""
SECRET, OUTSIDE, CODE = "may hold secrets", "is outside the working folder", "would be run as code"


class PathRisks:
    """Says why a path needs asking. `imported` gives the modules that the project's tools import."""

    def __init__(self, paths: Paths, workspace: Workspace, imported: Callable[[], set[str]]) -> None:
        self._app_paths, self._workspace, self._imported = paths, workspace, imported

    @property
    def _paths(self) -> Paths:
        return dataclasses.replace(self._app_paths, project=self._workspace.folder)

    def refusal(self, path: Path, *, writing: bool) -> str:
        """Why the path may not be used at all, since nobody could be asked, or nothing."""
        if not self._workspace.is_unattended:
            return ""
        if writing and not self._workspace.is_isolated:  # code that an isolated run writes ends with it
            return self.write_risk(path)
        return self._place_risk(path, writing=writing)

    def read_risk(self, path: Path) -> str:
        """Why reading this needs asking, or nothing."""
        return self._place_risk(path, writing=False)

    def write_risk(self, path: Path) -> str:
        """Why no standing permission covers writing this, or nothing."""
        target = path.resolve()
        watched = [*self._paths.layers("tools").values(), *(self._paths.project / name for name in CONFIG_FILES)]
        linked = [file for folder in watched for file in folder.glob("*.py") if file.is_symlink()]
        # Without regard to case, as on macOS.
        runs = any(_folded(target).is_relative_to(_folded(place.resolve())) for place in (*watched, *linked))
        modules = {name.lower() for name in self._imported()}
        runs |= target.suffix == ".py" and self._inner_parts(target)[0].removesuffix(".py") in modules
        if runs or CODE_FOLDERS.intersection(self._inner_parts(target)):
            return CODE
        return self._place_risk(path, writing=True)

    def _place_risk(self, path: Path, *, writing: bool) -> str:
        target = path.resolve()
        reach = self._workspace.reach(target, writing=writing)
        if reach != "opened" and any(map(self._is_secret, (path, target))):
            return SECRET
        return OUTSIDE if reach == "outside" else ""

    def _is_secret(self, path: Path) -> bool:
        homes = (self._paths.config, self._paths.state, self._paths.cache)
        ours = any(path.is_relative_to(home) and not self._paths.project.is_relative_to(home) for home in homes)
        return is_secret_file(path.name) or ours or bool(SECRET_FOLDERS.intersection(self._inner_parts(path)))

    def _inner_parts(self, path: Path) -> tuple[str, ...]:
        project = self._paths.project
        return _folded(path.relative_to(project) if path.is_relative_to(project) else path).parts


def _folded(path: Path) -> Path:
    return Path(str(path).lower())
