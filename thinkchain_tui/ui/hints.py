"""The keys worth knowing at this moment, the most useful first."""

from thinkchain_tui.ui.keys import Keymap

BY_SUBJECT = {
    "tool": {"edit": "edit", "run": "run", "switch": "on/off", "break": "break"},
    "fault": {"edit": "edit"},
    "server": {"switch": "on/off", "servers": "log", "reconnect": "reconnect"},
}


def hints(keys: Keymap, pane: str | None, subject: str, *, is_busy: bool) -> list[tuple[str, str]]:
    """`pane` has the focus, and `subject` is the kind of the tool browser's current row."""
    key = keys.label
    stop = [(key("cancel"), "stop")] if is_busy else []
    if pane == "tools":
        acts = BY_SUBJECT.get(subject, {})
        others = [("/", "search"), ("Enter", "details"), (key("new-tool"), "new"), (key("zoom"), "zoom")]
        return [*stop, *((key(action), does) for action, does in acts.items()), *others]
    if pane:
        acts = {"retry": "retry", "trials": "trials", "run": "rerun", "pin": "pin", "zoom": "zoom"}
        opens = ("Enter", "open" if pane == "timeline" else "expand")
        return [*stop, opens, *((key(action), does) for action, does in acts.items())]
    panes = " ".join(key(action) for action in ("thinking", "timeline", "browser"))
    return [*stop, (key("help"), "help"), (panes, "panes"), (key("settings"), "settings"), ("Tab", "focus")]
