"""Notes what code takes in as it loads, so that the app knows for how long its definitions may be cached."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Container, Iterator
from pathlib import Path
from typing import Any

UNREPEATABLE = ("socket.connect", "subprocess.Popen", "os.system", "sqlite3.connect")
LOOKUPS = [(os.path, "exists"), (os.path, "isfile"), (os.path, "isdir"), (Path, "exists"), (Path, "is_file")]
NOT_FILES = ("/proc/", "/sys/", "/dev/")


class Inputs:
    """The files and folders that were read, or that were looked for in vain."""

    def __init__(self, own: Container[str]) -> None:
        self._own, self._paths = own, set[str]()
        self._is_noting, self._is_repeatable = False, True

    @property
    def paths(self) -> list[str] | None:
        """None if the code also asked a server, a database or a program, which may answer otherwise next time."""
        return sorted(self._paths) if self._is_repeatable else None

    @contextlib.contextmanager
    def noting(self) -> Iterator[None]:
        sys.addaudithook(self._audit)  # a hook cannot be removed
        with contextlib.ExitStack() as stack:
            for owner, name in LOOKUPS:  # these raise no audit event
                stack.callback(setattr, owner, name, original := getattr(owner, name))
                setattr(owner, name, self._noting_absence(original))
            self._is_noting = True
            stack.callback(setattr, self, "_is_noting", False)
            yield

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_noting:
            return
        if event in UNREPEATABLE:
            self._is_repeatable = False
        elif event == "open" and not arguments[2] & os.O_WRONLY:
            self._note(arguments[0])
        elif event in ("os.listdir", "os.scandir") and "importlib" not in sys._getframe(1).f_code.co_filename:
            self._note(arguments[0] or ".")

    def _noting_absence(self, lookup: Callable[..., bool]) -> Callable[..., bool]:
        @functools.wraps(lookup)
        def noted(path: Any, **options: Any) -> bool:
            if not (is_there := lookup(path, **options)) and self._is_noting:
                self._note(path)
            return is_there

        return noted

    def _note(self, given: Any) -> None:
        if not isinstance(given, int):
            path = os.path.abspath(os.fsdecode(given))  # noqa: PTH100
            if path in self._own and not path.startswith(NOT_FILES):
                self._paths.add(path)
