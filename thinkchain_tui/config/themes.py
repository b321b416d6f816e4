"""Theme files: a few named colours in TOML, from which the rest are derived."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from thinkchain_tui.config.check_cache import checked
from thinkchain_tui.config.files import ConfigError, parse_toml, read_text

_BASE = {  # on a dark background, and on a light one
    "background": ("#14161c", "#faf8f3"),
    "foreground": ("#d5d9e3", "#2b2d33"),
    "primary": ("#86a9f0", "#2d5bb0"),
    "secondary": ("#b49cec", "#7347ad"),
    "accent": ("#74c5c9", "#0f6d75"),
    "success": ("#8fc794", "#2a6f37"),
    "warning": ("#e2b870", "#8a5a00"),
    "error": ("#ee8590", "#b3303b"),
}
_DERIVED = {  # so much of another colour, over the background
    "surface": ("foreground", 0.05),
    "panel": ("foreground", 0.1),
    "faint": ("foreground", 0.22),
    "muted": ("foreground", 0.68),
    "thought": ("foreground", 0.85),
    "selection": ("primary", 0.28),
    "added": ("success", 0.12),
    "removed": ("error", 0.12),
    "keyword": ("secondary", 1.0),
    "string": ("success", 1.0),
    "number": ("warning", 1.0),
    "function": ("primary", 1.0),
    "type": ("accent", 1.0),
    "comment": ("muted", 1.0),
    "waiting": ("muted", 1.0),
    "thinking": ("secondary", 1.0),
    "writing": ("primary", 1.0),
    "startup": ("muted", 1.0),
    "approval": ("warning", 1.0),
    "tool": ("accent", 1.0),
}
COLORS = (*_BASE, *_DERIVED)


@dataclass(frozen=True, slots=True)
class ThemeFile:
    """One theme, with the colours that its file leaves out filled in."""

    name: str
    path: Path
    dark: bool
    colors: dict[str, str]
    """Every one of COLORS, as #rrggbb."""


def load_themes(folders: Sequence[Path], cache: Path | None = None) -> tuple[dict[str, ThemeFile], list[str]]:
    """The themes by name, of which those in later folders win, and a message for each file that was left out."""
    themes: dict[str, ThemeFile] = {}
    faults: list[str] = []
    for folder in folders:
        try:
            paths = sorted(folder.iterdir()) if folder.is_dir() else []
        except OSError as error:
            faults.append(f"{folder}: {error.strerror}")
            continue
        for path in paths:
            if path.suffix.lower() == ".toml" and not path.name.startswith("."):
                try:
                    theme = read_theme(path, cache)
                    themes[theme.name] = theme
                except ConfigError as error:
                    faults.append(str(error))
    return themes, faults


def read_theme(path: Path, cache: Path | None = None) -> ThemeFile:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    try:
        document = parse_toml(text, path)
    except ConfigError as error:
        raise ConfigError(f'{error} Each line should read like: primary = "#86a9f0"') from None
    if all(name in COLORS and re.fullmatch("#[0-9a-f]{6}", str(value)) for name, value in document.items()):
        colors = document  # as the built-in themes are, so that not even a first launch waits for pydantic
    else:
        check = partial(_valid_colors, path)
        colors = checked(cache, path, document, check) if cache else check(document)
    dark = (
        _is_dark(colors["background"]) if "background" in colors else not _is_dark(colors.get("foreground", "#ffffff"))
    )
    name = re.sub(r"[^\w-]+", "-", path.stem.strip().lower(), flags=re.ASCII)  # it becomes a CSS class
    return ThemeFile(name, path, dark, complete(colors, dark=dark))


def _valid_colors(path: Path, document: dict[str, Any]) -> dict[str, str]:
    from pydantic import AfterValidator, Field, create_model

    from thinkchain_tui.config.validation import HandWritten, expecting, validated

    pattern = r"(?i)^\s*#?([0-9a-f]{3}){1,2}\s*$"
    color = Annotated[str, Field(pattern=pattern), AfterValidator(_in_full), expecting('a colour such as "#86a9f0"')]
    fields: dict[str, Any] = dict.fromkeys(COLORS, (color, ""))
    model = create_model("Theme", __base__=HandWritten, **fields)
    return validated(model, document, str(path)).model_dump(exclude_unset=True)


def _in_full(color: str) -> str:
    digits = color.strip().lower().removeprefix("#")
    return "#" + (digits if len(digits) == 6 else "".join(digit + digit for digit in digits))


def complete(given: Mapping[str, str], *, dark: bool) -> dict[str, str]:
    colors = {name: given.get(name, pair[not dark]) for name, pair in _BASE.items()}
    for name, (source, share) in _DERIVED.items():
        pairs = zip(_channels(colors[source]), _channels(colors["background"]), strict=True)
        mixed = bytes(round(over * share + under * (1 - share)) for over, under in pairs)
        colors[name] = given.get(name, f"#{mixed.hex()}")
    return colors


def _channels(color: str) -> bytes:
    return bytes.fromhex(color[1:])


def _is_dark(color: str) -> bool:
    red, green, blue = _channels(color)
    return 0.299 * red + 0.587 * green + 0.114 * blue < 128
