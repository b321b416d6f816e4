"""Unified diffs that stay quick for many scattered changes. Standard library only, since the toolkit uses it."""

import difflib
from collections.abc import Iterator, Sequence

WINDOW = 400


class _Windowed(difflib.SequenceMatcher[str]):
    """difflib's time grows with the cube of scattered changes, so it is shown a window of lines at a time."""

    def __init__(self, before: Sequence[str], after: Sequence[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[difflib.Match]:
        before, after, matches = self._before, self._after, list[difflib.Match]()
        old = new = 0
        size = WINDOW
        while old < len(before) and new < len(after):
            window = difflib.SequenceMatcher(None, before[old : old + size], after[new : new + size])
            found = window.get_matching_blocks()[:-1]
            if old + size >= len(before) and new + size >= len(after):
                kept, size = found, 0
            else:  # a match near the window's end may lose to a better one beyond it
                kept = [match for match in found if max(match.a, match.b) < size // 2]
            for match in kept:
                last = matches[-1] if matches else None
                if last and (last.a + last.size, last.b + last.size) == (old + match.a, new + match.b):
                    matches[-1] = last._replace(size=last.size + match.size)
                else:
                    matches.append(difflib.Match(old + match.a, new + match.b, match.size))
            if not size:
                break
            if kept:
                old, new, size = matches[-1].a + matches[-1].size, matches[-1].b + matches[-1].size, WINDOW
            else:
                size *= 2
        return [*matches, difflib.Match(len(before), len(after), 0)]


def hunks(before: Sequence[str], after: Sequence[str]) -> Iterator[str]:
    for group in _Windowed(before, after).get_grouped_opcodes():
        yield f"@@ -{_range(group[0][1], group[-1][2])} +{_range(group[0][3], group[-1][4])} @@"
        for kind, old, old_end, new, new_end in group:
            yield from (f"{' ' if kind == 'equal' else '-'}{line}" for line in before[old:old_end])
            yield from (f"+{line}" for line in after[new:new_end] if kind != "equal")


def _range(start: int, end: int) -> str:
    return str(start + 1) if end - start == 1 else f"{start + (end > start)},{end - start}"
