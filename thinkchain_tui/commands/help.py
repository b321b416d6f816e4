"""/help: the commands, and the keys in force."""

from thinkchain_tui import toolkit
from thinkchain_tui.commands.actions import GROUPS, Action
from thinkchain_tui.commands.answers import Handler
from thinkchain_tui.commands.prompts import prompt_commands
from thinkchain_tui.commands.rebinding import honoured
from thinkchain_tui.core.display.blocks import heading, hint
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.workbench import Workbench

ON_SCREEN = (
    "@path attaches a file. A key that is a plain letter works in a pane, and not in the prompt. "
    "/config keys.NAME KEY rebinds a key."
)
LINE_BY_LINE = (
    "Enter sends. A line that ends in \\ goes on in the next. @path attaches a file. "
    "Ctrl+C cancels a turn, and Ctrl+D leaves."
)


def help_blocks(bench: Workbench, screen: bool) -> list[Json]:
    """Without a `screen` there are no keys, and none of the actions that need one."""
    rebound, _ = honoured(bench.settings.keys)
    blocks = [hint(ON_SCREEN if screen else LINE_BY_LINE)]
    for title, group in GROUPS.items():
        lines = {
            synopsis(action): _described(action, action.keys_in_force(rebound) if screen else [])
            for action in group
            if screen or not action.needs_screen
        }
        blocks += [heading(title), toolkit.fields(lines)] if lines else []
    if prompts := {f"/{word}": summary for word, summary in prompt_commands(bench).items()}:
        blocks += [heading("Prompts from MCP servers"), toolkit.fields(prompts)]
    return blocks


def synopsis(action: Action) -> str:
    return f"/{action.name} {action.usage}".rstrip()


def _described(action: Action, keys: list[str]) -> str:
    others = [*keys, *(f"/{alias}" for alias in action.aliases)]
    return f"{action.summary} [{', '.join(others)}]" if others else action.summary


async def show_help(bench: Workbench, argument: str) -> list[Json]:
    return help_blocks(bench, screen=True)


HANDLERS: dict[str, Handler] = {"help": show_help}
