"""Server-sent events, read straight from the bytes. The SDK's typed events cost over twice the CPU."""

import json
import re

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.loop.ports import ModelError

_ONE_EVENT = re.compile(rb"event: \w+\ndata: (\{.*)\n\n")
_decode = json.JSONDecoder().raw_decode


class LineSplitter:
    """Splits at line feeds alone, since JSON may hold the other characters that Unicode counts as line ends."""

    def __init__(self) -> None:
        self._unfinished: list[bytes] = []

    def feed(self, chunk: bytes) -> list[bytes]:
        """The lines that this chunk completes."""
        self._unfinished.append(chunk)
        if b"\n" not in chunk:
            return []
        *lines, rest = b"".join(self._unfinished).split(b"\n")
        self._unfinished = [rest]
        return lines


class EventParser:
    def __init__(self) -> None:
        self._lines = LineSplitter()
        self._data: list[bytes] = []
        self._is_between_events = True

    def feed(self, chunk: bytes) -> list[Json]:
        """The events that this chunk completes. It may be cut anywhere."""
        if self._is_between_events and (whole := _ONE_EVENT.fullmatch(chunk)):  # as nearly every chunk is
            return [_parse(whole[1])]
        self._is_between_events, events = chunk.endswith(b"\n\n"), []
        for line in self._lines.feed(chunk):
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif self._data and line in (b"", b"\r"):
                data, self._data = b"\n".join(self._data), []
                if data.strip() not in (b"", b"[DONE]"):
                    events.append(_parse(data))
        return events


def _parse(data: bytes) -> Json:
    text = data.decode(errors="replace").strip()
    try:
        event, end = _decode(text)
    except (ValueError, RecursionError):
        event, end = None, 0
    if not isinstance(event, dict) or end < len(text):
        raise ModelError(f"The server sent an event that is not a JSON object: {data[:80]!r}.", passing=True)
    return event
