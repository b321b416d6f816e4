"""The keys in force: each action's own, or those that the settings give it."""

import re
from collections.abc import Mapping
from typing import Protocol

from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.commands.keys.rebinding import DEFAULTS, honoured
from thinkchain_tui.commands.keys.widget_keys import USES

_SHORT = {"up": "↑", "down": "↓", "left": "←", "right": "→", "slash": "/", "question_mark": "?", "escape": "Esc"}
_SHORT |= {"pageup": "PgUp", "pagedown": "PgDn"}
_NAME_IN_BRACES = re.compile(r"\{([a-z._-]+)\}")


class KeyPress(Protocol):
    character: str | None

    @property
    def aliases(self) -> list[str]: ...

    @property
    def is_printable(self) -> bool: ...


class Keymap:
    def __init__(self, rebound: Mapping[str, str]) -> None:
        self.rebound, refused = honoured(rebound)
        self.faults = [f"[keys] {fault}" for fault in refused.values()]
        self._actions = {key: name for name, each in ACTIONS.items() for key in each.keys_in_force(self.rebound)}

    def action_for(self, press: KeyPress) -> str | None:
        names = (*press.aliases, press.character if press.is_printable else None)
        return next((self._actions[name] for name in names if name in self._actions), None)

    def is_given(self, key: str) -> bool:
        return any(key in keys.split(",") for keys in (DEFAULTS | self.rebound).values())

    def key_of(self, name: str) -> str:
        """The first key of an action or a binding, or else the slash command."""
        if name in USES:
            return (self.rebound.get(name) or USES[name].keys).partition(",")[0]
        return next((key for key, action in self._actions.items() if action == name), f"/{name}")

    def label(self, name: str) -> str:
        """That key as a hint shows it."""
        return _label(self.key_of(name))

    def labels(self, name: str) -> str:
        """The same, with a binding's other keys."""
        keys = (self.rebound.get(name) or USES[name].keys).split(",") if name in USES else [self.key_of(name)]
        return " ".join(map(_label, keys))

    def names_in(self, hint: str) -> list[str]:
        return [name for name in _NAME_IN_BRACES.findall(hint) if name in DEFAULTS]

    def fill(self, hint: str) -> str:
        """Put the key in force in place of each name in braces, as in "{dialog.close} close"."""
        return _NAME_IN_BRACES.sub(lambda name: self.label(name[1]) if name[1] in DEFAULTS else name[0], hint)


def _label(key: str) -> str:
    return _SHORT.get(key) or (key.capitalize() if key.isalnum() and key[1:] else key.replace("ctrl+", "^"))
