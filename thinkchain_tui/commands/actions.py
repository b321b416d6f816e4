"""Everything that the user can do, once. Keys, slash commands, the palette, help and the reference come from here."""

import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from thinkchain_tui.errors import UserError


@dataclass(frozen=True, slots=True)
class Action:
    name: str
    """The slash command, and its name under [keys] in the settings."""
    handler: str
    """Its `module:function` in commands/handlers. It is named, and not imported, so that it loads on first use."""
    summary: str
    keys: str = ""
    """Separated by commas. A plain letter works in a pane, and not while typing."""
    usage: str = ""
    aliases: tuple[str, ...] = ()
    needs_screen: ClassVar[bool] = False

    @property
    def synopsis(self) -> str:
        return f"/{self.name} {self.usage}".rstrip()

    @property
    def needs_argument(self) -> bool:
        return bool(self.usage) and not self.usage.startswith("[")

    def keys_in_force(self, rebound: Mapping[str, str]) -> list[str]:
        """A key that the user gave to another action is lost to this one."""
        if self.name in rebound:
            return [key for key in rebound[self.name].split(",") if key]
        taken = {key for name, keys in rebound.items() if name in ACTIONS for key in keys.split(",")}
        return [key for key in self.keys.split(",") if key and key not in taken]


class ScreenAction(Action):
    """An action that makes no sense without a screen. Its handler is in ui/actions, and takes the main screen."""

    needs_screen = True


GROUPS: dict[str, tuple[Action, ...]] = {
    "General": (
        Action("help", "general:show_help", "Show the keys and commands, or search them", "f1,?", "[TEXT]"),
        ScreenAction("palette", "general:palette", "Search the commands", "ctrl+p"),
        ScreenAction("settings", "general:settings", "Open the settings", "ctrl+s"),
        Action("config", "config:config", "Show or change a setting", usage="[--project] [NAME [VALUE]]"),
        Action("status", "status:status", "Show the model, endpoint, tools and conversation"),
        Action("login", "access:login", "Enter a key, or choose a cloud or another endpoint"),
        Action("init", "access:init", "Find this project's own tools, and list them in thinkchain.toml"),
        Action("trust", "access:trust", "Review what this folder would run, and trust it"),
        Action(
            "permissions", "status:permissions", "List the standing permissions, or revoke one", usage="[revoke NAME]"
        ),
        Action("exit", "general:leave", "Leave", "ctrl+q", aliases=("quit",)),
    ),
    "Conversation": (
        ScreenAction("cancel", "view:cancel", "Stop the turn and kill the running tool; twice rewinds", "escape"),
        ScreenAction("interrupt", "view:interrupt", "Copy, else cancel, else clear the prompt; twice quits", "ctrl+c"),
        Action("continue", "conversations:go_on", "Go on with a turn that was stopped"),
        Action("new", "conversations:new", "Start a new conversation"),
        Action("clear", "general:clear", "Clear the screen; the model still remembers"),
        Action("resume", "conversations:resume", "Open a saved conversation", usage="[ID]"),
        Action("rename", "conversations:rename", "Give this conversation a title", usage="TITLE"),
        Action("rewind", "rewind:rewind_to_turn", "Edit an earlier prompt and send it on a new branch", usage="[TURN]"),
        Action("branches", "conversations:branches", "Move between the branches", usage="[NUMBER]", aliases=("tree",)),
        Action("undo", "conversations:undo", "Restore the files that the last turn changed"),
        Action("compact", "conversations:compact", "Summarise the conversation to make room", usage="[FOCUS]"),
        Action("cost", "cost:cost", "Show tokens and cost by turn and step"),
        Action("export", "export:export_branch", "Write the conversation to a file", usage="[md|html|json|PATH]"),
        Action(
            "import", "conversations:import_conversation", "Open a request or transcript from elsewhere", usage="FILE"
        ),
        Action("think-first", "config:think_first", "Run the thinking agent before every answer", usage="[on|off]"),
        ScreenAction("find", "view:find", "Search the transcript", "ctrl+f", "[TEXT]"),
        ScreenAction("copy", "view:copy_text", "Copy the selection, else the last answer", "y"),
        ScreenAction("editor", "general:write_in_editor", "Write the prompt in $EDITOR", "ctrl+g"),
    ),
    "Panes": (
        ScreenAction("thinking", "view:thinking", "Show or hide the thinking pane", "ctrl+t,f2"),
        ScreenAction("timeline", "view:timeline", "Show or hide the timeline", "ctrl+l,f3"),
        ScreenAction("browser", "view:browser", "Show or hide the tool browser", "ctrl+o,f4"),
        ScreenAction("conversation", "view:conversation", "Show or hide the conversation", "f5"),
        ScreenAction("zoom", "view:zoom", "Give one pane the whole screen, or go back", "z", "[PANE]"),
    ),
    "Tools": (
        Action("tools", "tools:tools", "List the tools, or describe one", usage="[NAME]"),
        Action("refresh", "tools:refresh", "Load every tool again", aliases=("reload",)),
        Action("new-tool", "tools:new_tool", "Start a tool from a template", "n", "NAME"),
        Action("edit", "tools:edit_tool", "Open a tool's file in $EDITOR, or reword an agent's tool", "e", "[TOOL]"),
        Action("run", "tools:run", "Run a tool by hand", "x", "[TOOL [JSON]]"),
        Action("switch", "tools:switch", "Turn a tool or a server on or off", "space", "[NAME]"),
        Action("servers", "servers:servers", "Show the MCP servers, or one's log", "l", "[SERVER]", aliases=("mcp",)),
        Action("wire", "servers:wire", "Show an MCP server's JSON-RPC messages", usage="[SERVER]"),
        Action("reconnect", "servers:reconnect", "Start an MCP server again", "c", "[SERVER]"),
        Action("resources", "servers:resources", "Attach an MCP resource to the next prompt", usage="[SERVER URI]"),
    ),
    "Lab": (
        Action("retry", "lab:retry_step", "Ask a step again with today's tools and settings", "r", "[STEP]"),
        Action(
            "trials", "lab:trials", "Sample a step's choice N times, running nothing", "t", "[N [STEP]] [--max-cost N]"
        ),
        Action(
            "eval",
            "evals:evaluate",
            "Run and grade a suite of tasks",
            usage="[SUITE] [--failed|--continue] [--jobs N] [--max-cost N]",
        ),
        Action("report", "evals:report", "Go back to a report, or compare two", "v", "[ID [EARLIER]]"),
        Action("reports", "evals:reports", "List the past reports"),
        Action("task", "evals:add_task", "Add the last turn to a suite, as a task", "a", "[SUITE]"),
        Action(
            "improve",
            "improve:improve",
            "Find better descriptions, and prove them",
            "i",
            "[TOOL] [SUITE] [--part PART] [--continue] [--apply] [--max-cost N]",
        ),
        Action("draft", "draft:draft", "Have a model write a first suite", usage="[FILE] [TASKS] [--max-cost N]"),
        Action("pin", "lab:pin", "Save the last turn as a test case", "p", "[NAME]"),
        Action("test", "lab:test", "Replay the pinned cases", usage="[NAME]"),
        Action("break", "tools:toggle_breakpoint", "Pause a tool's calls, or stop pausing them", "b", "[TOOL]"),
        Action("check", "lab:check", "Lint the tool definitions, and show their tokens", usage="[count]"),
    ),
    "A watched agent": (
        ScreenAction("output", "agent:output", "Show what the agent's command has printed", "f6,o"),
        ScreenAction("restart", "agent:restart", "Run the agent's command again"),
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
