"""Which runs a report's comparisons set side by side."""

from collections.abc import Iterator
from dataclasses import dataclass

from thinkchain_tui.core.text.figures import first_few, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.comparison import Pair, Pairs
from thinkchain_tui.lab.report.results import Header, Results, TaskOutline

NAMES_SHOWN = 10


@dataclass(frozen=True, slots=True)
class TaskMatch:
    """How a report's tasks relate to an earlier report's. Only unchanged tasks are paired, whatever their ids."""

    paired: dict[str, str]
    """By a task's id, its id in the earlier report."""
    changed: tuple[str, ...]
    added: tuple[str, ...]
    dropped: tuple[str, ...]
    by_id: bool
    """One of the reports has no digests, so an edited task cannot be told from an unchanged one."""

    @classmethod
    def of(cls, header: Header, earlier: Header) -> "TaskMatch":
        by_id = not all(task.digest for task in (*header.tasks, *earlier.tasks))

        def content(task: TaskOutline) -> str:
            return task.id if by_id else task.digest

        unpaired = {task.id: content(task) for task in earlier.tasks}
        paired = {task.id: task.id for task in header.tasks if unpaired.get(task.id) == content(task)}
        spare = {digest: name for name, digest in unpaired.items() if name not in paired}
        for task in header.tasks:
            if task.id not in paired and content(task) in spare:
                paired[task.id] = spare.pop(content(task))
        for name in paired.values():
            del unpaired[name]
        left = [task.id for task in header.tasks if task.id not in paired]
        changed = tuple(name for name in left if unpaired.pop(name, None))
        added = tuple(sorted(set(left).difference(changed)))
        return cls(paired=paired, changed=changed, added=added, dropped=tuple(unpaired), by_id=by_id)

    @property
    def notes(self) -> Iterator[str]:
        """Names each task that was not compared as it stands."""
        renamed = tuple(f"{old} → {new}" for new, old in self.paired.items() if old != new)
        kinds = {
            "changed since the earlier report, so not compared": self.changed,
            "not in the earlier report, so not compared": self.added,
            "only in the earlier report": self.dropped,
            "renamed since the earlier report": renamed,
        }
        for what, names in kinds.items():
            if names:
                listed = first_few([one_line(name, 80) for name in names], NAMES_SHOWN)
                yield f"{plural(len(names), 'task')} {what}: {listed}."
        if self.by_id:
            yield "Tasks are paired by id, since an older version wrote a report. An edited task would go unnoticed."


def can_compare(header: Header, earlier: Results) -> bool:
    """Whether the earlier report graded any of these tasks, as they are now, under any of these variants."""
    tasks = set(TaskMatch.of(header, earlier.header).paired.values())
    graded = (run for run in earlier.results.values() if run.status != "error")
    return any(run.task in tasks and run.variant in header.variants for run in graded)


def with_first_variant(report: Results) -> dict[str, Pairs]:
    """By each variant after the first, its tasks beside the first's."""
    first, *others = report.header.variants
    before = report.scores(first) if others else {}
    return {name: {task: Pair(before[task], after) for task, after in report.scores(name).items()} for name in others}


def with_earlier(report: Results, earlier: Results | None) -> dict[str, Pairs]:
    """By each variant that both reports have, its unchanged tasks beside the earlier report's."""
    if not earlier:
        return {}
    paired = TaskMatch.of(report.header, earlier.header).paired
    found: dict[str, Pairs] = {}
    for name in report.header.variants:
        if name in earlier.header.variants:
            before, after = earlier.scores(name), report.scores(name)
            found[name] = {task: Pair(before[old], after[task]) for task, old in paired.items()}
    return found
