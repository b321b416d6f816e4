"""The one rule for what is a secret, applied to text as it enters the app.

A secret is a common shape of key, or a long value of a variable that is named like one. The rule is narrow, since a
word lost here changes what the model reads. `secrets.py` has wider ones, for text that is only shown.
"""

import html
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any
from urllib.parse import unquote

REDACTED = "[redacted]"
SHORTEST = 8
SHORTEST_PHRASE = 16
"""Below this, a key or token that is made of plain words is a name, as in SORT_KEY=created_at."""
SHORTEST_PART = 12
Span = tuple[int, int]

_PASSWORD_NAME = re.compile(r"(^|_)(SECRETS?|PASSPHRASE|CREDENTIALS?)($|_)|PASSWORD|PASSWD|_(PASS|PWD)$")
_KEY_NAME = re.compile(r"(^|_)(API)?(KEYS?|TOKEN)($|_)|(^|_)(AUTH|AUTHORIZATION|COOKIE)$")
_ABOUT_A_SECRET = re.compile(r"PUBLIC|_(FILE|PATH|DIR|URL|URI|ENDPOINT|NAME|TYPE|HEADER|PREFIX|LIMIT|TTL)$")
_KEY_FILE = re.compile(r"[\w ./~-]+\.(json|pem|key|p12|pfx|txt)")
_DEFAULTS = {"password", "postgres", "changeme", "change-me", "change_me", "placeholder", "development", "redacted"}
_LOGIN = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_WORDS = re.compile(r"[a-z]{1,15}([_.-][a-z]{1,15})*|[A-Z]{1,15}([_.-][A-Z]{1,15})*")


def _word_start(prefix: str) -> str:
    """Matches the prefix where a word begins, which includes after an escape such as \\n or %20."""
    return rf"{prefix}(?:(?<![A-Za-z0-9]{prefix})|(?<=\\[nrt]{prefix})|(?<=%[0-9A-F]{{2}}{prefix}))"


_SHAPES = {
    "sk-": rf"({_word_start('sk-')}[\w-]{{20,}})",
    "gh": rf"({_word_start('gh[pousr]_')}\w{{20,}})",
    "github_pat_": r"(github_pat_\w{20,})",
    "xox": rf"({_word_start('xox[abprs]-')}[\w-]{{10,}})",
    "AKIA": rf"({_word_start('AKIA')}[0-9A-Z]{{16}})\b",
    "Bearer": r"Bearer(?: |%20)([\w.~+/=-]{16,})",
    "PRIVATE KEY": (
        r"(-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\+[nr]|(?:Proc-Type|DEK-Info): [\w,-]+)*+"
        r"[\w+/=]{16}[\w+/=\s\\]*+(?:-----END [A-Z ]*PRIVATE KEY-----)?)"
    ),
}
"""Each pattern, under a text that all of its matches hold. Looking for that first is much quicker."""


class Redactor:
    """Takes secrets out of text. It never forgets one, since a running process may still hold a value that changed."""

    def __init__(self, values: Iterable[str] = (), parent: "Redactor | None" = None) -> None:
        self._parent = parent
        self._known: dict[str, _Secret] = {}
        self.add(values)

    def add(self, values: Iterable[str]) -> None:
        # A new dict, since another thread may be reading the old one.
        self._known = {value: _Secret(value) for value in values if value} | self._known

    def redacted(self, value: Any, *, shapes: bool = True) -> Any:
        """The same JSON value without secrets. With `shapes` off, only known values are taken out."""
        if isinstance(value, str):
            return self._redacted_text(value, shapes)
        within = partial(self.redacted, shapes=shapes)
        if isinstance(value, list | tuple):
            return type(value)(map(within, value))
        if isinstance(value, dict) and not _is_file(value):
            return {within(key): within(item) for key, item in value.items()}
        return value

    def _redacted_text(self, text: str, shapes: bool) -> str:
        spans = [*self._spans(text), *(_shape_spans(text) if shapes and len(text) > SHORTEST else ())]
        pieces, position = [], 0
        for start, end in sorted(spans):
            if start >= position:
                pieces += [text[position:start], REDACTED]
            position = max(position, end)
        return "".join([*pieces, text[position:]])

    def _spans(self, text: str) -> Iterator[Span]:
        for value, secret in self._known.items():
            if 2 * len(text) >= len(value):
                yield from secret.spans(text)
        if self._parent:
            yield from self._parent._spans(text)


def secret_values(variables: Mapping[str, str]) -> Iterator[str]:
    """The secrets among some variables or headers: values with such a name, and the password in any URL."""
    for written, value in variables.items():
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", written).upper()
        found = [unquote(password) for password in _LOGIN.findall(value)]
        value = re.sub(r"(?i)^(bearer|basic|token) +", "", value.strip())
        if _is_secret(name, value):
            found.append(value)
            found += re.findall(r"(?m)^[\w+/=]{40,}$", value)  # the lines of a private key
        yield from (each for each in found if not _is_placeholder(name, each))


def _is_secret(name: str, value: str) -> bool:
    if _ABOUT_A_SECRET.search(name) or _KEY_FILE.fullmatch(value):
        return False
    is_name = len(value) < SHORTEST_PHRASE and _WORDS.fullmatch(value)
    if not (_PASSWORD_NAME.search(name) or (_KEY_NAME.search(name) and not is_name)):
        return False
    return not (value.startswith("/") and os.path.exists(value))  # noqa: PTH110 (Path's own raises on a long name)


def _is_placeholder(name: str, value: str) -> bool:
    return len(value) < SHORTEST or value.lower() in _DEFAULTS or value.upper() in name or value.startswith("${")


def _is_file(value: dict[Any, Any]) -> bool:
    """Whether it is the source of an image or a PDF, which a match by chance would damage."""
    media_type = str(value.get("media_type"))
    return value.get("type") == "base64" and media_type.startswith(("image/", "application/pdf"))


def _shape_spans(text: str) -> Iterator[Span]:
    for mark, pattern in _SHAPES.items():
        if mark in text:
            yield from (match.span(1) for match in re.finditer(pattern, text) if not _WORDS.fullmatch(match[1]))


class _Secret:
    """One value, found as it is, escaped, broken across two lines, or cut with at least half of it left."""

    def __init__(self, value: str) -> None:
        self._value = value
        middle = len(value) // 2
        self._marks = {max(re.split("[^A-Za-z0-9]", half), key=len) for half in (value[:middle], value[middle:])}
        """No escape changes these, and a line break or a cut spares one of them."""

    def spans(self, text: str) -> Iterator[Span]:
        if any(mark in text for mark in self._marks):
            yield from (match.span() for match in self._pattern.finditer(text))
            yield from self._parts(text)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(r"(?:\r?\n)?".join(map(_spellings, self._value)))

    def _parts(self, text: str) -> Iterator[Span]:
        value, length = self._value, len(self._value)
        least = max(SHORTEST_PART, (length + 1) // 2)
        if least >= length:
            return
        for start in _places(value[:least], text):
            yield start, start + _shared_length(value, text[start : start + length])
        for start in _places(value[-least:], text):
            end = start + least
            yield end - _shared_length(value[::-1], text[max(0, end - length) : end][::-1]), end


def _places(part: str, text: str) -> list[int]:
    """Where a part of a secret stands. One without a digit may well be ordinary words."""
    return [match.start() for match in re.finditer(re.escape(part), text)] if re.search(r"\d", part) else []


def _shared_length(first: str, second: str) -> int:
    return len(os.path.commonprefix([first, second]))  # noqa: RUF071 (these are no paths)


def _spellings(character: str) -> str:
    """A pattern for the character, as it is or as JSON, Python, a URL or HTML would escape it."""
    if character.isascii() and character.isalnum():
        return character
    utf8, utf16 = (character.encode(codec, "surrogatepass") for codec in ("utf-8", "utf-16-be"))
    escape = r"\\{1,4}"
    spellings = [
        "".join(f"%(?:25)?{byte:02x}" for byte in utf8),
        "".join(f"{escape}u{unit}" for unit in utf16.hex(" ", 2).split()),
        "".join(f"{escape}x{byte:02x}" for byte in utf8),
        f"&#{ord(character)};",
        re.escape(html.escape(character)),
        {"\n": f"{escape}n", "\r": f"{escape}r", "\t": f"{escape}t", " ": r"\+"}.get(character),
        rf"\\{{0,3}}{re.escape(character)}",
    ]
    return f"(?i:{'|'.join(filter(None, spellings))})"
