"""Reading and writing files without damage, with failures that the model can act on."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from thinkchain_tui.config.files import replacing, write_in_place
from thinkchain_tui.decoding import decode
from thinkchain_tui.filenames import as_stored
from tools._text import Document
from tools.base import Context, ToolError

MAX_BYTES = 32_000_000


def path_of(name: str) -> Path:
    if not name.strip() or "\0" in name:
        raise ToolError(f"{name!r} is not a path.")
    return as_stored(Path(os.path.expanduser(name)))  # noqa: PTH111 (Path's own raises on "~$draft.docx")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the system's complaint about a path into a ToolError."""
    try:
        yield
    except OSError as error:
        raise ToolError(f"{path}: {error.strerror or error}.") from None


def read_bytes(path: Path) -> bytes:
    with explained(path):
        if _regular_file(path).st_size > MAX_BYTES:
            raise ToolError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
        return path.read_bytes()


def read_document(path: Path) -> Document:
    decoded = decode(read_bytes(path))
    if decoded.is_binary:
        raise ToolError(f"{path} is binary, not text.")
    return Document.of(decoded)


def make_folders(path: Path, context: Context) -> bool:
    """Make a folder and its missing parents, announcing each. False if it was there already."""
    with explained(path):
        if path.is_dir():
            return False
        if os.path.lexists(path):
            raise ToolError(f"{path} exists and is not a folder.")
        make_folders(path.parent, context)
        context.before_write(path)
        path.mkdir(exist_ok=True)
        return True


def write_bytes(path: Path, data: bytes) -> None:
    """Write all or nothing, through any link, keeping the file's mode and owner."""
    with explained(path):
        target = Path(os.path.realpath(path))
        existing = _regular_file(target) if os.path.lexists(target) else None
        if existing and not os.access(target, os.W_OK):
            raise ToolError(f"{path} is read-only.")
        if existing and existing.st_nlink > 1:  # a rename would part it from its other names
            write_in_place(target, data)
            return
        try:
            _swap_in(target, data, existing)
        except PermissionError:  # the file may be written, but its folder or its ownership is not ours
            if not existing:
                raise
            write_in_place(target, data)


def _regular_file(path: Path) -> os.stat_result:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ToolError(f"{path} is {'a folder' if path.is_dir() else 'a pipe, socket or device'}, not a file.")
    return status


def _swap_in(target: Path, data: bytes, existing: os.stat_result | None) -> None:
    with replacing(target) as draft:
        draft.touch(0o600 if existing else 0o666, exist_ok=False)
        write_in_place(draft, data)
        if existing:
            os.chown(draft, existing.st_uid, existing.st_gid)
            shutil.copystat(target, draft)
            os.utime(draft)
