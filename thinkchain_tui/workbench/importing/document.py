"""A file of JSON or of JSON lines, which can tell the line of each object that it holds."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from thinkchain_tui.core.values import is_deeper_than, strict_json
from thinkchain_tui.errors import UserError

DEPTH_LIMIT = 110
"""The deepest arguments that a call may have, within the levels that hold them."""
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"|\{')


class Malformed(Exception):
    """The JSON is sound, but the object `within` is not what a conversation holds."""

    def __init__(self, reason: str, within: object) -> None:
        super().__init__(reason)
        self.within = within


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    value: Any
    """For JSON lines, a list with the value of each."""
    torn_line: int | None = None
    """The last line, if it was left out because its writer had not finished it."""

    def line_of(self, wanted: object) -> int:
        """Objects open in the text in the order in which a walk meets them."""
        index = next((index for index, each in enumerate(_objects(self.value)) if each is wanted), 0)
        braces = (match.start() for match in _STRING_OR_BRACE.finditer(self.text) if match[0] == "{")
        return self.text.count("\n", 0, next(itertools.islice(braces, index, None), 0)) + 1


def parse(text: str, name: str) -> Document:
    try:
        return Document(text, _value(text))
    except json.JSONDecodeError as error:
        if error.msg != "Extra data" or "\n" in text[: error.pos].strip():
            raise UserError(f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}).") from None
    except ValueError as error:
        raise UserError(f"{name}: {error}.") from None
    values, lines = [], text.split("\n")
    for number, line in enumerate(lines, 1):
        try:
            values += [_value(line)] if line.strip() else []
        except ValueError as error:
            if number == len(lines) and values:
                return Document(text, values, number)
            raise UserError(
                f"{name}, line {number}: this is not valid JSON ({getattr(error, 'msg', error)})."
            ) from None
    return Document(text, values)


def _value(text: str) -> Any:
    if is_deeper_than(value := strict_json(text), DEPTH_LIMIT):
        raise ValueError(f"it is nested deeper than the limit of {DEPTH_LIMIT} levels")
    return value


def _objects(value: Any) -> Iterator[object]:
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(each)
