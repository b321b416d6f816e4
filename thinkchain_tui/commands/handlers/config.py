"""/config and /think-first: reading and changing the settings."""

import re

from thinkchain_tui import toolkit
from thinkchain_tui.commands.arguments import first_word, misuse
from thinkchain_tui.commands.dispatch import perform
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.commands.keys.rebinding import DEFAULTS, honoured
from thinkchain_tui.commands.setting_texts import in_force, origin, origin_in_full, shown
from thinkchain_tui.config.environment import BASE_URL
from thinkchain_tui.config.secrets import without_login
from thinkchain_tui.config.settings import SCHEMA, Settings, canonical, parse
from thinkchain_tui.config.settings.preferences import Scope
from thinkchain_tui.config.themes import load_themes
from thinkchain_tui.core.display.blocks import heading, hint, warning_blocks
from thinkchain_tui.core.display.plain_text import WIDEST_COLUMN
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.workbench import Workbench

SHAPE_THE_REQUEST = ("model", "thinking", "max_output_tokens")
SCOPES: dict[str, Scope] = {"--project": "project", "--user": "user"}


async def config(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    key, value = first_word(argument)
    if scope := SCOPES.get(key.lower()):
        key, value = first_word(value)
        if not value:
            raise misuse("config")
    elif value.lower().endswith(tuple(f" {flag}" for flag in SCOPES)):  # it would become part of the value
        raise misuse("config")
    if not key and front.has_screen:
        await perform(front, "settings")
        return []
    if not key:
        return _overview(bench)
    table, _, entry = key.partition(".")
    name = canonical(table)
    if value:
        scope = scope or bench.shared.preferences.scope_for(name)
        return _change(bench, name, entry or None, value.removeprefix("= "), scope)
    return _explanation(bench, name, entry)


async def think_first(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    bench.shared.configure("think_first", argument or not bench.settings.think_first)
    if bench.settings.think_first:
        return [toolkit.text("Think-first is on: every prompt first costs a separate model call, which analyses it.")]
    return [toolkit.text("Think-first is off.")]


def no_such_theme(bench: Workbench, name: str, themes: list[str]) -> str:
    if not bench.shared.consents.trusted and (bench.paths.project / "themes" / f"{name}.toml").exists():
        return f"The theme {name} is this folder's, so it waits for /trust."
    return f"There is no theme called {name}. The themes are {', '.join(themes)}."


def _overview(bench: Workbench) -> list[Json]:
    rows = [(name, one_line(in_force(bench, name), WIDEST_COLUMN - 1), _origins(bench, name)) for name in SCHEMA]
    advice = (
        f"/config NAME explains one. /config NAME VALUE saves it in {bench.paths.short(bench.paths.settings)}, and "
        f"/config --project NAME VALUE in {bench.shared.preferences.project.file.path.name}."
    )
    table = toolkit.table(("Name", "Value", "From"), rows)
    return [heading("Settings"), table, *warning_blocks(bench.shared.options()[1]), hint(advice)]


def _origins(bench: Workbench, name: str) -> str:
    """Each entry of a table has its own."""
    entries = getattr(bench.settings, name) if SCHEMA[name].get("table") else ()
    return ", ".join(dict.fromkeys(origin(bench, name, entry) for entry in entries or [None]))


def _explanation(bench: Workbench, name: str, entry: str) -> list[Json]:
    value, is_table = getattr(bench.settings, name), SCHEMA[name].get("table")
    if entry and not is_table:
        raise UserError(f"{name} has no entries.")
    facts = {
        "value": shown(name, value.get(entry, "not set")) if entry else in_force(bench, name),
        "from": _origins(bench, name) if is_table and not entry else origin_in_full(bench, name, entry or None),
    }
    if not is_table:
        facts["default"] = shown(name, getattr(Settings(), name))
    if name == "theme":
        facts["choices"] = ", ".join(_themes(bench))
    key = f"{name}.{entry or 'NAME'}" if is_table else name
    return [
        heading(SCHEMA[name]["label"]),
        toolkit.text(SCHEMA[name]["help"]),
        toolkit.fields(facts),
        *warning_blocks(_caveat(bench, name, entry)),
        hint(f"/config {key} VALUE changes it, and /config --project {key} VALUE does so for this project."),
    ]


def _change(bench: Workbench, name: str, entry: str | None, value: str, scope: Scope) -> list[Json]:
    value = value[1:-1] if re.fullmatch(r'"[^"]*"', value) else value
    if name == "theme" and parse(name, value) not in (themes := _themes(bench)):
        raise UserError(no_such_theme(bench, value, themes))
    if name == "keys" and entry:
        value = _usable_keys(bench, entry, value)
    bench.shared.configure(name, value, entry=entry, scope=scope)
    saved = getattr(bench.settings, name)
    change = f"{name}.{entry} is now {shown(name, saved[entry])}" if entry else f"{name} is now {shown(name, saved)}"
    change += f", in {bench.shared.preferences.project.file.path.name}" if scope == "project" else ""
    return [toolkit.text(change), *warning_blocks(_caveat(bench, name, entry))]


def _usable_keys(bench: Workbench, name: str, written: str) -> str:
    keys: str = DEFAULTS.get(name, "") if written.lower() == "default" else parse("keys", written)
    if fault := honoured(honoured(bench.settings.keys)[0] | {name: keys})[1].get(name):
        raise UserError(fault)
    return keys


def _caveat(bench: Workbench, name: str, entry: str | None) -> str:
    """Why a setting may not do what it seems to."""
    if name in SHAPE_THE_REQUEST:
        return bench.shared.options()[1]
    if name in ("provider", "base_url") and (connection := bench.shared.service.connection).platform.is_cloud:
        unused = f"base_url does not apply to {connection.platform.title}: set {connection.platform.url_variable}."
        return unused if name == "base_url" else connection.set_up_advice
    if name == "base_url" and bench.shared.base_url != bench.settings.base_url:
        return f"{BASE_URL} comes first, so requests go to {without_login(bench.shared.base_url)}."
    if name in ("tools", "guidance") and entry and entry not in bench.toolset.by_name:
        return f"No tool named {entry} is loaded. /tools lists them."
    return ""


def _themes(bench: Workbench) -> list[str]:
    return sorted(load_themes(bench.shared.theme_folders, bench.paths.checks)[0])
