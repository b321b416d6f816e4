"""Reading the files that people edit, and writing ours without ever leaving half of one."""

import codecs
import contextlib
import json
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thinkchain_tui.errors import UserError

if TYPE_CHECKING:
    from filelock import BaseFileLock

SIZE_LIMIT = 4 * 2**20


class ConfigError(UserError):
    """A file or setting that cannot be used. The message names the cause."""


def read_text(path: Path) -> str:
    """The file's text with Unix line ends, whichever editor saved it. A missing file is empty."""
    try:
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > SIZE_LIMIT:
        raise ConfigError(f"{path} is larger than the limit of {SIZE_LIMIT // 2**20} MB.")
    return decode(data).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    if data[:2].count(0) == 1:
        return data.decode("utf-16-le" if data[0] else "utf-16-be", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def parse_toml(text: str, shown: str | Path) -> dict[str, Any]:
    """An error quotes the line as a literal, which shows a character that only looks like a space."""
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        lines, place = text.split("\n"), re.search(r"at line (\d+)", str(error))
        quoted = f" The line is {lines[int(place[1]) - 1][:80]!r}." if place else ""
        cause = "values are nested too deeply" if isinstance(error, RecursionError) else error
        raise ConfigError(f"{shown} is not valid TOML: {cause}.{quoted}") from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write a draft to. Unless the block raises, the draft then takes the file's place in one step."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_private(path: Path, content: str | bytes) -> None:
    """Replace the file in one step, readable by its owner alone. A symbolic link to it stays a link."""
    target = path.resolve()
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (
            replacing(target) as draft,
            os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file,
        ):
            file.write(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from error


def lock_for(path: Path, patience: float) -> "BaseFileLock":
    """A lock that other instances respect. Acquiring it raises TimeoutError after `patience` seconds."""
    import filelock

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return filelock.FileLock(path.with_suffix(".lock"), timeout=patience, mode=0o600, thread_local=False)


def read_object(path: Path) -> dict[str, Any]:
    """One of the JSON files that the app writes for itself."""
    try:
        data = json.loads(read_text(path) or "{}")
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is damaged ({error}). Mend or delete it.") from error
    if not isinstance(data, dict):
        raise ConfigError(f"{path} should hold a JSON object. Mend or delete it.")
    return data


def write_object(path: Path, data: dict[str, Any]) -> None:
    write_private(path, json.dumps(data, indent=2) + "\n")
