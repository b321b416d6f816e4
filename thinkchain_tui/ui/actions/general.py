"""The palette, the settings, and the prompt's editor."""

from thinkchain_tui.commands.actions import GROUPS
from thinkchain_tui.commands.front_end import Choice
from thinkchain_tui.config.files import read_text
from thinkchain_tui.ui.prompt.lent_drafts import lent
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.settings import SettingsDialog
from thinkchain_tui.ui.terminal.editor import edit, terminal_lent


async def palette(screen: MainScreen, _: str) -> None:
    def key(name: str) -> str:
        label = screen.appearance.keys.label(name)
        return "" if label == f"/{name}" else label

    choices = []
    for title, actions in GROUPS.items():
        listed = (action for action in actions if action.name not in ("palette", "interrupt"))
        choices += [
            Choice(None, title),
            *(Choice(each.name, f"/{each.name}", each.summary, key(each.name)) for each in listed),
        ]
    if isinstance(name := await Picker("Commands", choices).ask(screen.app), str):
        screen.perform(name)


async def settings(screen: MainScreen, _: str) -> None:
    await SettingsDialog(screen.bench, screen.appearance.themes).ask(screen.app)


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
            screen.prompt.restore(read_text(path, limit=None).rstrip("\n") if path.exists() else draft)
            screen.set_focus(screen.prompt)
            screen.save_draft()
            path.unlink(missing_ok=True)
