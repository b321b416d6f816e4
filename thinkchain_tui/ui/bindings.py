"""The keys of widgets and dialogs, gathered for help and the reference. Those of actions are in the action table."""

import importlib
import pkgutil
from collections.abc import Mapping

from textual.binding import Binding

from thinkchain_tui import toolkit
from thinkchain_tui.core.records import Json
from thinkchain_tui.ui import panes, screens, widgets


def named_bindings() -> dict[str, Binding]:
    found: dict[str, Binding] = {}
    for package in (widgets, panes, screens):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            for value in vars(importlib.import_module(module.name)).values():
                if isinstance(value, type) and value.__module__ == module.name:
                    bindings = vars(value).get("BINDINGS", ())
                    found |= {each.id: each for each in bindings if isinstance(each, Binding) and each.id}
    return dict(sorted(found.items()))


def binding_blocks(rebound: Mapping[str, str]) -> list[Json]:
    rows = [
        ((rebound.get(name) or binding.key).replace(",", ", "), binding.description, name)
        for name, binding in named_bindings().items()
    ]
    about = 'Tab moves between the prompt and the panes. Rebind any key in settings.toml: [keys] "view.up" = "k".'
    return [toolkit.text(about), toolkit.table(("Key", "Does", "Name"), rows)]
