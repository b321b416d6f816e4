"""The keys worth knowing at this moment, the most useful first."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from thinkchain_tui.ui.screens.main import MainScreen

BY_SUBJECT = {
    "tool": {"edit": "edit", "run": "run", "switch": "on/off", "break": "break"},
    "fault": {"edit": "edit"},
    "server": {"switch": "on/off", "servers": "log", "reconnect": "reconnect"},
}


def hints(screen: "MainScreen") -> list[tuple[str, str]]:
    key, pane = screen.appearance.keys.label, screen.grid.focused_pane
    stop = [(key("cancel"), "stop")] if screen.bench.conversation.activity else []
    if pane == "tools":
        acts = BY_SUBJECT.get(screen.browser.subject.kind if screen.browser.subject else "", {})
        others = [("/", "search"), ("Enter", "details"), (key("new-tool"), "new"), (key("zoom"), "zoom")]
        return [*stop, *((key(action), does) for action, does in acts.items()), *others]
    if pane:
        acts = {"retry": "retry", "trials": "trials", "run": "rerun", "pin": "pin", "zoom": "zoom"}
        opens = ("Enter", "open" if pane == "timeline" else "expand")
        return [*stop, opens, *((key(action), does) for action, does in acts.items())]
    panes = " ".join(key(action) for action in ("thinking", "timeline", "browser"))
    return [*stop, (key("help"), "help"), (panes, "panes"), (key("settings"), "settings"), ("Tab", "focus")]
