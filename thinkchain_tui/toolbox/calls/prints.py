"""What a call printed. A flood costs no more memory than its end."""

from collections import deque
from collections.abc import Callable

from thinkchain_tui.worker.outcomes import VIEW_FAILED

KEPT = 64_000


class Prints:
    """Redacts the text as a whole, and before it is cut, since a secret may come in pieces."""

    def __init__(self, redacted: Callable[[str], str]) -> None:
        self._redacted = redacted
        self._pieces: deque[str] = deque()
        self._total = self._held = 0

    def add(self, text: str) -> None:
        self._pieces.append(text)
        self._total += len(text)
        self._held += len(text)
        while self._held - len(self._pieces[0]) >= 2 * KEPT:
            self._held -= len(self._pieces.popleft())

    def __str__(self) -> str:
        cut = f"[Cut: only the last {KEPT:,} of {self._total:,} characters were kept.]\n"
        return (cut if self._total > KEPT else "") + self._redacted("".join(self._pieces)[-2 * KEPT :])[-KEPT:]


def view_fault(prints: str) -> str:
    """Says why the tool's `render` failed, if a call's prints show that it did."""
    _, found, rest = prints.rpartition(VIEW_FAILED)
    cause = rest.partition("\n")[0].strip() or "see its prints"
    return f"! render failed: {cause}" if found else ""
