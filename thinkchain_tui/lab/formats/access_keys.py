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


def _located(written: str, folder: Path) -> Path:
    return written_path(folder, written.replace("\\", "/"))
