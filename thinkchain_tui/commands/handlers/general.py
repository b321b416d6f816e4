"""/help, /clear and /exit."""

from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.commands.help import help_groups

ON_SCREEN = "Letters work in a pane. @path attaches. /config keys.NAME KEY rebinds."
LINE_BY_LINE = (
    "Enter sends. A line that ends in \\ goes on in the next. @path attaches a file. "
    "Ctrl+C cancels a turn, and Ctrl+D leaves."
)


async def show_help(front: FrontEnd, query: str) -> None:
    about = ON_SCREEN if front.has_screen else LINE_BY_LINE
    await front.show_help(about, help_groups(front.bench, screen=front.has_screen), query)


async def clear(front: FrontEnd, argument: str) -> None:
    front.clear()
    front.tell("Cleared the screen. The model still remembers: /new starts afresh.")


async def leave(front: FrontEnd, argument: str) -> None:
    front.leave()
