"""Masks what may be a secret in text that is only shown: a log, a command, a URL.

The rules are wide, since hiding too much there costs little. What is stored or sent follows `redaction.py`.
"""

import re
import shlex
from collections.abc import Sequence

MASK = "***"
SHORTEST_IN_LOG = 6
"""Shorter values are placeholders, and would match ordinary words."""
SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth|credential|cookie|bearer", re.IGNORECASE)

# Only single words are hidden, so that a trust question still shows any shell code.
_VALUE = r"[\w.~%+=-]+"
_NAME = rf"(?:{SECRET_NAME.pattern})[\w-]{{0,30}}"
_IN_TEXT = (
    re.compile(r"(://[^/\s:@]{0,99}:)([\w.~%+=!*,:@-]+)(?=@)"),
    re.compile(rf"(://)({_VALUE})(?=@)"),
    re.compile(rf"((?:bearer|basic) +)({_VALUE})", re.IGNORECASE),
    re.compile(rf"({_NAME}\"?[=:] ?\"?)(?!bearer|basic)({_VALUE})", re.IGNORECASE),
    re.compile(r"((?<![\w-]))((?:sk-|gh[pousr]_|github_pat_|xox[a-z]-)[\w-]{12,})"),
)
_IN_URL = (re.compile(rf"([?&][\w.-]+=)({_VALUE})"), re.compile(r"(\w/)([\w=-]{28,})(?![^/?#])"))


def without_login(url: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", url)


def masked_command(command: Sequence[str]) -> str:
    words = [_split(word, before)[0] for before, word in zip(["", *command], command, strict=False)]
    return " ".join(word if word and not re.search(r"[\s'\"]", word) else shlex.quote(word) for word in words)


def masked_text(text: str) -> str:
    return _split(text, "")[0]


def secrets_in(words: Sequence[str]) -> list[str]:
    return [secret for before, word in zip(["", *words], words, strict=False) for secret in _split(word, before)[1]]


def _split(word: str, before: str) -> tuple[str, list[str]]:
    """The word with its secrets masked, and those secrets."""
    if re.fullmatch(rf"--?[\w-]*{_NAME}", before, re.IGNORECASE) and re.fullmatch(rf"(?!-){_VALUE}", word):
        return MASK, [word]
    found = []
    for pattern in (*_IN_TEXT, *(_IN_URL if re.match(r"https?://", word) else ())):
        found += [match[2] for match in pattern.finditer(word)]
        word = pattern.sub(rf"\1{MASK}", word)
    return word, found
