"""The settings in force: this run's flags, over the project's file, over the user's."""

import os
from pathlib import Path
from typing import Any, Literal

from thinkchain_tui.config.consents import Consents
from thinkchain_tui.config.files import ConfigError, read_text
from thinkchain_tui.config.paths import Paths, written_path
from thinkchain_tui.config.settings.file import PROJECT_FILE, SettingsFile
from thinkchain_tui.config.settings.project import ProjectFile, refusal
from thinkchain_tui.config.settings.schema import SCHEMA, Settings, canonical, parse

Scope = Literal["user", "project"]
Origin = Literal["default", "user", "project", "this run"]
PROMPT, PROMPT_FILE = "system_prompt", "system_prompt_file"


class Preferences:
    """Merges the layers of settings, knows which one each value comes from, and saves changes."""

    def __init__(self, paths: Paths, consents: Consents, flags: dict[str, Any]) -> None:
        self.user = SettingsFile(paths.settings, paths.checks, private=True)
        self.project = ProjectFile(paths, consents)
        self.flags = dict(flags)
        """Parsed values that hold for this run: its flags, and any change that a save could not put in force."""
        self.current = Settings()
        self.faults: list[str] = []
        self._paths = paths
        self._layers: dict[Origin, dict[str, Any]] = {}
        self._prompts: dict[Path, str] = {}
        """The last text of each file that holds a system prompt."""
        self._prompt_files: list[Path] = []
        self.reload()

    @property
    def places(self) -> list[Path]:
        """The files whose saves change the settings."""
        return [self.user.path, *self.project.places, *self._prompt_files]

    def reload(self) -> None:
        self.user.reload()
        self.project.reload()
        self.faults, self._prompt_files = [*self.user.faults, *self.project.faults], []
        user = self._permitted("user", self.user.values)
        project = self._permitted("project", self.project.trusted_values())
        self._layers = {
            "user": self._with_prompt(user, self._paths.config),
            "project": self._with_prompt(project, self._paths.project),
            "this run": self._with_prompt(self.flags, self._paths.project),
        }
        values: dict[str, Any] = {}
        for layer in self._layers.values():
            for name, value in layer.items():
                values[name] = values.get(name, {}) | value if isinstance(value, dict) else value
        self.current = Settings(**values)

    def origin(self, name: str, entry: str | None = None) -> Origin:
        """The layer that gives a setting, or one entry of a table, its value."""
        for origin, layer in reversed(self._layers.items()):
            if name in layer and (entry is None or entry in layer[name]):
                return origin
        return "default"

    def file(self, scope: Scope) -> SettingsFile:
        return self.user if scope == "user" else self.project.file

    def scope_for(self, name: str, wanted: Scope = "user") -> Scope:
        """Where a change can be saved: some settings belong to a project alone."""
        return "project" if SCHEMA[name].get("project_only") else wanted

    def set(self, key: str, value: Any, *, entry: str | None = None, scope: Scope = "user") -> str:
        """Change a setting, or one entry of a table, and save it with the file's comments kept.

        The change holds for the rest of the run whatever becomes of the save. If the save fails, this raises. If
        something outranks it, this returns a sentence that says so.
        """
        name = canonical(key)
        if SCHEMA[name].get("table") and entry is None:
            raise ConfigError(f"{name} is a table: name one entry, as in {name}.NAME.")
        if entry is not None and not SCHEMA[name].get("table"):
            raise ConfigError(f"{name} has no entries.")
        value = parse(name, value)
        if reason := self._refusal(scope, name, value if entry is None else {entry: value}):
            raise ConfigError(reason)
        file = self.file(scope)
        if name == PROMPT_FILE and value:
            read_prompt(written_path(file.path.parent, value))
        try:
            file.save(name, entry, value)
        except ConfigError as error:
            self._hold(name, entry, value, file)
            raise ConfigError(f"{error} The change holds for this run, but was not saved.") from error
        self._release(name, entry)
        if scope == "project":
            self.project.agree_to(name)
        self.reload()
        if not (rival := self._rival(scope, name, entry)):
            return ""
        self._hold(name, entry, value, file)
        place = self._paths.short(file.path)
        return f"Saved in {place}, but {rival} comes first. In this folder, the change lasts for this run."

    def _rival(self, scope: Scope, name: str, entry: str | None) -> str:
        """What outranks a value that was just saved, or nothing."""
        if name == PROMPT and self.current.system_prompt_file:
            return f"the text of {self.current.system_prompt_file}"
        if scope == "user" and self.origin(name, entry) == "project":
            return self.project.file.path.name
        return ""

    def _hold(self, name: str, entry: str | None, value: Any, file: SettingsFile) -> None:
        self._release(name, entry)
        if name == PROMPT_FILE and value:
            value = str(written_path(file.path.parent, value))
        self.flags[name] = value if entry is None else self.flags.get(name, {}) | {entry: value}
        self.reload()

    def _release(self, name: str, entry: str | None) -> None:
        """Drop this run's own value, so that the files decide."""
        if entry is None:
            for each in (PROMPT, PROMPT_FILE) if name in (PROMPT, PROMPT_FILE) else (name,):
                self.flags.pop(each, None)
        elif others := {key: value for key, value in self.flags.pop(name, {}).items() if key != entry}:
            self.flags[name] = others

    def _refusal(self, scope: Scope, name: str, value: Any) -> str:
        if scope == "project":
            return refusal(name, value, self.user.values)
        if SCHEMA[name].get("project_only"):
            return f"{name} belongs to one project, so it goes in that project's {PROJECT_FILE}."
        return ""

    def _permitted(self, scope: Scope, values: dict[str, Any]) -> dict[str, Any]:
        reasons = {name: self._refusal(scope, name, value) for name, value in values.items()}
        self.faults += [f"{self.file(scope).path}: {reason}" for reason in reasons.values() if reason]
        return {name: value for name, value in values.items() if not reasons[name]}

    def _with_prompt(self, layer: dict[str, Any], folder: Path) -> dict[str, Any]:
        """The layer with its prompt file read. A layer that gives the prompt either way outranks both ways below."""
        if not (named := layer.get(PROMPT_FILE)):
            return layer | {PROMPT_FILE: ""} if PROMPT in layer else _without(layer, PROMPT_FILE)
        path = written_path(folder, named)
        self._prompt_files.append(path)
        try:
            self._prompts[path] = read_prompt(path)
        except ConfigError as error:
            self.faults.append(str(error))
        if path not in self._prompts:
            return _without(layer, PROMPT_FILE)
        if PROMPT in layer:
            self.faults.append(f"{PROMPT} is not used, since {PROMPT_FILE} beside it names {named}. Remove one.")
        return layer | {PROMPT: self._prompts[path]}


def read_prompt(path: Path) -> str:
    """The text of a file that holds a system prompt."""
    if not os.path.isfile(path):  # noqa: PTH113 (Path's own raises on a long name)
        raise ConfigError(f"{PROMPT_FILE} names {path}, which is not a file.")
    return read_text(path).strip()


def _without(values: dict[str, Any], name: str) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key != name}
