"""Opens a run as a conversation that can be retried and gone on with, and finds the way back to its report."""

import asyncio

from thinkchain_tui.core.journal.records import Title
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.revisiting import conversation_of
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunKey, RunResult
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.report.text import run_name
from thinkchain_tui.store.journal import JournalFile
from thinkchain_tui.workbench.importing.importer import import_entries
from thinkchain_tui.workbench.reopening.identity import COPY, PREFIX, copy_of, run_behind, surroundings_in
from thinkchain_tui.workbench.workbench import Workbench

NOTE = "This is a copy of {run}."


async def open_run(bench: Workbench, report: Report, run: RunResult) -> None:
    """The run itself is never changed. Its copy is made once, so what was tried in it is there the next time."""
    copy = bench.paths.conversations / f"{copy_of(run.conversation)}.jsonl"
    with bench.unmoved():
        if not copy.exists():
            tree = (await asyncio.to_thread(conversation_of, bench.shared, run)).tree
            journal = JournalFile(copy, bench.paths.project)
            _write_copy(tree, journal, source=run.conversation, name=run_name(report, run))
    await bench.open_conversation(copy.stem, quietly=True)


def _write_copy(tree: Tree, journal: JournalFile, *, source: str, name: str) -> None:
    if surroundings_in(tree):
        tree.add(Title(name))
        journal.write(tree.branch)
    else:  # as an import it at least keeps its model, its system prompt and its tools
        import_entries(tree.branch, journal, source=source, title=name, note=NOTE.format(run=name))


def find_run(bench: Workbench, conversation_id: str) -> tuple[Report, RunResult]:
    report = ReportStore(bench.paths).open(conversation_id.removeprefix(PREFIX).rpartition("-")[0]).report
    if run := next((run for run in report.results.values() if run.conversation == conversation_id), None):
        return report, run
    raise UserError(f"Report {report.header.id} has no run {conversation_id}.")


def origin(bench: Workbench) -> tuple[Report, RunKey] | None:
    """The report and the run that the open conversation is a copy of, if it is one."""
    conversation_id = bench.conversation.journal.id
    if not conversation_id.endswith(COPY):
        return None
    report, run = find_run(bench, run_behind(conversation_id))
    return report, run.key
