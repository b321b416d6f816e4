"""The named keys as Textual's bindings, and as a page of help."""

from collections.abc import Mapping

from textual.binding import Binding

from thinkchain_tui import toolkit
from thinkchain_tui.commands.widget_keys import GROUPS, USES
from thinkchain_tui.core.display.blocks import heading, hint
from thinkchain_tui.core.journal.records import Json


def bind(name: str, action: str, *, priority: bool = False) -> Binding:
    return Binding(USES[name].keys, action, USES[name].does, show=False, priority=priority, id=name)


FOCUS_KEYS = (bind("focus.next", "app.focus_next"), bind("focus.previous", "app.focus_previous"))


def binding_blocks(rebound: Mapping[str, str]) -> list[Json]:
    blocks = [hint("These have no command. Rebind one by its name: /config keys.view.down down,j")]
    for title, group in GROUPS.items():
        rows = [((rebound.get(name) or use.keys).replace(",", ", "), use.does, name) for name, use in group.items()]
        blocks += [heading(title), toolkit.table(("Key", "Does", "Name"), rows)]
    return blocks
