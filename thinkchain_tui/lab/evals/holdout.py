"""Accounts for each use of a suite's held-out tasks, so that trying again and again cannot buy a lucky verdict."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.folder import FOLDER
from thinkchain_tui.lab.evals.split import prompt_digest
from thinkchain_tui.lab.report.comparison import fewest_to_tell
from thinkchain_tui.lab.report.lines import append_line, read_lines
from thinkchain_tui.lab.report.statistics import SIGNIFICANT, z_score
from thinkchain_tui.lab.run.tasks import Task

MOST_USES = 5
POWER = 0.8
LOST_ANYWAY = 0.015
"""The share of tasks that even a good change is taken to lose."""
FRESH_TASKS = f"`thinkchain-tui draft {FOLDER}/fresh.toml` writes fresh ones."


@dataclass(frozen=True, slots=True)
class HoldoutUse:
    """One use of some held-out tasks, and what it can show."""

    tasks: int
    number: int
    """From 1."""

    @property
    def share(self) -> float:
        """Of the usual allowance for a false verdict. Half of that is for a false gain, so all uses sum to 5%."""
        return 0.5 ** (self.number - 1)

    @property
    def left(self) -> int:
        return MOST_USES - self.number

    @property
    def detectable_gain(self) -> int | None:
        """In points, the smallest gain that would be proved four times in five. None if no gain would."""
        return next((points for points in range(1, 101) if self._would_show(points / 100)), None)

    @property
    def reach(self) -> str:
        """What size of gain these tasks can show, in a sentence."""
        count, fewest = plural(self.tasks, "held-out task"), fewest_to_tell(SIGNIFICANT * self.share)
        if self.tasks < fewest:
            return f"{count} can prove nothing: it takes at least {fewest}, and more for a small gain."
        if gain := self.detectable_gain:
            return f"{count} can show a gain of about {gain} points or more, and will often miss a smaller one."
        return f"{count} can show a gain only if nearly all of them change."

    @property
    def wear(self) -> str:
        """How many uses are gone and left, in a sentence."""
        left = f"{plural(self.left, 'more use')} after this" if self.left else "no use after this"
        if self.number == 1:
            return f"The held-out tasks have {left}, and each needs stronger evidence."
        earlier = plural(self.number - 1, "verdict")
        needs = f"These held-out tasks have given {earlier} before, so this one needs stronger evidence"
        return f"{needs}. They have {left}. {FRESH_TASKS}"

    def _would_show(self, gain: float) -> bool:
        """By the normal form of the sign test, with a correction for whole tasks."""
        changed = min(gain + 2 * LOST_ANYWAY, 1.0)
        to_be_significant = z_score(SIGNIFICANT * self.share) * math.sqrt(self.tasks * changed) + 1
        bad_luck = NormalDist().inv_cdf(POWER) * math.sqrt(self.tasks * (changed - gain**2))
        return self.tasks * gain >= to_be_significant + bad_luck


class HoldoutLog:
    """The uses of a project's held-out tasks. A task is known by its prompt, so a new id or suite does not renew it."""

    def __init__(self, paths: Paths, held_out: Sequence[Task]) -> None:
        self._path = paths.reports / "searches" / "held-out.jsonl"
        self._count = len(held_out)
        self._prompts = set(map(prompt_digest, held_out))

    def next_use(self, name: str = "") -> HoldoutUse:
        """The use that would come next, or the one recorded under that name. Raises UserError if none is left."""
        earlier: dict[str, set[str]] = {}
        for line in read_lines(self._path):
            if line.get("type") == "use":
                if line["proof"] == name:
                    break
                earlier[line["proof"]] = self._prompts.intersection(line["tasks"])
        uses = Counter(prompt for prompts in earlier.values() for prompt in prompts)
        if worn := sum(count >= MOST_USES for count in uses.values()):
            raise UserError(
                f"{worn} of the held-out tasks have been used {MOST_USES} times, so a verdict from them could be "
                f"luck. {FRESH_TASKS}"
            )
        return HoldoutUse(self._count, number=max(uses.values(), default=0) + 1)

    def record(self, name: str) -> HoldoutUse:
        """Counts a use before its runs are made. Work that goes on after a stop gives the same name."""
        self.next_use(name)
        append_line(self._path, {"type": "use", "proof": name, "tasks": sorted(self._prompts)})
        return self.next_use(name)  # another command may have come first
