"""Requests as bytes. Each repeats the one before it, so only its new messages need encoding."""

import json

from thinkchain_tui.core.journal.records import Json

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class BodyEncoder:
    """Relies on a history never changing a message once it is in, so that the same object means the same bytes."""

    def __init__(self) -> None:
        self._previous: dict[int, tuple[Json, bytes]] = {}

    def encode(self, body: Json) -> bytes:
        known = self._previous
        encoded = [known.get(id(message)) or (message, _bytes(message)) for message in body["messages"]]
        self._previous = {id(each[0]): each for each in encoded}  # holding a message keeps its id from being reused
        rest = _bytes({key: value for key, value in body.items() if key != "messages"})
        return b'%s,"messages":[%s]}' % (rest[:-1], b",".join([data for _, data in encoded]))


def _bytes(value: Json) -> bytes:
    return _encode(value).encode(errors="replace")
