"""A file of JSON lines that only grows, so that a crash loses at most the line that it cut."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.journal import json_line


def append_line(path: Path, line: Json) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
            file.write(b"\n" + json_line(line).encode())  # a line that a crash cut must not spoil the next
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. The runs before this one are saved.") from error


def read_lines(path: Path) -> Iterator[Json]:
    """The whole lines. A file that does not exist has none."""
    try:
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            for line in file:
                with contextlib.suppress(ValueError, RecursionError):
                    if isinstance(parsed := json.loads(line), dict):
                        yield parsed
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
