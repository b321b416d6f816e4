"""Going back to a stored report: to finish it, to compare with it, or to read its runs."""

from collections.abc import Sequence

from thinkchain_tui.core.conversation import Conversation, NoJournal
from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.core.journal.records import Surroundings
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import JOBS, find_suites, plan
from thinkchain_tui.lab.formats.suites import Suite, read_suite
from thinkchain_tui.lab.report.pairing import TaskMatch, can_compare
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.store import ReportLog, ReportStore
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.inputs import changes_between
from thinkchain_tui.store.journal import read_journal
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.shared import Shared


def unfinished(shared: Shared, suites: list[str]) -> list[ReportLog]:
    """The reports of the latest command, or of the latest that ran one of these suites.

    Those that are complete are among them, since the command's verdict and files must cover them too.
    """
    found = ReportStore(shared.paths).latest_group(suites, lambda message: shared.emit(Alert("warning", message)))
    if not found:
        raise UserError("There is no report to go on with. `thinkchain-tui eval` begins one.")
    if not any(log.report.runs_left for log in found):
        raise UserError(
            f"The latest report, {found[0].report.header.id}, is complete. Leave out --continue for a new one."
        )
    return found[::-1]


async def plan_rest(base: Run, log: ReportLog, jobs: int = JOBS) -> Evaluation:
    """The runs that a report lacks, and those that ended in an error."""
    header = log.report.header
    again = await plan(base, suite_of(base.shared, log.report), header.selection, jobs)
    if (now := again.report.header).fingerprint != header.fingerprint:
        what = changes_between(header.inputs, now.inputs) if header.inputs else "the version of thinkchain-tui"
        raise UserError(
            f"Report {header.id} cannot go on, since its runs must all be of the same code, and this has changed "
            f"since it began: {what}. Put that back, or begin a new report."
        )
    again.write_to(log)
    return again


def pair_up(reports: Sequence[Report], earlier: Sequence[Report], emit: Emit) -> dict[str, Report]:
    """By suite, the earlier report to compare with. Raises UserError if none has anything in common."""
    pairs, comparable = {}, 0
    for header in (report.header for report in reports):
        alike = [each for each in earlier if each.header.suite == header.suite or len(earlier) == len(reports) == 1]
        found = [each for each in alike if can_compare(header, each)]
        comparable += bool(found)
        if alike:  # even with nothing to compare, the report must name the tasks that changed
            pairs[header.suite] = (found or alike)[0]
        if not found:
            why = TaskMatch.of(header, alike[0].header).notes if alike else ()
            missing = f"The earlier report has no graded run of {header.suite}'s tasks and variants."
            emit(Alert("warning", " ".join([missing, *why])))
    if not comparable:
        raise UserError("There is nothing to compare with, so nothing was run. Make a new baseline with --json.")
    return pairs


def conversation_of(shared: Shared, run: RunResult) -> Conversation:
    """A run as it ended, to read. Whatever was done in its conversation since is left out."""
    path = shared.catalogue.find(run.conversation)
    tree = Tree(read_journal(path).entries)
    if run.head and run.head not in tree.entries:
        raise UserError(f"{path} has lost the end of its run.")
    return Conversation(NoJournal(), lambda event: None, tree.path_to(run.head or _start_of(tree)))


def _start_of(tree: Tree) -> str | None:
    """Where a run ends that failed before its first prompt."""
    return next((entry.id for entry in tree.entries.values() if isinstance(entry.record, Surroundings)), None)


def suite_of(shared: Shared, report: Report) -> Suite:
    return read_suite(shared, find_suites(shared.paths, [report.header.suite])[0])
