"""The keys with which a suite or a case opts out of the sandbox."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import ConfigDict

from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.paths import written_path
from thinkchain_tui.config.validation import Filled, HandWritten, OneOrMore
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.documents import read_document
from thinkchain_tui.toolbox.access import Access

SQLITE_HEADER = b"SQLite format 3\0"


class AccessKeys(HandWritten):
    writable: OneOrMore[Filled] = ()
    readable: OneOrMore[Filled] = ()
    network: bool = False
    shared_servers: OneOrMore[Filled] = ()

    def access(self, folder: Path) -> Access:
        """`folder` is the file's own. Raises UserError."""
        writable, readable = ([_located(each, folder) for each in names] for names in (self.writable, self.readable))
        if missing := next((path for path in writable if not os.path.exists(path)), None):  # noqa: PTH110
            raise UserError(f"writable: there is no {missing}. Make it first, or name the folder that will hold it.")
        for written, path in zip(self.readable, readable, strict=True):
            if not (written.startswith(("~", "/")) or os.path.exists(path)):  # noqa: PTH110 (a login may be absent)
                raise UserError(f"readable: there is no {path}. A path is relative to the file that names it.")
        for path in filter(_is_sqlite, writable):
            if not any(path.resolve().is_relative_to(each.resolve()) for each in writable if each.is_dir()):
                raise UserError(
                    f"writable: SQLite makes its journal beside {path}, so the file alone is not enough. "
                    "Keep it in a folder of its own, and name that."
                )
        return Access(tuple(writable), tuple(readable), self.network, self.shared_servers)


class _AccessAlone(AccessKeys):
    model_config = ConfigDict(extra="allow")


def access_in(files: Iterable[Path]) -> Access:
    """All that these suites or cases allow. A file's faults are told when it is read in full."""
    access = Access()
    for file in files:
        with contextlib.suppress(UserError):
            access |= read_document(file, file.name, _AccessAlone).access(file.parent)
    return access


def require_trust(access: Access, *, is_trusted: bool) -> None:
    if access != Access() and not is_trusted:
        raise ConfigError("it opts out of the sandbox, which only a trusted folder may. Pass --trust, or use /trust.")


def _is_sqlite(path: Path) -> bool:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_HEADER)) == SQLITE_HEADER


def _located(written: str, folder: Path) -> Path:
    return written_path(folder, written.replace("\\", "/"))
