"""The keys of widgets and dialogs, by the name that rebinds them. Those of commands are in the action table."""

from typing import NamedTuple


class Use(NamedTuple):
    keys: str
    """Separated by commas."""
    does: str


GROUPS: dict[str, dict[str, Use]] = {
    "The prompt": {
        "text.submit": Use("enter", "Send"),
        "text.new_line": Use("ctrl+j,shift+enter", "New line (also \\ then Enter)"),
        "prompt.complete": Use("tab", "Accept the suggestion"),
        "prompt.earlier": Use("up", "Earlier prompt, or take back a queued one"),
        "prompt.later": Use("down", "Later prompt"),
        "prompt.page_up": Use("pageup", "Scroll the conversation up"),
        "prompt.page_down": Use("pagedown", "Scroll the conversation down"),
    },
    "Panes and lists": {
        "focus.next": Use("tab", "Go to the next pane or field"),
        "focus.previous": Use("shift+tab", "Go to the previous one"),
        "pane.conversation": Use("alt+1,1", "Go to the conversation"),
        "pane.thinking": Use("alt+2,2", "Go to the thinking pane"),
        "pane.timeline": Use("alt+3,3", "Go to the timeline"),
        "pane.tools": Use("alt+4,4", "Go to the tool browser"),
        "view.up": Use("up,k", "Move up"),
        "view.down": Use("down,j", "Move down"),
        "view.page_up": Use("pageup", "Scroll up a page"),
        "view.page_down": Use("pagedown", "Scroll down a page"),
        "view.home": Use("home", "Go to the start"),
        "view.end": Use("end", "Go to the end"),
        "view.activate": Use("enter", "Expand, open or press"),
        "tools.search": Use("slash", "Search the tools"),
        "tools.fold": Use("left", "Fold the group of tools"),
        "tools.unfold": Use("right", "Unfold it"),
        "find.previous": Use("up", "Find the match before"),
        "find.next": Use("down", "Find the match after"),
    },
    "Dialogs": {
        "dialog.close": Use("escape", "Close the dialog"),
        "dialog.copy": Use("ctrl+c", "Copy, else close the dialog"),
        "line.submit": Use("enter", "Accept a search, or a field of one line"),
        "approval.once": Use("y", "Allow once"),
        "approval.always": Use("a", "Allow always"),
        "approval.deny": Use("n", "Deny, with a reason"),
        "confirm.yes": Use("y", "Yes"),
        "confirm.no": Use("n", "No"),
        "form.choose": Use("space,down,up", "Open a field's list of choices"),
        "form.json": Use("ctrl+r", "Switch between the form and JSON"),
        "run.edit": Use("ctrl+g", "Edit the tool"),
        "run.repeat": Use("ctrl+t", "Run again on each save"),
        "reader.next": Use("right,tab", "Next page"),
        "reader.previous": Use("left,shift+tab", "Previous page"),
        "scope.switch": Use("tab", "Save settings for the project, or for you"),
        "resume.rename": Use("ctrl+r", "Rename the conversation"),
        "resume.delete": Use("ctrl+d", "Delete the conversation"),
    },
    "The lab": {
        "lab.next": Use("right", "Go to the next part"),
        "lab.previous": Use("left", "Go to the previous part"),
        "retry.old": Use("o", "Keep the old attempt"),
        "retry.new": Use("n", "Keep the new attempt"),
        "trials.compare": Use("c", "Compare with another earlier trial"),
    },
    "Editing text": {
        "text.left": Use("left", "Move left"),
        "text.right": Use("right", "Move right"),
        "text.up": Use("up", "Move up"),
        "text.down": Use("down", "Move down"),
        "text.word_left": Use("ctrl+left", "Move a word left"),
        "text.word_right": Use("ctrl+right", "Move a word right"),
        "text.start": Use("home,ctrl+a", "Go to the start of the line"),
        "text.end": Use("end,ctrl+e", "Go to the end of the line"),
        "text.select_left": Use("shift+left", "Select to the left"),
        "text.select_right": Use("shift+right", "Select to the right"),
        "text.select_up": Use("shift+up", "Select upwards"),
        "text.select_down": Use("shift+down", "Select downwards"),
        "text.select_word_left": Use("ctrl+shift+left", "Select a word to the left"),
        "text.select_word_right": Use("ctrl+shift+right", "Select a word to the right"),
        "text.select_to_start": Use("shift+home", "Select to the start of the line"),
        "text.select_to_end": Use("shift+end", "Select to the end of the line"),
        "text.select_all": Use("f7,ctrl+shift+a", "Select all"),
        "text.delete_left": Use("backspace", "Delete to the left"),
        "text.delete_right": Use("delete,ctrl+d", "Delete to the right"),
        "text.delete_word_left": Use("ctrl+w,ctrl+backspace,alt+backspace", "Delete a word to the left"),
        "text.delete_word_right": Use("alt+delete", "Delete a word to the right"),
        "text.delete_to_start": Use("ctrl+u,super+backspace", "Delete to the start of the line"),
        "text.delete_to_end": Use("ctrl+k", "Delete to the end of the line"),
        "text.cut": Use("ctrl+x", "Cut"),
        "text.paste": Use("ctrl+v", "Paste what was cut or copied here"),
        "text.undo": Use("ctrl+z,super+z", "Undo"),
        "text.redo": Use("ctrl+y,super+y", "Redo"),
    },
}
USES = {name: use for group in GROUPS.values() for name, use in group.items()}
