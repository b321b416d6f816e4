"""What a run did to its files, as diffs."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from thinkchain_tui.config.redaction import Redactor
from thinkchain_tui.config.secret_places import is_secret_file
from thinkchain_tui.diffs import hunks

LARGEST_FILE, LONGEST_DIFF, LONGEST_IN_ALL, MOST_FILES = 1_000_000, 20_000, 100_000, 200
MORE = "…"
"""The key that stands for the files past the limit."""


def files_beneath(before: Path, after: Path, changed: Iterable[str]) -> Iterator[str]:
    """The files that these relative paths stand for, in either folder. Python's own caches are left out."""
    for name in sorted(changed):
        folders = [top / name for top in (before, after) if (top / name).is_dir() and not (top / name).is_symlink()]
        if Path(name).name == "__pycache__" or name.endswith(".pyc"):
            continue
        if len(folders) < sum(os.path.lexists(top / name) for top in (before, after)):
            yield name
        inner = {f"{name}/{each}" for folder in folders if os.access(folder, os.R_OK) for each in os.listdir(folder)}  # noqa: PTH208
        yield from files_beneath(before, after, inner)


def diffs(pairs: Iterable[tuple[str, Path, Path]]) -> dict[str, str]:
    """For each name, from the file as it was to the file as it is. One that was written but is the same has none."""
    found: dict[str, str] = {}
    room = LONGEST_IN_ALL
    for name, before, after in pairs:
        if len(found) == MOST_FILES:
            return found | {MORE: f"More than {MOST_FILES} files changed."}
        if text := _diff(before, after):
            found[name] = _within(text, min(LONGEST_DIFF, room))
            room = max(room - len(found[name]), 0)
    return found


def _diff(before: Path, after: Path) -> str:
    old, new = _content(before), _content(after)
    verb = "made" if old is None else "removed" if new is None else "changed"
    if isinstance(old, int) or isinstance(new, int):
        return f"A file of over {LARGEST_FILE // 10**6} MB was {'written' if verb == 'changed' else verb}."
    if old == new:
        return ""
    if b"\0" in (old or b"") + (new or b""):
        return f"A binary file was {verb}: {len(old or b''):,} bytes before, {len(new or b''):,} after."
    if is_secret_file(after.name):
        return f"A file that may hold secrets was {verb}."
    # A diff's marks and gaps would hide the shape of a private key.
    lines = [Redactor().redacted((each or b"").decode(errors="replace")).splitlines() for each in (old, new)]
    return "\n".join(hunks(*lines)) or f"It was {verb}, but no line differs."


def _content(path: Path) -> bytes | int | None:
    """Its bytes, or its size if it is too large. A link is never followed, since it may lead to a secret."""
    try:
        if path.is_symlink():
            return b"a link to " + os.fsencode(path.readlink())
        if not path.is_file():
            return None
        return size if (size := path.stat().st_size) > LARGEST_FILE else path.read_bytes()
    except PermissionError:
        return b"(unreadable)"


def _within(text: str, room: int) -> str:
    """Whole lines only, so that no secret is cut in two before it is redacted."""
    if len(text) <= room:
        return text
    kept = text[:room].rpartition("\n")[0]
    return f"{kept}\n{MORE} and {len(text) - len(kept):,} more characters".lstrip("\n")
