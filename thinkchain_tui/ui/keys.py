"""The keys in force: each action's own, or those that the settings give it."""

import re
from collections.abc import Mapping

from textual import events
from textual.keys import Keys

from thinkchain_tui.commands.actions import ACTIONS

_NAMED = {key.value.rpartition("+")[2] for key in Keys} | {"space", "comma", "plus", "minus", "slash"}
_SPELLINGS = {"esc": "escape", "return": "enter", "control": "ctrl", "del": "delete", "pgup": "pageup"}
_MODIFIERS = {"ctrl", "alt", "shift", "super"}
_SHORT = {"escape": "Esc", "enter": "Enter", "space": "Space"}


class Keymap:
    def __init__(self, rebound: Mapping[str, str]) -> None:
        self.faults: list[str] = []
        self.rebound = {name: self._checked(name, keys) for name, keys in rebound.items()}
        # A key that the user gave away is lost to the action that had it.
        ordered = sorted(ACTIONS.values(), key=lambda action: action.name in self.rebound)
        self._actions = {key: action.name for action in ordered for key in action.keys_in_force(self.rebound)}

    def action_for(self, event: events.Key) -> str | None:
        names = (*event.aliases, event.character if event.is_printable else None)
        return next((self._actions[name] for name in names if name in self._actions), None)

    def label(self, action: str) -> str:
        """The action's first key as a hint shows it, or its slash command."""
        key = next((key for key, name in self._actions.items() if name == action), f"/{action}")
        return key.upper() if re.fullmatch(r"f\d+", key) else _SHORT.get(key, key.replace("ctrl+", "^"))

    def _checked(self, name: str, keys: str) -> str:
        if name not in ACTIONS and "." not in name:
            self.faults.append(f"[keys] names {name}, but there is no such action. /help lists them.")
        sound = []
        for key in filter(None, keys.split(",")):
            *modifiers, last = [key] if len(key) == 1 else [_SPELLINGS.get(w, w) for w in re.split("[+-]", key.lower())]
            if _MODIFIERS.issuperset(modifiers) and (len(last) == 1 or last in _NAMED):
                sound.append("+".join([*sorted(modifiers), last]))
            else:
                self.faults.append(
                    f'[keys] gives {name} the key "{key}", which is not one. Write keys like ctrl+y or f9.'
                )
        return ",".join(sound) if sound or not keys or name not in ACTIONS else ACTIONS[name].keys
