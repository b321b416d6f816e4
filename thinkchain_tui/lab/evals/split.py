"""Divides a suite into the tasks that a change may be fitted to, and those that are held out to prove it."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from thinkchain_tui.lab.run.tasks import Task


@dataclass(frozen=True, slots=True)
class Split:
    training: list[Task]
    held_out: list[Task]
    leaked: int
    """How many tasks are in neither, because their prompt is also that of a held-out task."""


def split(tasks: Sequence[Task]) -> Split:
    """By `split` where any task says "test". Otherwise half of each expected tool's prompts, chosen by a hash."""
    if any(task.labels.split == "test" for task in tasks):
        held_out = [task for task in tasks if task.labels.split == "test"]
    else:
        groups: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        for task in (task for task in tasks if not task.labels.split):
            groups[task.expected or ()].add(prompt_digest(task))
        in_order = [each for tools in sorted(groups) for each in sorted(groups[tools])]
        chosen = set(in_order[1::2])
        held_out = [task for task in tasks if not task.labels.split and prompt_digest(task) in chosen]
    sealed = set(map(prompt_digest, held_out))
    training = [task for task in tasks if prompt_digest(task) not in sealed]
    return Split(training, held_out, len(tasks) - len(training) - len(held_out))


def prompt_digest(task: Task) -> str:
    """The same for two tasks that ask the same thing."""
    said = " ".join([task.prompt, *(turn.text for turn in task.dialogue.later_turns)])
    return hashlib.sha256(" ".join(said.casefold().split()).encode(errors="replace")).hexdigest()[:12]
