"""Tells a user's saves from the files that a server writes itself, so that it is not restarted for ever."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

Digests = Mapping[Path, bytes]


class Saves:
    """Follows a server's source files from one start to the next.

    No system says who wrote a file. One that changes during two starts in a row, and never between them, is taken
    for the server's own. A change of it at any other time is still a save.
    """

    def __init__(self) -> None:
        self.generated: set[Path] = set()
        self._known: Digests = {}
        self._edited: set[Path] = set()
        self._in_this_start: set[Path] = set()
        self._in_last_start: set[Path] = set()

    def starting_from(self, digests: Digests) -> None:
        self._known = digests
        self._in_last_start, self._in_this_start = self._in_this_start, set()
        self.generated &= self._in_last_start

    def has_saves(self, digests: Digests, *, is_starting: bool) -> bool:
        """Says whether the server that runs is older than these files."""
        changed = {path for path, _ in digests.items() ^ self._known.items()}
        if not is_starting:
            self._edited |= changed - self.generated
            return bool(changed)
        self._in_this_start |= changed
        if changed <= self.generated:
            self._known = digests
            return False
        self.generated |= (changed & self._in_last_start) - self._edited
        return True

    def version(self, digests: Digests) -> bytes:
        """Gives one digest of all that the user wrote."""
        written = sorted(digests.keys() - self.generated)
        return hashlib.sha256(b"".join(bytes(path) + digests[path] for path in written)).digest()
