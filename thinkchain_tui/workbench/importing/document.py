"""A file of one or more JSON values, which can tell the line of each object that it holds."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from thinkchain_tui.core.values import is_deeper_than, strict_json_at

DEPTH_LIMIT = 110
"""The deepest arguments that a call may have, within the levels that hold them."""
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|\{')
_CONTAINER = re.compile(r'\{\s*+(?:["}]|\Z)|\[\s*+(?:[\[{"\]]|\Z)')
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
"""Files that were joined may each have begun with a byte order mark."""


class Malformed(Exception):
    """The JSON is sound, but the object `within` is not what a conversation holds."""

    def __init__(self, reason: str, within: object) -> None:
        super().__init__(reason)
        self.places = [within]
        """The object, and those around it. A converted one is not in the file, but one around it is."""


class NotJson(Exception):
    """The text at a line is not JSON that can be used."""

    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


@contextlib.contextmanager
def reading(original: object) -> Iterator[None]:
    """Places a fault in anything that is made from this object."""
    try:
        yield
    except Malformed as error:
        error.places.append(original)
        raise


@dataclass(slots=True)
class Document:
    """JSON, JSON lines, or values over several lines each, as a console exporter prints them."""

    text: str
    values: list[Any] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    """Where each value begins in the text."""
    stray_lines: list[int] = field(default_factory=list)
    """Where each line between the values begins, if it is no object or list."""
    torn_line: int | None = None
    """The line of a last value that was left out because its writer had not finished it."""

    def line_of(self, places: list[object]) -> int:
        """Objects open in the text in the order in which a walk meets them."""
        for wanted in places:
            for start, value in zip(self.starts, self.values, strict=True):
                if value is wanted:
                    return self._line_at(start)
                if (index := _index_of(wanted, value)) is not None:
                    braces = (match for match in _STRING_OR_BRACE.finditer(self.text, start) if match[0] == "{")
                    brace = next(itertools.islice(braces, index, None), None)
                    return self._line_at(brace.start() if brace else start)
        return self._line_at(self.starts[0] if self.starts else 0)

    def refuse_stray_lines(self) -> None:
        for start in self.stray_lines[:1]:
            try:
                strict_json_at(self.text, start)
            except ValueError as error:
                raise self._fault(error, start) from None
            raise NotJson("this is not an object, or a list of them", self._line_at(start))

    def read(self) -> "Document":
        """Raises NotJson."""
        position = 0
        while found := _NOT_SPACE.search(self.text, position):
            if _CONTAINER.match(self.text, found.start()):
                position = self._read_value(found.start())
            else:
                self.stray_lines.append(found.start())
                position = self.text.find("\n", found.start()) + 1 or len(self.text)
        return self

    def _read_value(self, start: int) -> int:
        try:
            value, end = _value_at(self.text, start)
        except ValueError as error:
            if not (self.values and isinstance(error, json.JSONDecodeError) and self._is_at_end(error.pos)):
                self.refuse_stray_lines()  # the first fault is the one to tell
                raise self._fault(error, start) from None
            self.torn_line = self._line_at(start)
            return len(self.text)
        self.values.append(value)
        self.starts.append(start)
        return end

    def _is_at_end(self, position: int) -> bool:
        return self.text.find("\n", position) < 0

    def _fault(self, error: ValueError, start: int) -> NotJson:
        if not isinstance(error, json.JSONDecodeError):
            return NotJson(str(error), self._line_at(start))
        has_lines = bool(self.starts) and self.text.find("\n", self.starts[0], start - 1) < 0
        line = self._line_at(start) if has_lines else error.lineno  # a cut line is noticed only on the next
        return NotJson(f"this is not valid JSON ({error.msg})", line)

    def _line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1


def unpacked(value: Any) -> Any:
    """Reads JSON that was stored as text inside other JSON. Anything else comes back as it is."""
    if isinstance(value, str) and _CONTAINER.match(text := value.strip()):
        with contextlib.suppress(ValueError):
            found, end = _value_at(text, 0)
            return found if end == len(text) else value
    return value


def objects_in(holder: Any, key: str) -> list[dict[str, Any]]:
    """Gives the list of objects under a key, which may be missing."""
    found = holder.get(key) or []
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise Malformed(f"{key} must be a list of objects", holder)
    return found


def object_in(holder: Any, key: str) -> dict[str, Any]:
    """Gives the object under a key, or else an empty one."""
    found = holder.get(key)
    return found if isinstance(found, dict) else {}


def _value_at(text: str, start: int) -> tuple[Any, int]:
    value, end = strict_json_at(text, start)
    if is_deeper_than(value, DEPTH_LIMIT):
        raise ValueError(f"it is nested deeper than the limit of {DEPTH_LIMIT} levels")
    return value, end


def _index_of(wanted: object, value: Any) -> int | None:
    return next((index for index, each in enumerate(_objects(value)) if each is wanted), None)


def _objects(value: Any) -> Iterator[object]:
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(each)
