"""/help, /clear and /exit."""

from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.commands.actions import GROUPS, Action
from thinkchain_tui.commands.front_end import FrontEnd, Page
from thinkchain_tui.commands.keys import widget_keys
from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.commands.keys.rebinding import honoured
from thinkchain_tui.commands.mcp_prompts import prompt_commands
from thinkchain_tui.core.display.blocks import heading, hint
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.workbench import Workbench

ON_SCREEN = (
    "{text.submit} sends, {text.new_line} starts a new line, and {focus.next} moves to a pane. "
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
    blocks = [hint(Keymap(rebound).fill(ON_SCREEN) if screen else LINE_BY_LINE)]
    for title, group in GROUPS.items():
        lines = {
            action.synopsis: _described(action, action.keys_in_force(rebound) if screen else [])
            for action in group
            if screen or not action.needs_screen
        }
        blocks += [heading(title), toolkit.fields(lines)] if lines else []
    if prompts := {f"/{word}": summary for word, summary in prompt_commands(bench).items()}:
        blocks += [heading("Prompts from MCP servers"), toolkit.fields(prompts)]
    return blocks


def _described(action: Action, keys: list[str]) -> str:
    others = [*keys, *(f"/{alias}" for alias in action.aliases)]
    return f"{action.summary} [{', '.join(others)}]" if others else action.summary


def _other_keys(bench: Workbench) -> list[Json]:
    rebound, _ = honoured(bench.settings.keys)
    blocks = [hint("These have no command. Rebind one by its name: /config keys.view.down down,j")]
    for title, group in widget_keys.GROUPS.items():
        rows = [((rebound.get(name) or use.keys).replace(",", ", "), use.does, name) for name, use in group.items()]
        blocks += [heading(title), toolkit.table(("Key", "Does", "Name"), rows)]
    return blocks


async def show_help(front: FrontEnd, argument: str) -> None:
    pages: dict[str, Page] = {"Commands": partial(help_blocks, front.bench, front.has_screen)}
    if front.has_screen:
        pages["Other keys"] = partial(_other_keys, front.bench)
    await front.read("Help", pages)


async def clear(front: FrontEnd, argument: str) -> None:
    front.clear()
    front.tell("Cleared the screen. The model still remembers: /new starts afresh.")


async def leave(front: FrontEnd, argument: str) -> None:
    front.leave()
