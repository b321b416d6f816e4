"""The latest JSON-RPC messages to and from a server, with their timings and without their secrets."""

import itertools
import json
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from thinkchain_tui.config.secrets import MASK, SECRET_NAME, masked_text
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import duration

MESSAGES_KEPT = 200
LONGEST_MESSAGE, LONGEST_TEXT, MOST_ITEMS = 20_000, 2000, 100


@dataclass(frozen=True, slots=True)
class WireMessage:
    """One message, as the wire view shows it."""

    time: float
    is_ours: bool
    title: str
    text: str
    seconds: float | None = None
    """For a response, the time since its request."""

    @property
    def caption(self) -> str:
        clock = f"{time.strftime('%H:%M:%S', time.localtime(self.time))}.{int(self.time % 1 * 1000):03}"
        took = "" if self.seconds is None else f" after {duration(self.seconds)}"
        return f"{clock} {'→ sent' if self.is_ours else '← received'} {self.title}{took}"


class WireLog:
    """Records messages as they pass, and pairs each response with its request."""

    def __init__(self, redacted: Callable[[str], str]) -> None:
        self.messages: deque[WireMessage] = deque(maxlen=MESSAGES_KEPT)
        self._redacted = redacted
        self._requests: dict[tuple[bool, object], tuple[str, float]] = {}
        """The method and the time of each open request, by who sent it and its id."""

    def record(self, message: Json, *, is_ours: bool) -> None:
        number, method, seconds = message.get("id"), message.get("method"), None
        if method and number is not None:
            self._requests[is_ours, number] = method, time.monotonic()
            if len(self._requests) > MESSAGES_KEPT:  # a cancelled one is never answered
                del self._requests[next(iter(self._requests))]
        elif request := self._requests.pop((not is_ours, number), None):
            method, seconds = (
                f"{'error' if 'error' in message else 'result'} of {request[0]}",
                time.monotonic() - request[1],
            )
        title = (method or "a response to no open request") + ("" if number is None else f" #{number}")
        text = _cut(json.dumps(self._shown(message), ensure_ascii=False), LONGEST_MESSAGE)
        self.messages.append(WireMessage(time.time(), is_ours, self._shown(title), text, seconds))

    def _shown(self, value: Any, key: str = "") -> Any:
        """Masks a JSON value, and shortens it so that a screenshot or a long table costs little."""
        if isinstance(value, str):
            is_secret = SECRET_NAME.search(key) and key != "progressToken"
            return MASK if is_secret else masked_text(_cut(self._redacted(value), LONGEST_TEXT))
        if not isinstance(value, dict | list):
            return value
        more = [f"[Cut: {len(value) - MOST_ITEMS:,} more]"] if len(value) > MOST_ITEMS else []
        if isinstance(value, list):
            return [*(self._shown(item, key) for item in value[:MOST_ITEMS]), *more]
        pairs = itertools.islice(value.items(), MOST_ITEMS)
        return {self._redacted(name): self._shown(item, name) for name, item in pairs} | dict.fromkeys(more)


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}[Cut: {len(text) - limit:,} more characters]"
