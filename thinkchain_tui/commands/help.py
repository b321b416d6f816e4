"""The entries of Help, and the search among them."""

from collections.abc import Iterable, Mapping, Sequence

from thinkchain_tui.commands.actions import ACTIONS, GROUPS, Action
from thinkchain_tui.commands.front_end import HelpEntry
from thinkchain_tui.commands.keys import widget_keys
from thinkchain_tui.commands.keys.rebinding import honoured
from thinkchain_tui.commands.mcp_prompts import prompt_commands
from thinkchain_tui.workbench.workbench import Workbench

BY_PLACE = ("view.activate", "text.submit", "line.submit", "dialog.close", "copy", "report")
"""What these keys do depends on the dialog, so its own caption says it best."""
Groups = Mapping[str, Sequence[HelpEntry]]


def help_groups(bench: Workbench, *, screen: bool) -> Groups:
    """Without a `screen` there are no keys, and none of the actions that need one."""
    rebound, _ = honoured(bench.settings.keys)
    groups = {
        title: [
            _entry(action, action.keys_in_force(rebound) if screen else [])
            for action in actions
            if screen or not action.needs_screen
        ]
        for title, actions in GROUPS.items()
    }
    groups["Prompts from MCP servers"] = [
        HelpEntry("", f"/{word}", does) for word, does in prompt_commands(bench).items()
    ]
    for title, uses in widget_keys.GROUPS.items() if screen else ():
        keys = {name: (rebound.get(name) or use.keys).replace(",", ", ") for name, use in uses.items()}
        groups[f"Keys: {title.lower()}"] = [HelpEntry(keys[name], name, use.does) for name, use in uses.items()]
    return groups


def matching(groups: Groups, query: str) -> Groups:
    """The entries that hold every word of the query, in themselves or in their group's title."""
    words = query.lower().split()
    found = {
        title: [entry for entry in entries if all(word in " ".join((title, *entry)).lower() for word in words)]
        for title, entries in groups.items()
    }
    return {title: entries for title, entries in found.items() if entries}


def key_meanings(names: Iterable[str], captions: Mapping[str, str]) -> dict[str, str]:
    """What each of these keys does in a dialog whose footer has those captions, by name."""

    def meaning(name: str) -> str:
        if name in BY_PLACE:
            return captions[name].capitalize()
        return ACTIONS[name].summary if name in ACTIONS else widget_keys.USES[name].does

    return {name: meaning(name) for name in names}


def _entry(action: Action, keys: list[str]) -> HelpEntry:
    aliases = "".join(f" (also /{alias})" for alias in action.aliases)
    return HelpEntry(", ".join(keys), action.synopsis, action.summary + aliases)
