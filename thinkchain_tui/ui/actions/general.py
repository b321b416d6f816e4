"""Help, the palette, settings, the prompt's editor, and leaving."""

from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.commands.help import help_blocks
from thinkchain_tui.config.files import read_text
from thinkchain_tui.core.display.blocks import hint
from thinkchain_tui.ui.actions import Handler, dispatch, shared
from thinkchain_tui.ui.bindings import binding_blocks
from thinkchain_tui.ui.editor import edit, terminal_lent
from thinkchain_tui.ui.lent_drafts import lent
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.reader import Reader
from thinkchain_tui.ui.screens.settings import SettingsDialog
from thinkchain_tui.ui.widgets.choices import Choice

BASICS = "{text.submit} sends, {text.new_line} starts a new line, and {focus.next} moves to a pane."


async def show_help(screen: MainScreen, _: str) -> None:
    keys = screen.appearance.keys
    pages = {
        "Commands": lambda: [hint(keys.fill(BASICS)), *help_blocks(screen.bench, screen=True)],
        "Other keys": lambda: binding_blocks(keys.rebound),
    }
    await Reader("Help", pages).ask(screen.app)


async def palette(screen: MainScreen, _: str) -> None:
    def key(name: str) -> str:
        label = screen.appearance.keys.label(name)
        return "" if label == f"/{name}" else label

    listed = (action for name, action in ACTIONS.items() if name not in ("palette", "interrupt"))
    choices = [Choice(action.name, f"/{action.name}", action.summary, key(action.name)) for action in listed]
    if not isinstance(name := await Picker("Commands", choices).ask(screen.app), str):
        return
    if ACTIONS[name].needs_argument and name != "new-tool":
        from thinkchain_tui.ui.screens.questions import TextDialog

        if argument := await TextDialog(f"/{name} {ACTIONS[name].usage}", ACTIONS[name].summary).ask(screen.app):
            await dispatch(screen, name, argument)
    else:
        await dispatch(screen, name)


async def settings(screen: MainScreen, _: str) -> None:
    await SettingsDialog(screen.bench, screen.appearance.themes).ask(screen.app)


async def config(screen: MainScreen, argument: str) -> None:
    await (shared(screen, "config", argument) if argument else settings(screen, ""))


async def write_in_editor(screen: MainScreen, _: str) -> None:
    """The draft moves to the file and back, so whatever reaches the prompt meanwhile is kept too."""
    if terminal_lent.locked():
        return
    with lent(draft := screen.prompt.draft, screen.bench.paths.conversations) as path:
        screen.prompt.set_draft("")
        screen.save_draft()
        try:
            await edit(screen.app, path)
        finally:
            screen.prompt.restore(read_text(path).rstrip("\n") if path.exists() else draft)
            screen.set_focus(screen.prompt)
            screen.save_draft()
            path.unlink(missing_ok=True)


async def leave(screen: MainScreen, _: str) -> None:
    screen.app.exit()


HANDLERS: dict[str, Handler] = {
    "help": show_help,
    "palette": palette,
    "settings": settings,
    "config": config,
    "editor": write_in_editor,
    "exit": leave,
}
