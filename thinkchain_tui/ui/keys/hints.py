"""The keys worth knowing at this moment, the most useful first."""

from thinkchain_tui.commands.front_end import PaneSelection

_LIST = {"tools.search": "search", "view.activate": "details", "tools.fold": "fold", "new-tool": "new"}
BY_SUBJECT = {
    "tool": {"edit": "edit", "run": "run", "switch": "on/off", "break": "break"} | _LIST | {"improve": "improve"},
    "fault": {"edit": "edit"} | _LIST,
    "server": {"switch": "on/off", "servers": "log", "reconnect": "reconnect"} | _LIST,
    "group": {"tools.unfold": "unfold", "tools.search": "search"},
    "": {"tools.search": "search", "new-tool": "new"},
}
AMONG_CONVERSATIONS = {"view.up view.down": "show one", "view.activate": "its steps", "help": "help"}
SEARCHING_TOOLS = {"line.submit": "go to the list", "view.up view.down": "move", "cancel": "end the search"}
SUGGESTING = {"prompt.complete": "complete", "prompt.earlier prompt.later": "choose", "cancel": "close"}


def hints(selection: PaneSelection, subject: str, *, is_busy: bool, is_zoomed: bool) -> dict[str, str]:
    """Each caption by the names of its keys, with spaces between them.

    `subject` is the kind of the tool browser's current row.
    """
    first = {"zoom" if selection.pane else "cancel": "unzoom"} if is_zoomed else {}
    first = {"cancel": "stop"} if is_busy else first
    if not selection.pane:
        rest = {"thinking timeline browser": "panes", "settings": "settings", "focus.next": "focus"}
        return first | {"help": "help"} | rest
    acts = BY_SUBJECT.get(subject, _LIST) if selection.pane == "tools" else _on_step(selection)
    return first | acts | ({} if is_zoomed else {"zoom": "zoom"}) | {"help": "help"}


def _on_step(selection: PaneSelection) -> dict[str, str]:
    if not selection.step:
        return {}
    acts = {"view.activate": "open"} if selection.pane == "timeline" else {}
    acts |= {"view.activate": "expand"} if selection.pane == "conversation" and selection.call else {}
    acts |= {"retry": "retry", "trials": "trials"}
    acts |= {"run": "rerun", "edit": "edit"} if selection.call and not selection.call.on_server else {}
    return acts | {"copy": "copy", "find": "find", "pin": "pin"}
