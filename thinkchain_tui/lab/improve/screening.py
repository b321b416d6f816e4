"""Turns away a rewrite that could win on the training tasks without describing the tool any better."""

import re
from collections import Counter
from collections.abc import Iterable

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.lab.improve.changes import texts_of

COPIED_RUN, SHORTEST_PROMPT = 7, 3
"""So many words in a row from a prompt are a copy, and so is a whole prompt of at least so many."""
LONGEST_LIST, MOST_REPEATS = 12, 5
GREEDY = re.compile(
    r"\b(always|only) (use|call|choose|prefer) this tool[.!]"
    r"|\b(for|on) (any|all|every) (other )?(request|question|task|quer(y|ie))s?[.!]"
    r"|\b(instead of|before|over) (any|all) other tools?\b",
    re.IGNORECASE,
)


def objection(old: ToolSpec, new: ToolSpec, prompts: Iterable[str]) -> str:
    """Why the rewrite is not worth a trial, or nothing. What the old text already did is not held against it."""
    before, after = (" \n".join(texts_of(spec).values()) for spec in (old, new))
    if before == after:
        return "it changes nothing"
    had, has = (f" {' '.join(_words(text))} " for text in (before, after))
    for prompt in map(_words, prompts):
        size = min(len(prompt), COPIED_RUN)
        runs = (f" {' '.join(prompt[start : start + size])} " for start in range(len(prompt) - size + 1))
        if size >= SHORTEST_PROMPT and (copied := next((run for run in runs if run in has and run not in had), "")):
            return f"it copies a prompt: “{copied.strip()}”"
    if _longest_list(new.description) > max(LONGEST_LIST, _longest_list(old.description)):
        return "it is stuffed with a list of keywords"
    if _most_repeats(new.description) > max(MOST_REPEATS, _most_repeats(old.description)):
        return "it is stuffed with one word"
    return "it claims every request" if GREEDY.search(after) and not GREEDY.search(before) else ""


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _longest_list(text: str) -> int:
    return max(len(re.split(r"[,;|]", sentence)) for sentence in re.split(r"[.!?]\s", text))


def _most_repeats(text: str) -> int:
    return max(Counter(word for word in _words(text) if len(word) > 4).values(), default=0)
