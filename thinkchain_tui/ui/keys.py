"""The keys in force: each action's own, or those that the settings give it."""

import re
from collections.abc import Mapping

from textual import events
from textual.binding import Binding

from thinkchain_tui.commands.actions import ACTIONS, FOR_TYPING

FOCUS_KEYS = (
    Binding("tab", "app.focus_next", "Go to the next pane or field", show=False, id="focus.next"),
    Binding("shift+tab", "app.focus_previous", "Go to the previous one", show=False, id="focus.previous"),
)
_SHORT = {"escape": "Esc", "enter": "Enter", "space": "Space"}


class Keymap:
    def __init__(self, rebound: Mapping[str, str]) -> None:
        self.rebound = dict(rebound)
        self._actions = {key: name for name, action in ACTIONS.items() for key in action.keys_in_force(rebound)}

    def action_for(self, event: events.Key) -> str | None:
        names = (*event.aliases, event.character if event.is_printable else None)
        return next((self._actions[name] for name in names if name in self._actions), None)

    def label(self, action: str) -> str:
        """The action's first key as a hint shows it, or its slash command."""
        key = next((key for key, name in self._actions.items() if name == action), f"/{action}")
        return key.upper() if re.fullmatch(r"f\d+", key) else _SHORT.get(key, key.replace("ctrl+", "^"))

    def faults(self) -> list[str]:
        unknown = self.rebound.keys() - ACTIONS.keys()
        if unknown:
            from thinkchain_tui.ui.bindings import named_bindings

            unknown -= named_bindings().keys()
        faults = [f"[keys] names {name}, but there is no such action. /help lists them." for name in sorted(unknown)]
        for name in self.rebound.keys() & ACTIONS.keys():
            for key in filter(None, self.rebound[name].split(",")):
                if key in FOR_TYPING:
                    faults.append(f"[keys] cannot give {key} to {name}: the prompt needs it.")
                elif self._actions[key] != name:
                    faults.append(f"[keys] gives {key} to both {name} and {self._actions[key]}, which keeps it.")
        return faults
