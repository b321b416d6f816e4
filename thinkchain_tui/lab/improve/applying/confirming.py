"""Confirms that a suite's tasks now send the texts that were written. An agent's are read from the wire."""

from dataclasses import replace

from thinkchain_tui.core.request.descriptions import descriptions_of
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import unattended_run
from thinkchain_tui.lab.improve.changes import THE_PROMPT, Changes
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.improve.planning import plan_suite, read_tasks
from thinkchain_tui.lab.improve.suite_runner import SuiteRunner
from thinkchain_tui.lab.report.store import ReportStore, new_id


async def confirm_sent(improvement: Improvement, changes: Changes) -> list[str]:
    """Reads the project again, and gives the labels of the texts that differ from what was proved."""
    runner, shared = improvement.runner, improvement.plan.base.shared
    witnesses = {tuple(changes.within(runner.sent(task)).subjects): task.id for task in improvement.tasks.training}
    witnesses.pop((), None)
    await shared.reload_files()
    suite = read_tasks(shared, improvement.path)
    tasks = [task for task in suite.tasks if task.id in witnesses.values()]
    base = replace(await unattended_run(shared), budget=improvement.budget)
    shared.toolbox.sandboxes.for_runs().forget()
    planned = await plan_suite(base, replace(suite, tasks=tasks, repeats=1), improvement.options)
    now = SuiteRunner(planned, ReportStore(shared.paths, f"searches/confirming-{new_id()}"))
    try:
        runs = await now.as_they_stand([task for task in tasks if task.agent.brings_setup])
    finally:
        now.store.clear()
    if failed := next((run for (run,) in runs.values() if run.status == "error"), None):
        raise UserError(f"Once the texts were written, task {failed.task} ended in an error. {failed.failures[0]}")
    sent = {(label, text.strip()) for task in tasks for label, text in _texts(now.sent(task)).items()}
    return [label for label, (_, new) in changes.texts.items() if (label, new.strip()) not in sent]


def _texts(setup: Setup) -> dict[str, str]:
    descriptions = {key: text for spec in setup.tools.values() for key, text in descriptions_of(spec).items()}
    return descriptions | {THE_PROMPT: setup.system}
