"""Keeps the app's theme and keys in step with the settings and the theme files."""

from typing import Any

from textual.app import App

from thinkchain_tui.commands.handlers.config import no_such_theme
from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.config.themes import load_themes
from thinkchain_tui.ui.styles.theming import register_themes
from thinkchain_tui.workbench.workbench import Workbench


class Appearance:
    def __init__(self, app: App[Any], bench: Workbench) -> None:
        self._app, self._bench = app, bench
        self.themes: list[str] = []
        self._registered: set[str] = set()
        """Also those whose file has since broken, but none of Textual's own, which lack our colours."""
        self.keys = Keymap({})
        self._theme_faults: list[str] = []
        self._wanted = ""
        self.reload_themes()

    def reload_themes(self) -> None:
        files, self._theme_faults = load_themes(self._bench.shared.theme_folders, self._bench.paths.checks)
        register_themes(self._app, files.values())
        self.themes = list(files)
        self._registered.update(files)
        self.follow_settings()

    def follow_settings(self) -> None:
        settings = self._bench.settings
        keys = Keymap(settings.keys)
        if keys.rebound != self.keys.rebound:
            self._app.set_keymap(keys.rebound)  # for the keys of widgets and dialogs
        self.keys, faults = keys, [*self._theme_faults, *keys.faults]
        if settings.theme not in self._registered:
            faults.append(no_such_theme(self._bench, settings.theme, self.themes))
        wanted = settings.theme if settings.theme in self._registered else self._wanted or Settings().theme
        if wanted != self._wanted:  # so that a theme on preview is left alone
            self._app.theme = self._wanted = wanted
        self._bench.shared.report_faults("appearance", faults)
