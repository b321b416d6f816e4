"""The latest JSON-RPC exchanges with a server, with their timings and without their secrets."""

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

EXCHANGES_KEPT = 200
LONGEST_MESSAGE, LONGEST_TEXT, MOST_ITEMS = 20_000, 2000, 100
PROBE = "server/discover"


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
    def clock(self) -> str:
        return time.strftime("%H:%M:%S", time.localtime(self.time))

    @property
    def caption(self) -> str:
        took = "" if self.seconds is None else f" after {duration(self.seconds)}"
        direction = "→ sent" if self.is_ours else "← received"
        return f"{self.clock}.{int(self.time % 1 * 1000):03} {direction} {self.title}{took}"

    @property
    def indented(self) -> str:
        """Its JSON over several lines, unless it was cut."""
        try:
            return json.dumps(json.loads(self.text), indent=2, ensure_ascii=False)
        except ValueError:
            return self.text


@dataclass(eq=False, slots=True)
class WireExchange:
    """A request with its response, or a notification."""

    method: str
    subject: str
    """The tool, prompt or resource that it names."""
    opening: WireMessage
    outcome: str = ""
    """Empty for a notification."""
    response: WireMessage | None = None

    @property
    def messages(self) -> list[WireMessage]:
        return [self.opening, self.response] if self.response else [self.opening]

    @property
    def took(self) -> str:
        return duration(self.response.seconds or 0) if self.response else ""


class WireLog:
    """Records messages as they pass, and pairs each response with its request."""

    def __init__(self, redacted: Callable[[str], str]) -> None:
        self.exchanges: deque[WireExchange] = deque(maxlen=EXCHANGES_KEPT)
        self._redacted = redacted
        self._open: dict[tuple[bool, object], tuple[WireExchange, float]] = {}
        """Each open request and when it was made, by who sent it and its id."""

    @property
    def messages(self) -> list[WireMessage]:
        return sorted((message for each in self.exchanges for message in each.messages), key=lambda each: each.time)

    def record(self, message: Json, *, is_ours: bool) -> None:
        if "method" not in message and (request := self._open.pop((not is_ours, message.get("id")), None)):
            exchange, asked = request
            title = f"{'error' if 'error' in message else 'result'} of {exchange.method}"
            exchange.response = self._message(message, title, is_ours=is_ours, seconds=time.monotonic() - asked)
            exchange.outcome = _outcome(exchange.method, message)
        else:
            self._begin(message, is_ours=is_ours)

    def end_session(self) -> None:
        """No response can follow now, and the next session uses the same ids."""
        for exchange, _ in self._open.values():
            exchange.outcome = "no answer"
        self._open.clear()

    def _begin(self, message: Json, *, is_ours: bool) -> None:
        method = self._shown(message.get("method") or "a response to no open request")
        params = message.get("params") or {}
        subject = self._shown(str(params.get("name") or params.get("uri") or ""))
        self.exchanges.append(
            exchange := WireExchange(method, subject, self._message(message, method, is_ours=is_ours))
        )
        if "method" in message and message.get("id") is not None:
            exchange.outcome = "waiting"
            self._open[is_ours, message["id"]] = exchange, time.monotonic()
            if len(self._open) > EXCHANGES_KEPT:  # a cancelled one is never answered
                del self._open[next(iter(self._open))]
        elif method == "notifications/cancelled":
            for key, (request, _) in self._open.items():
                if key == (is_ours, params.get("requestId")):
                    request.outcome = "cancelled"

    def _message(self, message: Json, title: str, *, is_ours: bool, seconds: float | None = None) -> WireMessage:
        number = "" if message.get("id") is None else self._shown(f" #{message['id']}")
        text = _cut(json.dumps(self._shown(message), ensure_ascii=False), LONGEST_MESSAGE)
        return WireMessage(time.time(), is_ours, title=title + number, text=text, seconds=seconds)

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


def _outcome(method: str, response: Json) -> str:
    if "error" in response:
        return "older protocol" if method == PROBE else f"error {response['error'].get('code')}"
    return "tool error" if response["result"].get("isError") else "ok"
