"""Finds where a server's tool is written, in any language, by looking for its name."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, read_text

TEST_FILE = re.compile(r"^test_|[._](test|spec)\.")


def locate(name: str, paths: Iterable[Path]) -> tuple[Path, int] | None:
    """Gives the likeliest file and line. Any other file comes before a test."""
    found = [
        (bool(TEST_FILE.search(path.name)), rank, path, line) for path in paths for rank, line in _mentions(name, path)
    ]
    return min(found)[2:] if found else None


def _mentions(name: str, path: Path) -> Iterator[tuple[int, int]]:
    """Gives the first line of each form, with the form's rank."""
    word = re.escape(name)
    quoted = rf"""["'`](?P<name>{word})["'`]"""
    forms = [
        rf"""(?:(?i:tool)\w{{0,20}}\(|\bname["']?\s*[:=])\s*{quoted}""",
        rf"\b(?:def|function|func|fn)\s+(?P<name>{word})\b",
        quoted,
        rf"\b(?P<name>{word})\b",
    ]
    with contextlib.suppress(ConfigError):  # it is too large to be source
        text = read_text(path)
        for rank, form in enumerate(forms):
            if match := re.search(form, text):
                yield rank, text.count("\n", 0, match.start("name")) + 1
