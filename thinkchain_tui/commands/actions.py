"""Everything that the user can do, once. Keys, slash commands, the palette, help and the reference come from here."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from thinkchain_tui.errors import UserError


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    """The slash command, and its name under [keys] in the settings."""
    summary: str
    keys: str = ""
    """Separated by commas. A plain letter works in a pane, and not while typing."""
    usage: str = ""
    aliases: tuple[str, ...] = ()
    needs_screen: bool = False

    @property
    def needs_argument(self) -> bool:
        return bool(self.usage) and not self.usage.startswith("[")

    def keys_in_force(self, rebound: Mapping[str, str]) -> list[str]:
        """A key that the user gave to another action is lost to this one."""
        if self.name in rebound:
            return [key for key in rebound[self.name].split(",") if key]
        taken = {key for name, keys in rebound.items() if name in ACTIONS for key in keys.split(",")}
        return [key for key in self.keys.split(",") if key and key not in taken]


GROUPS: dict[str, tuple[Action, ...]] = {
    "General": (
        Action("help", "Show the keys and commands", "f1"),
        Action("palette", "Search the commands", "ctrl+p", needs_screen=True),
        Action("settings", "Open the settings", "ctrl+s", needs_screen=True),
        Action("config", "Show or change a setting", usage="[NAME [VALUE]]"),
        Action("status", "Show the model, endpoint, tools and conversation"),
        Action("login", "Enter a key, or choose another endpoint"),
        Action("trust", "Review what this folder would run, and trust it"),
        Action("permissions", "List the standing permissions, or revoke one", usage="[revoke NAME]"),
        Action("exit", "Leave", "ctrl+q", aliases=("quit",)),
    ),
    "Conversation": (
        Action("cancel", "Stop the turn and kill the running tool; twice rewinds", "escape", needs_screen=True),
        Action("interrupt", "Copy, else cancel, else clear the prompt; twice quits", "ctrl+c", needs_screen=True),
        Action("continue", "Go on with a turn that was stopped"),
        Action("new", "Start a new conversation"),
        Action("clear", "Clear the screen; the model still remembers"),
        Action("resume", "Open a saved conversation", usage="[ID]"),
        Action("rename", "Give this conversation a title", usage="TITLE"),
        Action("rewind", "Edit an earlier prompt and send it on a new branch", usage="[TURN]"),
        Action("branches", "Move between the branches", usage="[NUMBER]", aliases=("tree",)),
        Action("undo", "Restore the files that the last turn changed"),
        Action("compact", "Summarise the conversation to make room", usage="[FOCUS]"),
        Action("cost", "Show tokens and cost by turn and step"),
        Action("export", "Write the conversation to a file", usage="[md|html|json|PATH]"),
        Action("think-first", "Run the thinking agent before every answer", usage="[on|off]"),
        Action("find", "Search the transcript", "ctrl+f", "[TEXT]", needs_screen=True),
        Action("copy", "Copy the selection, else the last answer", "y", needs_screen=True),
        Action("editor", "Write the prompt in $EDITOR", "ctrl+g", needs_screen=True),
    ),
    "Panes": (
        Action("thinking", "Show or hide the thinking pane", "ctrl+t,f2", needs_screen=True),
        Action("timeline", "Show or hide the timeline", "ctrl+l,f3", needs_screen=True),
        Action("browser", "Show or hide the tool browser", "ctrl+o,f4", needs_screen=True),
        Action("conversation", "Show or hide the conversation", "f5", needs_screen=True),
        Action("zoom", "Give one pane the whole screen, or go back", "z", "[PANE]", needs_screen=True),
    ),
    "Tools": (
        Action("tools", "List the tools, or describe one", usage="[NAME]"),
        Action("refresh", "Load every tool again", aliases=("reload",)),
        Action("new-tool", "Start a tool from a template", "n", "NAME"),
        Action("edit", "Open a tool's file in $EDITOR", "e", "[TOOL]"),
        Action("run", "Run a tool by hand", "x", "[TOOL [JSON]]"),
        Action("switch", "Turn a tool or a server on or off", "space", "[NAME]"),
        Action("servers", "Show the MCP servers, or one's log", "l", "[SERVER]", aliases=("mcp",)),
        Action("reconnect", "Start an MCP server again", "c", "[SERVER]"),
        Action("resources", "Attach an MCP resource to the next prompt", usage="[SERVER URI]"),
    ),
    "Lab": (
        Action("retry", "Ask a step again with today's tools and settings", "r", "[STEP]"),
        Action("trials", "Sample a step's choice N times, running nothing", "t", "[N [STEP]]"),
        Action("pin", "Save the last turn as a test case", "p", "[NAME]"),
        Action("test", "Replay the pinned cases", usage="[NAME]"),
        Action("break", "Pause a tool's calls, or stop pausing them", "b", "[TOOL]"),
        Action("check", "Lint the tool definitions, and show their tokens", usage="[count]"),
    ),
}
ACTIONS = {action.name: action for group in GROUPS.values() for action in group}
BY_WORD = {word: action for action in ACTIONS.values() for word in (action.name, *action.aliases)}
_COMMAND = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)


def split_command(line: str) -> tuple[str, str] | None:
    """A slash command's word and argument. A line that begins with a path, or with a space, is a prompt."""
    found = _COMMAND.fullmatch(line.rstrip())
    return (found[1], found[2] or "") if found else None


def find_action(word: str) -> Action:
    if action := BY_WORD.get(word.lower()):
        return action
    close = difflib.get_close_matches(word.lower(), BY_WORD, n=1)
    advice = f"Did you mean /{close[0]}?" if close else "/help lists the commands."
    raise UserError(f"There is no command /{word}. {advice} To send this as a prompt, start it with a space.")
