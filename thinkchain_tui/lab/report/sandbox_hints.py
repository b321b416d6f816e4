"""Reads the sandbox's hints among a run's stored failures. toolbox/sandbox/refusals.py writes them."""

import re
from collections.abc import Iterable

HINT = re.compile(r'The sandbox may be the cause of ".*?": [^`]*`(\w+) =')


def key_hinted(texts: Iterable[str]) -> str:
    """The first key of a suite that a hint among these texts names, if any does."""
    return next((found[1] for text in texts if (found := HINT.search(text))), "")


def refusals_among(hints: Iterable[str]) -> list[str]:
    """Those worth telling of a run that passed. Any mention of its home folder gives one of the others."""
    return [hint for hint in hints if key_hinted([hint]) in ("network", "writable")]
