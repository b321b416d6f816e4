"""The named keys as Textual's bindings."""

from typing import Protocol, cast

from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode
from textual.style import Style

from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.commands.keys.widget_keys import USES


def bind(name: str, action: str, *, priority: bool = False) -> Binding:
    return Binding(USES[name].keys, action, USES[name].does, show=False, priority=priority, id=name)


FOCUS_KEYS = (bind("focus.next", "app.focus_next"), bind("focus.previous", "app.focus_previous"))


class _HasKeys(Protocol):
    keys: Keymap


def keys_of(node: DOMNode) -> Keymap:
    return cast(_HasKeys, node.app).keys


def key_hint(node: DOMNode, hint: str) -> Content:
    """A hint such as "{dialog.close} close", with its key filled in and marked. A click on it presses the key."""
    keys = keys_of(node)
    text, names = Content(keys.fill(hint)), keys.names_in(hint)
    if not names:
        return text
    marked = text.stylize("$primary", 0, len(keys.fill(hint.partition(" ")[0])))
    return marked.stylize(Style.from_meta({"@click": f"app.press('{names[-1]}')"}))
