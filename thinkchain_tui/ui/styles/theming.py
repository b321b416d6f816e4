"""Theme files as Textual themes."""

from collections.abc import Iterable
from typing import Any

from textual.app import App
from textual.theme import Theme

from thinkchain_tui.config.themes import COLORS, ThemeFile

_PREFIX = "theme-"
_TEXTUAL_COLORS = ("background", "foreground", "primary", "secondary", "accent", "success", "warning", "error")


def to_textual(theme_file: ThemeFile) -> Theme:
    """Style sheets get Textual's usual variables, and each colour of the file as `$theme-NAME`."""
    colors = theme_file.colors
    variables = {
        "text": colors["foreground"],
        "text-muted": colors["muted"],
        "foreground-muted": colors["muted"],
        "border": colors["primary"],
        "border-blurred": colors["faint"],
        "scrollbar": colors["faint"],
        "scrollbar-hover": colors["muted"],
        "scrollbar-active": colors["primary"],
        "scrollbar-background": colors["background"],
        "scrollbar-background-hover": colors["background"],
        "scrollbar-background-active": colors["background"],
        "block-cursor-background": colors["primary"],
        "block-cursor-foreground": colors["background"],
        "block-cursor-blurred-background": colors["selection"],
        "input-selection-background": colors["selection"],
        "button-color-foreground": colors["background"],
        "footer-key-foreground": colors["primary"],
        **{f"text-{name}": colors[name] for name in ("primary", "secondary", "accent", "success", "warning", "error")},
        **{_PREFIX + name: color for name, color in colors.items()},
    }
    named: dict[str, Any] = {name: colors[name] for name in (*_TEXTUAL_COLORS, "surface", "panel")}
    return Theme(theme_file.name, dark=theme_file.dark, variables=variables, **named)


def register_themes(app: App[Any], theme_files: Iterable[ThemeFile]) -> None:
    """Add themes or replace them. If the one in use has new colours, the screen takes them."""
    before = app.current_theme
    for theme_file in theme_files:
        app.register_theme(to_textual(theme_file))
    if app.current_theme != before:
        app.mutate_reactive(App.theme)


def colors_of(theme: Theme) -> dict[str, str]:
    """Every colour of the file that the theme was made from."""
    return {name: theme.variables[_PREFIX + name] for name in COLORS}
