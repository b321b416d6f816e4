"""Telling a letter that is meant as a command from the start of a word."""

import time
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
        self._moves: list[events.Key] = []
        self._moved_at = 0.0

    def offer(self, event: events.Key, act: Callable[[], object] | None) -> None:
        """`act` is what the letter would do, if anything."""
        event.stop()
        event.prevent_default()
        moves, self._moves = self._recent_moves(), []
        begun = held[0] if (held := self._take()) else moves[0] if len(moves) == 1 else None
        if begun:
            self._typed(begun)
        if begun or act is None:
            self._typed(event)
        else:
            self._held = event, act, self._owner.set_timer(HESITATION, self.release)

    def offer_move(self, event: events.Key, move: Callable[[], object]) -> None:
        """Moving a cursor does no harm, so `j` and `k` act at once. One that turns out to begin a word is typed too."""
        if self._held:
            return self.offer(event, None)
        event.stop()
        event.prevent_default()
        self._moves, self._moved_at = [*self._recent_moves()[-1:], event], time.monotonic()
        move()
        return None

    def _recent_moves(self) -> list[events.Key]:
        return self._moves if time.monotonic() - self._moved_at < HESITATION else []

    def release(self) -> None:
        """Let the held letter act now, as when the next key is not a letter."""
        self._moves = []
        if held := self._take():
            held[1]()

    def _take(self) -> tuple[events.Key, Callable[[], object], Timer] | None:
        held, self._held = self._held, None
        if held:
            held[2].stop()
        return held
