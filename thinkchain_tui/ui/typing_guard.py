"""Telling a letter that is meant as a command from the start of a word."""

from collections.abc import Callable

from textual import events
from textual.timer import Timer
from textual.widget import Widget

HESITATION = 0.25


class TypingGuard:
    """People type without looking where the focus is, and `y` or `r` must not then approve a call or send a request.

    So a letter acts only once no other has followed it for a moment. All else goes to `typed`.
    """

    def __init__(self, owner: Widget, typed: Callable[[events.Key], None]) -> None:
        self._owner, self._typed = owner, typed
        self._held: tuple[events.Key, Callable[[], object], Timer] | None = None

    def offer(self, event: events.Key, act: Callable[[], object] | None) -> None:
        """`act` is what the letter would do, if anything."""
        event.stop()
        event.prevent_default()
        if held := self._take():
            self._typed(held[0])
        if held or act is None:
            self._typed(event)
        else:
            self._held = event, act, self._owner.set_timer(HESITATION, self.release)

    def release(self) -> None:
        """Let the held letter act now, as when the next key is not a letter."""
        if held := self._take():
            held[1]()

    def _take(self) -> tuple[events.Key, Callable[[], object], Timer] | None:
        held, self._held = self._held, None
        if held:
            held[2].stop()
        return held
