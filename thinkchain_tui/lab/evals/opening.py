"""Opens a run as a conversation that can be retried and gone on with, and finds the way back to its report."""

import asyncio

from thinkchain_tui.core.journal.records import Import
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.revisiting import conversation_of
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunKey, RunResult
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.report.text import run_name
from thinkchain_tui.store.journal import JournalFile
from thinkchain_tui.workbench.importing.importer import import_entries
from thinkchain_tui.workbench.workbench import Workbench

PREFIX = "run-"
"""A run's conversation has the id `run-REPORT-NUMBER`."""
NOTE = (
    "This is a copy of {run}, with that run's system prompt. The project's tools are as they are today, and any "
    "other is a definition alone. Calls made from here run in the project's folder, with no mock and no fresh "
    "workspace."
)


async def open_run(bench: Workbench, report: Report, run: RunResult) -> None:
    """The run itself is never changed. Its copy is made once, so what was tried in it is there the next time."""
    name = run_name(report, run)
    copy = bench.paths.conversations / f"{run.conversation.removeprefix(PREFIX)}-copy.jsonl"
    with bench.unmoved():
        if not copy.exists():
            entries = (await asyncio.to_thread(conversation_of, bench.shared, run)).tree.branch
            journal = JournalFile(copy, bench.paths.project)
            import_entries(entries, journal, source=run.conversation, title=name, note=NOTE.format(run=name))
    await bench.open_conversation(copy.stem)


def find_run(bench: Workbench, conversation_id: str) -> tuple[Report, RunResult]:
    report = ReportStore(bench.paths).open(conversation_id.removeprefix(PREFIX).rpartition("-")[0]).report
    if run := next((run for run in report.results.values() if run.conversation == conversation_id), None):
        return report, run
    raise UserError(f"Report {report.header.id} has no run {conversation_id}.")


def origin(bench: Workbench) -> tuple[Report, RunKey] | None:
    """The report and the run that the open conversation is a copy of, if it is one."""
    match bench.conversation.tree.branch:
        case [first, *_] if isinstance(first.record, Import) and bench.conversation.journal.id.endswith("-copy"):
            report, run = find_run(bench, first.record.file)
            return report, run.key
    return None
