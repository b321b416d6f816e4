"""A run's journal, with what lets the run go on without its suite: its surroundings and its files."""

import asyncio
import dataclasses
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from thinkchain_tui.core.journal.codec import decode, encode
from thinkchain_tui.core.journal.records import Entry, Import, Json, KeptMock, Record, Reply, Surroundings
from thinkchain_tui.core.journal.tree import chained
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.store import ReportLog
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import SHARED, Variant
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.sandbox.recorder import MOST_BYTES, MOST_BYTES_IF_PASSED, FileRecorder
from thinkchain_tui.workbench.reopening.identity import file_store
from thinkchain_tui.workbench.run import Run

ALWAYS_KEPT = ("model", "thinking", "think_first")
LEFT_TO_THE_PROJECT = (*SHARED, "system_prompt_file", "tools")


class RunJournal:
    """Follows one run, and saves it once it has been graded."""

    def __init__(self, run: TaskRun, task: Task, variant: Variant, access: Access) -> None:
        self.recorder = FileRecorder(run.base.shared.redacted)
        self._run, self._task = run, task
        self._surroundings = _surroundings(run.base, task, variant, access)

    async def note_files(self) -> None:
        """After what changes files outside any call of ours: a setup, or the user's own agent."""
        await self._run.base.workspace.changed_files()
        self._surroundings = replace(self._surroundings, files=self.recorder.files)

    async def note_answer(self) -> None:
        if self._task.agent.brings_setup:
            await self.note_files()

    async def save(self, log: ReportLog, number: int, result: RunResult) -> str:
        """Returns its id. Raises UserError."""
        shared = self._run.base.shared
        opening = [decode(shared.redacted(encode(Entry.new(self._surroundings, time=0)))).record]
        branch = self._run.conversation.tree.branch
        if self._task.agent.brings_setup:  # it goes on as a watched conversation does, with the agent's own requests
            opening.insert(0, _watched(self._task.id, branch))
            branch = list(map(_as_imported, branch))
        run_id = log.keep(number, _beginning_with(opening, branch))
        if self.recorder.has_unsaved:
            room = MOST_BYTES_IF_PASSED if result.status == "passed" else MOST_BYTES
            await asyncio.to_thread(self.recorder.save, file_store(shared.paths, run_id), room)
        return run_id


def _watched(name: str, branch: Sequence[Entry]) -> Import:
    if first := next((entry.record for entry in branch if isinstance(entry.record, Reply)), None):
        return Import(name, first.change.system or "", first.change.defined, first.options, watched=True)
    return Import(name, system="", watched=True)


def _as_imported(entry: Entry) -> Entry:
    return replace(entry, record=replace(entry.record, imported=True)) if isinstance(entry.record, Reply) else entry


def _beginning_with(records: Sequence[Record], branch: Sequence[Entry]) -> list[Entry]:
    began = branch[0].time if branch else time.time()
    return chained([*(Entry.new(record, began) for record in records), *branch])


def _surroundings(base: Run, task: Task, variant: Variant, access: Access) -> Surroundings:
    project = base.shared.paths.project
    mocks = (
        KeptMock(
            tool=each.pattern.tool,
            arguments=each.pattern.arguments,
            where=each.pattern.where,
            result=each.result,
            is_error=each.is_error,
            real=each.real,
        )
        for each in task.mocks
    )
    return Surroundings(
        project=str(project),
        settings=_own_settings(base, task, variant),
        definitions=tuple(task.tools.definitions.values()),
        only=None if base.overlay.only is None else tuple(base.overlay.only),
        descriptions=dict(variant.descriptions),
        extras=dict(variant.extras),
        mocks=tuple(mocks),
        never=task.forbidden,
        workspace=_from(project, task.workspace) if task.workspace else "",
        writable=tuple(map(str, access.writable)),
        readable=tuple(map(str, access.readable)),
        network=access.network,
        shared_servers=access.shared_servers,
    )


def _own_settings(base: Run, task: Task, variant: Variant) -> Json:
    """The rest are left to the project, so that an edit of its system prompt, say, can be retried."""
    shared, used = base.shared, base.settings
    names = [each.name for each in dataclasses.fields(used) if each.name not in LEFT_TO_THE_PROJECT]
    flagged = [name for name in names if shared.preferences.origin(name) == "this run"]
    different = [name for name in names if getattr(used, name) != getattr(shared.settings, name)]
    kept = {name: getattr(used, name) for name in (*ALWAYS_KEPT, *flagged, *different, *task.settings)}
    return kept | dict(variant.settings) | {"tools": dict(variant.tools)}


def _from(project: Path, folder: Path) -> str:
    return str(folder.relative_to(project) if folder.is_relative_to(project) else folder)
