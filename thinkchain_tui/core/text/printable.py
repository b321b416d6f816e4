"""Display copies of text that came from a user, a model or a tool."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Colour codes go, and anything else that a terminal would obey becomes a visible symbol."""
    return _UNPRINTABLE.sub(_symbol, _COLOUR.sub("", text.replace("\r\n", "\n")))


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(printable(text[: limit * 4]).split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"


def _symbol(match: re.Match[str]) -> str:
    point = ord(match[0])
    return chr(0x2400 + point) if point < 0x20 else "\ufffd"
