"""Finding descriptions that are nearly the same, without comparing every pair."""

import functools
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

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
    holders: defaultdict[str, defaultdict[tuple[int, int], list[str]]] = defaultdict(lambda: defaultdict(list))
    for name, rare in rarest.items():
        for place, word in enumerate(rare):
            holders[word][len(words[name]), place].append(name)

    def candidates(name: str) -> Iterator[str]:
        """Two whose rarest common word stands at these places can share only the words from there on."""
        size = len(words[name])
        for place, word in enumerate(rarest[name]):
            for (other_size, other_place), names in holders[word].items():
                if _is_enough(min(size - place, other_size - other_place), size + other_size):
                    yield from names

    def similar_to(name: str) -> list[str]:
        others = dict.fromkeys(candidates(name))
        alike = (other for other in others if other != name and _are_alike(words[name], words[other]))
        return list(itertools.islice(alike, MOST_SHOWN))

    return {name: similar_to(name) for name in words}


def _are_alike(first: set[str], second: set[str]) -> bool:
    return _is_enough(len(first & second), len(first) + len(second))


def _is_enough(shared: int, both_sizes: int) -> bool:
    return shared >= ALIKE * (both_sizes - shared)
