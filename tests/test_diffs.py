import difflib
import random
import re

import pytest

from thinkchain_tui.diffs import hunks


def patched(before, diff):
    after, position = [], 0
    for line in diff:
        if header := re.match(r"@@ -(\d+)(?:,(\d+))?", line):
            start = int(header[1]) - (header[2] != "0")
            after, position = after + before[position:start], start
        elif line[0] == "+":
            after.append(line[1:])
        else:
            assert before[position] == line[1:]
            after, position = after + ([line[1:]] if line[0] == " " else []), position + 1
    return after + before[position:]


@pytest.mark.parametrize("seed", range(30))
def test_a_diff_applied_to_the_old_text_gives_the_new(seed):
    chance = random.Random(seed)
    before = [f"line {chance.randrange(5000)}" for _ in range(chance.choice([0, 5, 300, 3000]))]
    after = list(before)
    for _ in range(chance.randrange(20)):
        at, sizes = chance.randint(0, len(after)), [0, 1, 1, 3, 700]
        after[at : at + chance.choice(sizes)] = [f"new {chance.random()}" for _ in range(chance.choice(sizes))]
    assert patched(before, hunks(before, after)) == after


def test_scattered_changes_in_a_long_text_show_those_lines_and_no_more():
    before = [f"line {number}" for number in range(20_000)]
    after = [f"{line}!" if number % 10 == 0 else line for number, line in enumerate(before)]
    assert sum(line[0] in "+-" for line in hunks(before, after)) == 4000
    assert list(hunks(before[:50], after[:50])) == list(difflib.unified_diff(before[:50], after[:50], lineterm=""))[2:]
