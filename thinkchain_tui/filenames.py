"""Names of files: finding one that looks the same as what was typed, and choosing one that is free."""

import itertools
import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


def as_typed(name: str) -> str:
    """A name as a keyboard gives it. macOS decomposes accents, and puts U+202F in the names of screenshots."""
    return name if name.isascii() else _SPACES.sub(" ", unicodedata.normalize("NFC", name))


def as_stored(path: Path) -> Path:
    """The path, with each part that names nothing replaced by the one name in its folder that is typed alike."""
    if os.path.lexists(path):
        return path
    found = Path()
    for part in path.parts:
        alike = [] if os.path.lexists(found / part) else _typed_alike(found, part)
        found /= alike[0] if len(alike) == 1 else part
    return found


def free_name(stem: str, is_taken: Callable[[str], bool]) -> str:
    """The first of `stem`, `stem-2`, `stem-3` and so on that is not taken."""
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if not is_taken(name))


def _typed_alike(folder: Path, name: str) -> list[str]:
    typed = as_typed(name)
    try:
        return [each.name for each in folder.iterdir() if as_typed(each.name) == typed]
    except (OSError, ValueError):
        return []
