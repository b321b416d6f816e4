"""/config and /think-first: reading and changing the settings."""

import re
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.commands.arguments import first_word
from thinkchain_tui.commands.dispatch import perform
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.commands.keys.rebinding import DEFAULTS, honoured
from thinkchain_tui.config.environment import BASE_URL
from thinkchain_tui.config.secrets import without_login
from thinkchain_tui.config.settings import SCHEMA, Settings, canonical, parse
from thinkchain_tui.config.themes import load_themes
from thinkchain_tui.core.display.blocks import heading, hint, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.workbench.workbench import Workbench

SHAPE_THE_REQUEST = ("model", "thinking", "max_output_tokens")


async def config(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    key, value = first_word(argument)
    if not key and front.has_screen:
        await perform(front, "settings")
        return []
    if not key:
        return _overview(bench)
    table, _, entry = key.partition(".")
    name = canonical(table)
    if value:
        return _change(bench, name, entry or None, value.removeprefix("= "))
    return _explanation(bench, name, entry)


async def think_first(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    bench.shared.configure("think_first", argument or not bench.settings.think_first)
    if bench.settings.think_first:
        return [toolkit.text("Think-first is on: every prompt first costs a separate model call, which analyses it.")]
    return [toolkit.text("Think-first is off.")]


def shown(value: Any) -> str:
    """A setting's value, as /config would take it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:g}" if value else "off"
    if isinstance(value, tuple):
        return ", ".join(item if isinstance(item, str) else item.definitions for item in value) or "(none)"
    if isinstance(value, dict):
        return ", ".join(f"{name} {shown(item)}" for name, item in value.items()) or "(none)"
    return without_login(str(value)) or "(empty)"


def no_such_theme(bench: Workbench, name: str, themes: list[str]) -> str:
    if not bench.shared.consents.trusted and (bench.paths.project / "themes" / f"{name}.toml").exists():
        return f"The theme {name} is this folder's, so it waits for /trust."
    return f"There is no theme called {name}. The themes are {', '.join(themes)}."


def _overview(bench: Workbench) -> list[Json]:
    values = {name: one_line(shown(getattr(bench.settings, name)), 70) for name in SCHEMA}
    advice = f"/config NAME explains one, and /config NAME VALUE saves it in {bench.paths.short(bench.paths.settings)}."
    return [heading("Settings"), toolkit.fields(values), *warning_blocks(bench.shared.options()[1]), hint(advice)]


def _explanation(bench: Workbench, name: str, entry: str) -> list[Json]:
    value, is_table = getattr(bench.settings, name), SCHEMA[name].get("table")
    if entry and not is_table:
        raise UserError(f"{name} has no entries.")
    facts = {"value": shown(value.get(entry, "(not set)") if entry else value)}
    if not is_table:
        facts["default"] = shown(getattr(Settings(), name))
    if name == "theme":
        facts["choices"] = ", ".join(_themes(bench))
    key = f"{name}.{entry or 'NAME'}" if is_table else name
    return [
        heading(SCHEMA[name]["label"]),
        toolkit.text(SCHEMA[name]["help"]),
        toolkit.fields(facts),
        *warning_blocks(_caveat(bench, name, entry)),
        hint(f"/config {key} VALUE changes it."),
    ]


def _change(bench: Workbench, name: str, entry: str | None, value: str) -> list[Json]:
    value = value[1:-1] if re.fullmatch(r'"[^"]*"', value) else value
    if name == "theme" and parse(name, value) not in (themes := _themes(bench)):
        raise UserError(no_such_theme(bench, value, themes))
    if name == "keys" and entry:
        value = _usable_keys(bench, entry, value)
    bench.shared.configure(name, value, entry=entry)
    saved = getattr(bench.settings, name)
    change = f"{name}.{entry} is now {shown(saved[entry])}" if entry else f"{name} is now {shown(saved)}"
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
    if name == "base_url" and bench.shared.base_url != bench.settings.base_url:
        return f"{BASE_URL} comes first, so requests go to {without_login(bench.shared.base_url)}."
    if name in ("tools", "guidance") and entry and entry not in bench.toolset.by_name:
        return f"No tool named {entry} is loaded. /tools lists them."
    return ""


def _themes(bench: Workbench) -> list[str]:
    return sorted(load_themes(bench.shared.theme_folders)[0])
