"""A program in a 160x48 pseudo-terminal. A mark counts as shown when its bytes leave the terminal."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import termios
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

PROBE = "ѣ"
QUERIES = {b"\x1b[c": b"\x1b[?62;22c", b"\x1b[6n": b"\x1b[1;1R", b"\x1b[?2026$p": b"\x1b[?2026;2$y"}
PATIENCE = 300
now = time.monotonic


class Terminal:
    def __init__(
        self, command: Sequence[str], folder: Path, variables: Mapping[str, str], marks: Sequence[str]
    ) -> None:
        self._fd, child = pty.openpty()
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("4H", 48, 160, 0, 0))
        self.shown: dict[str, float] = {}
        self._marks, self._recent, self._takes_keys = {PROBE, *marks}, b"", False
        self.started = now()
        self._process = psutil.Popen(
            command,
            cwd=folder,
            env=variables,
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(child)

    def read(self, seconds: float, until: str | None = None) -> None:
        deadline = now() + seconds
        while (left := deadline - now()) > 0 and until not in self.shown:
            if select.select([self._fd], [], [], left)[0]:
                data, moment = os.read(self._fd, 1 << 16), now()
                self._takes_keys |= b"\x1b[?2004h" in data
                window, self._recent = self._recent + data, data[-32:]
                self.shown |= {mark: moment for mark in self._marks - self.shown.keys() if mark.encode() in window}
                for query, answer in QUERIES.items():
                    if query in data:
                        os.write(self._fd, answer)

    def see(self, mark: str) -> float:
        self._marks.add(mark)
        self.read(PATIENCE, until=mark)
        if mark not in self.shown:
            raise TimeoutError(f"{mark} never showed")
        return self.shown[mark]

    def type(self, text: str) -> None:
        os.write(self._fd, text.encode())

    def launch(self) -> float:
        """Seconds from the start until a typed character shows."""
        while PROBE not in self.shown:
            if now() - self.started > PATIENCE:
                raise TimeoutError("typed text never showed")
            is_typing = self._takes_keys and not termios.tcgetattr(self._fd)[3] & termios.ECHO
            self.type(PROBE if is_typing else "")
            self.read(0.03 if is_typing else 0.005, until=PROBE)
        return self.shown[PROBE] - self.started

    def settle(self) -> None:
        """Wait until the process tree has gone quiet."""
        for _ in range(120):
            before = self.cpu()
            self.read(0.5)
            if self.cpu() - before <= 0.03:
                return

    def cpu(self) -> float:
        return _total(self._process, lambda process: sum(process.cpu_times()[:4]))

    def megabytes(self) -> float:
        return megabytes(self._process)

    def close(self) -> None:
        _total(self._process, lambda process: process.kill() or 0)
        self._process.wait()
        os.close(self._fd)


def megabytes(root: psutil.Process) -> float:
    """The memory (PSS) of a process and all its descendants."""
    return _total(root, lambda process: process.memory_full_info().pss) / 2**20


def _total(root: psutil.Process, measure: Callable[[psutil.Process], float]) -> float:
    figure = 0.0
    for process in [root, *root.children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            figure += measure(process)
    return figure
