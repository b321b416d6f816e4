"""Finding descriptions that are nearly the same, without comparing every pair."""

import functools
import itertools
import math
import re
from collections import Counter, defaultdict

ALIKE = 0.8
"""Two that are alike have this share of all their words in common."""
MOST_SHOWN = 3


@functools.lru_cache(maxsize=1)
def find_similar(descriptions: tuple[tuple[str, str], ...]) -> dict[str, list[str]]:
    """From pairs of a name and a description, each name's first few that are alike."""
    words = {name: {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())} for name, text in descriptions}
    uses = Counter(word for each in words.values() for word in each)
    # Such descriptions differ in only a few words, so they share one of the rarest few of each.
    rarest = {
        name: sorted(own, key=lambda word: (uses[word], word))[: math.ceil(len(own) * (1 - ALIKE)) + 1]
        for name, own in words.items()
    }
    holders: defaultdict[str, list[str]] = defaultdict(list)
    for name, rare in rarest.items():
        for word in rare:
            holders[word].append(name)

    def similar_to(name: str) -> list[str]:
        others = dict.fromkeys(itertools.chain.from_iterable(holders[word] for word in rarest[name]))
        alike = (other for other in others if other != name and _are_alike(words[name], words[other]))
        return list(itertools.islice(alike, MOST_SHOWN))

    return {name: similar_to(name) for name in words}


def _are_alike(first: set[str], second: set[str]) -> bool:
    shared = len(first & second)
    return shared >= ALIKE * (len(first) + len(second) - shared)
