"""The keys worth knowing at this moment, the most useful first."""

BY_SUBJECT = {
    "tool": {"edit": "edit", "run": "run", "switch": "on/off", "break": "break", "improve": "improve"},
    "fault": {"edit": "edit"},
    "server": {"switch": "on/off", "servers": "log", "reconnect": "reconnect"},
}


def hints(pane: str | None, subject: str, *, is_busy: bool) -> dict[str, str]:
    """Each caption by the names of its keys, with spaces between them.

    `pane` has the focus, and `subject` is the kind of the tool browser's current row.
    """
    stop = {"cancel": "stop"} if is_busy else {}
    if pane == "tools" and subject == "group":
        return stop | {"tools.unfold": "unfold", "tools.search": "search", "zoom": "zoom", "help": "help"}
    if pane == "tools":
        others = {
            "tools.search": "search",
            "view.activate": "details",
            "tools.fold": "fold",
            "new-tool": "new",
            "zoom": "zoom",
        }
        return stop | BY_SUBJECT.get(subject, {}) | others | {"help": "help"}
    if pane:
        acts = {"retry": "retry", "trials": "trials", "run": "rerun", "pin": "pin", "zoom": "zoom", "help": "help"}
        return stop | {"view.activate": "open" if pane == "timeline" else "expand"} | acts
    return stop | {"help": "help", "thinking timeline browser": "panes", "settings": "settings", "focus.next": "focus"}
