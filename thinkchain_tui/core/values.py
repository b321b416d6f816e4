"""JSON values: reading them strictly, measuring them, and changing their text."""

import contextlib
import json
import math
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError

ARGUMENT_DEPTH = 100
ARGUMENT_SIZE = 4_000_000


def strict_json(text: str) -> Any:
    """Raises ValueError unless the value could be sent on. Python alone takes NaN, and reads 1e999 as infinity."""
    with _in_plain_words():
        return _STRICT.decode(text)


def strict_json_at(text: str, start: int) -> tuple[Any, int]:
    """Reads as strictly the one value that begins there, and says where it ends."""
    with _in_plain_words():
        return _STRICT.raw_decode(text, start)


class _NotFinite(ValueError):
    """NaN or an infinity."""


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise _NotFinite(f"{text[:20]} is not a number that JSON allows")
    return number


_STRICT = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


@contextlib.contextmanager
def _in_plain_words() -> Iterator[None]:
    """Python's own messages for these speak of its internals."""
    try:
        yield
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except (json.JSONDecodeError, _NotFinite):
        raise
    except ValueError:
        raise ValueError(f"a number is longer than the limit of {sys.get_int_max_str_digits():,} digits") from None


def parse_arguments(text: str) -> Json:
    """A tool's arguments, as the user typed them."""
    try:
        arguments = strict_json(text)
    except ValueError as error:
        raise UserError(f"The arguments are not valid JSON: {error}.") from error
    if not isinstance(arguments, dict):
        raise UserError('The arguments must be a JSON object, such as {"text": "hi"}.')
    return arguments


def limit_fault(arguments: Json) -> str:
    """Says which of the limits on every call the arguments break. It is empty if they break none."""
    if is_deeper_than(arguments, ARGUMENT_DEPTH):
        return f"the arguments are nested deeper than the limit of {ARGUMENT_DEPTH} levels"
    try:
        size = len(json.dumps(arguments, allow_nan=False, ensure_ascii=False))
    except ValueError:
        return "the arguments hold NaN or an infinity, which JSON does not allow"
    return f"the arguments are longer than the limit of {ARGUMENT_SIZE:,} characters" if size > ARGUMENT_SIZE else ""


def is_deeper_than(value: object, levels: int) -> bool:
    level = [value]
    for _ in range(levels):
        nested = (each for each in level if isinstance(each, dict | list))
        level = [item for each in nested for item in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return False
    return True


def map_texts(change: Callable[[str], str], value: Any) -> Any:
    """The same value with every string changed, keys too."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {map_texts(change, key): map_texts(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(partial(map_texts, change), value))
    return value
