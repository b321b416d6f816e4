"""Which of the user's keys can be honoured. One that cannot leaves its default in force."""

import re
from collections.abc import Mapping

from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.commands.keys.widget_keys import USES

DEFAULTS = {name: each.keys for name, each in ACTIONS.items()} | {name: each.keys for name, each in USES.items()}
FOR_TYPING = ("enter", "tab", "backspace", "up", "down", "left", "right")
"""A command on one of these would leave no way to send the command that takes it back."""
_WHILE_TYPING = ("text.", "prompt.", "line.", "find.", "resume.", "run.", "form.json")
_CHARACTER = re.compile(r".|space|comma|plus|minus|slash|backslash|underscore")
_AMBIGUOUS = re.compile(r"ctrl\+([him]|[^a-z]|space|comma|plus|minus|slash)|alt\+([bf]|enter)")
_DIALOG = ("dialog.", "focus.")
_PLACES = (
    (*ACTIONS, "focus.", "pane.", "view.", "tools."),
    (*ACTIONS, "focus.", "pane.", "text.", "prompt."),
    (*ACTIONS, "focus.", "pane.", "text.", "line.", "find."),
    (*_DIALOG, "view.", "approval."),
    (*_DIALOG, "view.", "confirm."),
    (*_DIALOG, "view.", "reader."),
    (*_DIALOG, "view.", "scope."),
    (*_DIALOG, "view.", "lab.", "retry.", "trials.", "edit", "retry", "trials", "pin"),
    (*_DIALOG, "view.", "lab.", "report.", "edit", "improve", "report"),
    (*_DIALOG, "view.", "lab.", "improve.", "edit"),
    (*_DIALOG, "text.", "form.", "run."),
    (*_DIALOG, "text.", "line.", "resume."),
)
"""The names, and with a dot the families of names, whose keys work at one time."""


def honoured(rebound: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """The keys that hold, and by name why each of the others does not."""
    kept = {name: keys for name, keys in rebound.items() if keys != DEFAULTS.get(name)}
    refused: dict[str, str] = {}
    while faults := {name: fault for name in kept if (fault := _fault(name, kept))}:  # a default that returns may clash
        refused |= faults
        kept = {name: keys for name, keys in kept.items() if name not in faults}
    return kept, refused


def _fault(name: str, rebound: Mapping[str, str]) -> str:
    if name not in DEFAULTS:
        return f"No command or key is named {name}. /help lists the names."
    for key in filter(None, rebound[name].split(",")):
        if key not in DEFAULTS[name].split(",") and (reason := _why_not(name, key, rebound)):
            return f"{name} cannot have {key}: {reason}."
    return ""


def _why_not(name: str, key: str, rebound: Mapping[str, str]) -> str:
    if _AMBIGUOUS.fullmatch(key):
        return "most terminals send that as another key"
    if name in ACTIONS and key in FOR_TYPING:
        return "the prompt needs it"
    if name.startswith(_WHILE_TYPING) and _CHARACTER.fullmatch(key):
        return "it would be typed instead"
    # A command takes its key from whatever had it by default. Nothing else could, so it must find its key free.
    held = dict(rebound) if name in ACTIONS else DEFAULTS | dict(rebound)
    rivals = (other for other in DEFAULTS if key in held.get(other, "").split(",") and _are_rivals(name, other))
    return f"{rival} has it" if (rival := next(rivals, None)) else ""


def _are_rivals(name: str, other: str) -> bool:
    """Two that share a default key, as Tab completes or else moves on, are made to share."""
    if name == other or set(DEFAULTS[name].split(",")) & set(DEFAULTS[other].split(",")) - {""}:
        return False
    families = [each if each in ACTIONS else each[: each.index(".") + 1] for each in (name, other)]
    return any(all(family in place for family in families) for place in _PLACES)
