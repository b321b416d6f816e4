"""The named keys as Textual's bindings."""

from typing import Protocol, cast

from textual.binding import Binding
from textual.dom import DOMNode

from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.commands.keys.widget_keys import USES


def bind(name: str, action: str, *, priority: bool = False) -> Binding:
    return Binding(USES[name].keys, action, USES[name].does, show=False, priority=priority, id=name)


FOCUS_KEYS = (bind("focus.next", "app.focus_next"), bind("focus.previous", "app.focus_previous"))


class _HasKeys(Protocol):
    keys: Keymap


def keys_of(node: DOMNode) -> Keymap:
    return cast(_HasKeys, node.app).keys


def press(node: DOMNode, name: str) -> None:
    """Press the key of that name. The app must send it, since a message bubbles no further than its sender."""
    node.app.call_later(node.app.simulate_key, keys_of(node).key_of(name))
