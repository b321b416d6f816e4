"""Regular expressions from schemas and case files. `re` cannot be stopped, and one bad pattern would freeze the app."""

import re

from thinkchain_tui import lazy
from thinkchain_tui.errors import UserError

SECONDS = 1.0
EMPTY_CLASS = re.compile(r"(?<!\\)\[\^?\]")
"""In JavaScript `[^]` and `[]` are whole classes. Python reads on to the next bracket."""


def is_readable(pattern: str) -> bool:
    """Whether a schema's pattern, which is written for JavaScript, can be applied here."""
    try:
        lazy.regex.compile(pattern)
    except (lazy.regex.error, ValueError, OverflowError):
        return False
    return not EMPTY_CLASS.search(pattern)


def matches(pattern: str, text: str) -> bool:
    """Whether the pattern occurs in the text. Raises UserError if the pattern cannot be read, or takes too long."""
    try:
        return lazy.regex.search(pattern, text, timeout=SECONDS, concurrent=True) is not None
    except lazy.regex.error as error:
        raise UserError(f"the pattern /{pattern}/ is not valid: {error}") from error
    except TimeoutError:
        raise UserError(f"the pattern /{pattern}/ took over {SECONDS:g} second. Avoid repeats within repeats") from None
