"""What counts as a secret, and how each kind is kept out of sight.

What is only shown (a log, a command, a URL) is judged by wide rules, since hiding too much there costs little. What is
stored (a journal, a case) is judged by narrow ones, since a word lost there changes what is sent or replayed.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from thinkchain_tui.core.values import map_texts

MASK, REDACTED = "***", "[redacted]"
# Shorter values are placeholders, and would match ordinary words.
SHORTEST_IN_LOG, SHORTEST_IN_CASE, SHORTEST_IN_JOURNAL = 6, 8, 16
SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth|credential|cookie|bearer", re.IGNORECASE)
_SECRET_WORD = r"(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)($|_)"
_SHAPES = (
    r"\bsk-[\w-]{20,}",
    r"\b(?:gh[pousr]|github_pat)_\w{20,}",
    r"\bxox[abprs]-[\w-]{10,}",
    r"\bAKIA[0-9A-Z]{16}\b",
    r"(?<=Bearer )[\w.~+/=-]{16,}",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
)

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


def redacted(value: Any, secrets: Sequence[str]) -> Any:
    """The same JSON value with none of the secrets in it."""

    def without_secrets(text: str) -> str:
        for secret in secrets:
            text = text.replace(secret, REDACTED)
        return text

    return map_texts(without_secrets, value)


def case_secrets(variables: Mapping[str, str], known: Sequence[str]) -> re.Pattern[str]:
    """Matches what no case may hold: the known secrets, those among the variables, and any of a common shape."""
    named = (value.strip() for name, value in variables.items() if re.search(_SECRET_WORD, name, re.IGNORECASE))
    secrets = {*known, *(value for value in named if len(value) >= SHORTEST_IN_CASE)}
    return re.compile("|".join([*map(re.escape, sorted(secrets, key=len, reverse=True)), *_SHAPES]))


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
