"""Reads the files that people edit, and writes any file whole or not at all."""

import contextlib
import json
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thinkchain_tui import lazy
from thinkchain_tui.decoding import Decoded, decode
from thinkchain_tui.errors import UserError

if TYPE_CHECKING:
    from filelock import BaseFileLock

SIZE_LIMIT = 4 * 2**20
report_guess: ContextVar[Callable[[str], None]] = ContextVar(
    "report_guess", default=lambda note: print(note, file=sys.stderr)
)
"""Tells the user which encoding was assumed. It is set once for the app, so that no reader of a file can forget to."""


class ConfigError(UserError):
    """A file or setting that cannot be used. The message names the cause."""


@contextlib.contextmanager
def faults_at(place: str) -> Iterator[None]:
    """Puts the place in a file before the message of any fault within."""
    try:
        yield
    except UserError as error:
        raise ConfigError(f"{place}: {error}") from error


def read_text(path: Path, limit: int | None = SIZE_LIMIT) -> str:
    """The file's text with Unix line ends, whichever editor saved it. A missing file is empty."""
    text = decode_aloud(_read_bytes(path, limit), path).text
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def decode_aloud(data: bytes, name: str | Path) -> Decoded:
    """Decode what the user gave, and tell them if its encoding is a guess."""
    decoded = decode(data)
    if decoded.is_assumed and not decoded.is_binary:
        report_guess.get()(decoded.note(name))
    return decoded


def _read_bytes(path: Path, limit: int | None = None) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit and limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
    if limit and len(data) > limit:
        raise ConfigError(f"{path} is larger than the limit of {limit // 2**20} MB.")
    return data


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
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes, *, private: bool = False, overwrite: bool = True) -> None:
    """Write the whole file, or leave the path as it was. Text is UTF-8. A symbolic link to the file stays a link.

    A private file is for its owner alone, and gets any folders that it lacks. Any other keeps the mode that it had.
    """
    data = content.encode() if isinstance(content, str) else content
    try:
        if not overwrite and os.path.lexists(path):
            raise ConfigError(f"{path} exists, and was left as it is. Give another name.")
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        if private:
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing(target) as draft:
            draft.touch(0o600 if private else 0o666, exist_ok=False)
            if not private and target.exists():
                shutil.copymode(target, draft)
            draft.write_bytes(data)
            if not overwrite:
                target.touch(exist_ok=False)  # another program may have taken the name meanwhile
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}.") from error


def write_in_place(path: Path, data: bytes) -> None:
    """For a file that a rename would part from its hard links. On an OSError, the old content is put back."""

    def put(content: bytes) -> None:
        with path.open("r+b") as file:  # truncating last keeps the room that a full disk would not give back
            file.write(content)
            file.truncate()
            os.fsync(file.fileno())

    before = path.read_bytes()
    try:
        put(data)
    except OSError:
        put(before)
        raise


def toml_files(folder: Path) -> list[Path]:
    """The folder's TOML files, in any letter case, without the hidden ones and an editor's autosaves."""
    return sorted(folder.glob("[!.#]*.[tT][oO][mM][lL]"))


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"Cannot make the folder {path}: {error.strerror}.") from error


def write_private(path: Path, content: str | bytes) -> None:
    write_file(path, content, private=True)


def rewrite_text(path: Path, text: str, *, private: bool = False) -> None:
    """Save changed text from `read_text`, in the encoding and with the line ends that the file has."""
    before = decode(_read_bytes(path, SIZE_LIMIT))
    if before.is_binary or before.encode(before.text) != before.data:
        raise ConfigError(f"{path} has bytes that are not {before.encoding} text, which saving would change.")
    is_crlf = 2 * before.text.count("\r\n") > before.text.count("\n")
    data = before.encode(re.sub(r"\r?\n", "\r\n", text) if is_crlf else text)
    if data is None:
        raise ConfigError(f"{path} seems to be in {before.encoding}, which cannot hold the new text.")
    if len(data) > SIZE_LIMIT:
        raise ConfigError(f"{path} would be larger than the limit of {SIZE_LIMIT // 2**20} MB.")
    write_file(path, data, private=private)


def lock_for(path: Path, patience: float) -> "BaseFileLock":
    """A lock that other instances respect. Acquiring it raises TimeoutError after `patience` seconds."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return lazy.filelock.FileLock(path.with_suffix(".lock"), timeout=patience, mode=0o600, thread_local=False)


def read_object(path: Path) -> dict[str, Any]:
    """One of the JSON files that the app writes for itself. It has no limit: what was written can be read."""
    try:
        data = json.loads(_read_bytes(path) or "{}")
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} is damaged ({error}). Fix or delete it.") from error
    if not isinstance(data, dict):
        raise ConfigError(f"{path} should hold a JSON object. Fix or delete it.")
    return data


def write_object(path: Path, data: dict[str, Any]) -> None:
    write_private(path, json.dumps(data, indent=2) + "\n")


def read_cache(path: Path) -> dict[str, Any]:
    """A JSON file whose loss is not worth a message. One that cannot be read is empty."""
    with contextlib.suppress(ConfigError):
        return read_object(path)
    return {}


def write_cache(path: Path, data: dict[str, Any]) -> None:
    with contextlib.suppress(ConfigError):
        write_private(path, json.dumps(data))
