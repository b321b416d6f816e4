"""The project file, and the limits on what it may set."""

import contextlib
import re
import stat
from pathlib import Path
from typing import Any

from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.files import ConfigError, read_text
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.secrets import without_login
from thinkchain_tui.config.settings.file import PROJECT_FILE, PYPROJECT, SettingsFile

ANSWER_KEYS = ("approval.", "confirm.")
OUR_TABLE = re.compile(r"""^\s*\[\s*tool\s*\.\s*["']?thinkchain""", re.IGNORECASE | re.MULTILINE)


class ProjectFile:
    """A folder's thinkchain.toml, or else the [tool.thinkchain] table of its pyproject.toml."""

    def __init__(self, paths: Paths, consents: Consents) -> None:
        self._own = SettingsFile(paths.project / PROJECT_FILE, paths.checks)
        self._pyproject = SettingsFile(paths.project / PYPROJECT, paths.checks)
        self._consents = consents
        self.places = (self._own.path, self._pyproject.path)

    def reload(self) -> None:
        self._own.reload()
        self._pyproject.reload()

    @property
    def file(self) -> SettingsFile:
        """The one that counts, or if there is none the one that a save would create."""
        return self._pyproject if self._pyproject.exists and not self._own.exists else self._own

    @property
    def faults(self) -> list[str]:
        if self._own.exists and self._pyproject.values:
            return [
                *self._own.faults,
                f"[tool.thinkchain] in {PYPROJECT} is not read, since there is a {PROJECT_FILE}.",
            ]
        return self.file.faults

    @property
    def claims(self) -> list[Claim]:
        """Those of the settings that raise a question of their own, and one for all the others."""
        own = {name: self.claim_for(name) for name in self.file.values}
        others = [name for name, claim in own.items() if claim is None]
        general = [Claim(f"sets {', '.join(others)} in {self.file.path.name}")] if others else []
        return [*general, *filter(None, own.values())]

    def claim_for(self, name: str) -> Claim | None:
        """The question that a setting raises of its own, if it is such a setting."""
        value, place = self.file.values.get(name), self.file.path.name
        if name == "base_url" and value is not None:
            endpoint = without_login(value) or "the Anthropic API"
            return Claim(f"sends your requests and your key to {endpoint} ({place})", f"endpoint {value}")
        if name == "provider" and value is not None:
            return Claim(f"sends your requests to the provider {value} ({place})", f"provider {value}")
        if name == "sources" and value:
            named = ", ".join(each if isinstance(each, str) else each.definitions for each in value)
            return Claim(f"runs the tools in {named}, with its own .venv if it has one", runs_code=True)
        if name == "context" and value:
            return Claim(f"runs {value} to make its tools' context", runs_code=True)
        if name == "python" and value:
            return Claim(f"runs its tools with the interpreter {value} ({place})", f"interpreter {value}")
        return None

    def agree_to(self, name: str) -> None:
        """Trust a value that the user has just saved here, for as long as they trust the folder."""
        self.reload()
        if (claim := self.claim_for(name)) and not claim.runs_code and not self._consents.allows(claim):
            self._consents.trust([claim], save=self._consents.is_trust_saved)

    def trusted_values(self) -> dict[str, Any]:
        """The values that the user has agreed to."""
        values = self.file.values
        return {name: values[name] for name in values if self._consents.allows(self.claim_for(name) or Claim(name))}


def project_folder(start: Path) -> Path:
    """The nearest folder with a project file, from here upward within one repository. Otherwise this one."""
    for folder in (start, *start.parents):
        with contextlib.suppress(OSError):
            if folder != start and folder.stat().st_mode & stat.S_ISVTX:  # as in /tmp, anybody could put a file there
                break
            if (folder / PROJECT_FILE).is_file() or _has_our_table(folder / PYPROJECT):
                return folder
            if (folder / ".git").exists():
                break
    return start


def _has_our_table(pyproject: Path) -> bool:
    with contextlib.suppress(ConfigError):
        return bool(OUR_TABLE.search(read_text(pyproject)))
    return False


def refusal(name: str, value: Any, users: dict[str, Any]) -> str:
    """Why a project may not set this over the user's own values, or nothing."""
    if name == "spending_cap" and (cap := users.get(name)) and not 0 < value <= cap:
        return f"A project can lower your spending cap of ${cap:g}, but cannot raise or lift it."
    if name == "keys" and any(action.lower().startswith(ANSWER_KEYS) for action in value):
        return "Only your own settings can rebind the keys that grant trust or approval."
    return ""
