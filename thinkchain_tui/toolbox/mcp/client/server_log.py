"""The end of what a server has written, with our own notes among it."""

import contextlib
import re
import time
from collections.abc import Callable, Iterator

from thinkchain_tui.config.redaction import Redactor

KEPT = 64_000
LINES_SEARCHED = 40
_COMPLAINT = re.compile(r"error|exception|fatal|failed|cannot|denied|not found|required|missing|invalid", re.IGNORECASE)
_PROBE_NOISE = re.compile(
    r"^.*Failed to validate request.*\n(?:(?:\w+Request\b|[ \t](?!\s*(?:DEBUG|INFO|WARNING|ERROR)\b)).*\n)*"
    r"|^.*server/discover.*\n",
    re.MULTILINE,
)
"""Version 1 of the Python SDK answers the new protocol's probe with some 90 lines, and others with one."""


class ServerLog:
    """Keeps a server's stderr and log messages, and hands them out with its secrets taken out."""

    def __init__(self, secrets: Redactor) -> None:
        self.secrets = secrets
        self._text = self._latest = self._open_line = ""
        self._readers: list[Callable[[str], None]] = []

    @property
    def text(self) -> str:
        if len(self._text) <= KEPT:
            return self.redacted(self._text)
        return f"[Cut: only the last {KEPT:,} characters were kept.]\n{self.redacted(self._text)[-KEPT:]}"

    def write(self, text: str) -> None:
        self._text = (self._text + text)[-2 * KEPT :]
        self._latest = (self._latest + text)[-KEPT:]
        if self._readers:  # whole lines only, so that no secret is split
            lines, end, self._open_line = (self._open_line + text).rpartition("\n")
            self._open_line = self._open_line[-KEPT:]
            self._copy(lines + end)

    @contextlib.contextmanager
    def copied_to(self, reader: Callable[[str], None]) -> Iterator[None]:
        """Passes on all that the server writes meanwhile."""
        self._readers.append(reader)
        try:
            yield
        finally:
            self._readers = [each for each in self._readers if each is not reader]
            if self._open_line and not self._readers:
                reader(self.redacted(self._open_line))
                self._open_line = ""

    def note(self, text: str) -> None:
        if self._text and not self._text.endswith("\n"):
            self._text += "\n"
        self._text = f"{self._text}[{time.strftime('%H:%M:%S')}] {text}\n"[-2 * KEPT :]
        self._latest = ""

    def drop_probe_noise(self) -> None:
        """Takes out what an older server has said about the probe, since the last note."""
        if self._text.endswith(self._latest):
            whole, end, rest = self._latest.rpartition("\n")
            quiet = _PROBE_NOISE.sub("", whole + end) + rest
            self._text, self._latest = self._text.removesuffix(self._latest) + quiet, quiet

    def drop_latest(self) -> None:
        """Takes out all that the server has written since the last note."""
        self._text, self._latest = self._text.removesuffix(self._latest), ""

    def redacted(self, text: str) -> str:
        return str(self.secrets.redacted(text))

    def with_last_words(self, cause: str) -> str:
        """Adds the line that best explains a failure. A stack trace or a launcher's advice often follows it."""
        lines = [line for line in self.redacted(self._latest).splitlines() if line.strip()][-LINES_SEARCHED:]
        complaints = [line for line in lines if _COMPLAINT.search(line) and not line.startswith(("  ", "\t"))]
        launcher = [line for line in complaints if line.startswith("npm ")]
        best = launcher[:3] or complaints[-1:] or lines[-1:]
        return f"{cause}: {' '.join(line.strip() for line in best)}" if best else cause

    def _copy(self, lines: str) -> None:
        for reader in self._readers if lines else ():
            reader(self.redacted(lines))
