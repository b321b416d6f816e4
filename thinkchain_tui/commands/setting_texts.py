"""Puts a setting's value and its origin into words, for /config, /status, doctor and the settings screen."""

from typing import Any

from thinkchain_tui.config.environment import BASE_URL
from thinkchain_tui.config.secrets import without_login
from thinkchain_tui.config.settings import SCHEMA
from thinkchain_tui.workbench.workbench import Workbench

ENVIRONMENT = "environment"


def shown(name: str, value: Any) -> str:
    """A value of that setting, as /config would take it. For an empty one, what is then in force."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:g}" if value else "off"
    if isinstance(value, tuple):
        value = ", ".join(item if isinstance(item, str) else item.definitions for item in value)
    if isinstance(value, dict):
        value = ", ".join(f"{entry} {shown(name, item)}" for entry, item in value.items())
    return without_login(str(value)) or str(SCHEMA[name]["unset"])


def in_force(bench: Workbench, name: str) -> str:
    is_variable = origin(bench, name) == ENVIRONMENT
    return shown(name, bench.shared.environment.values[BASE_URL] if is_variable else getattr(bench.settings, name))


def origin(bench: Workbench, name: str, entry: str | None = None) -> str:
    """Where a value comes from, in a word or two."""
    layer = bench.shared.preferences.origin(name, entry)
    is_variable = name == "base_url" and layer != "this run" and BASE_URL in bench.shared.environment.values
    return ENVIRONMENT if is_variable else layer


def origin_in_full(bench: Workbench, name: str, entry: str | None = None) -> str:
    """The same, naming the file or the variable."""
    preferences = bench.shared.preferences
    if name == "system_prompt" and bench.settings.system_prompt_file:
        return bench.settings.system_prompt_file
    return {
        "default": "the defaults",
        "user": bench.paths.short(preferences.user.path),
        "project": preferences.project.file.path.name,
        "this run": "a flag, or a change that lasts for this run",
        ENVIRONMENT: BASE_URL,
    }[origin(bench, name, entry)]


def project_file(bench: Workbench) -> str:
    """The project file's name and whether it is in force, or nothing if there is none."""
    project = bench.shared.preferences.project
    if not project.file.exists:
        return ""
    waiting = [name for name in project.file.values if name not in project.trusted_values()]
    return project.file.path.name + (f" (waiting for trust: {', '.join(waiting)})" if waiting else "")
