"""Keeps what checking a file gave, so that a launch need not import pydantic for content that it has seen."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from thinkchain_tui.config.files import read_cache, write_cache
from thinkchain_tui.core.digests import digest


def checked(
    cache: Path, path: Path, document: dict[str, Any], check: Callable[[dict[str, Any]], Any], *rules: Path
) -> Any:
    """What `check` makes of a file's parsed content, which must be a JSON value. Each file has one kept result.

    `rules` are the folders, besides this one, whose code does the checking.
    """
    place = cache / f"{digest(path=path)}.json"
    # As text, because the order of a file's entries matters to the result.
    key = digest(code=code_stamps(Path(__file__).parent, *rules), document=ascii(document))
    if key not in (kept := read_cache(place)):
        kept = {key: check(document)}
        write_cache(place, kept)
    return kept[key]


@functools.cache
def code_stamps(*folders: Path) -> list[tuple[str, int, int]]:
    """Changes with the code in these folders, which an install from git can replace under the same version."""
    modules = sorted(module for folder in folders for module in folder.rglob("*.py"))
    return [(module.name, (stat := module.stat()).st_mtime_ns, stat.st_size) for module in modules]
