"""The keys worth knowing at this moment, the most useful first."""

from thinkchain_tui.commands.keys.keymap import Keymap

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
        others = {"tools.search": "search", "view.activate": "details", "new-tool": "new", "zoom": "zoom"}
        return [*stop, *((key(action), does) for action, does in (acts | others).items())]
    if pane:
        acts = {"retry": "retry", "trials": "trials", "run": "rerun", "pin": "pin", "zoom": "zoom"}
        opens = (key("view.activate"), "open" if pane == "timeline" else "expand")
        return [*stop, opens, *((key(action), does) for action, does in acts.items())]
    panes = " ".join(key(action) for action in ("thinking", "timeline", "browser"))
    rest = [(key("settings"), "settings"), (key("focus.next"), "focus")]
    return [*stop, (key("help"), "help"), (panes, "panes"), *rest]
