"""What is settled before a search spends anything: the suites that it runs, and what it is likely to cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from thinkchain_tui.config.files import parse_toml, read_text
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.folder import FOLDER, suite_files
from thinkchain_tui.lab.evals.planning import plan
from thinkchain_tui.lab.evals.request import flagged_settings
from thinkchain_tui.lab.evals.split import Split
from thinkchain_tui.lab.formats.prompt_files import read_prompts
from thinkchain_tui.lab.formats.suite_tables import is_prompt_file
from thinkchain_tui.lab.formats.suites import Suite, read_suite
from thinkchain_tui.lab.improve.options import SYSTEM_PROMPT, ImproveOptions
from thinkchain_tui.lab.improve.suite_runner import SuiteRunner
from thinkchain_tui.lab.improve.writer import TYPICAL_REPLY, Writer
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.estimate import Estimate, last_report
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.shared import Shared

BRIEF_TOKENS, TOKENS_A_RUN = 8000, 1000
"""A typical prompt for the writer without its runs, and what each run adds."""


@dataclass(frozen=True, slots=True)
class SearchCost:
    rewrites: int
    total: Estimate
    proof: Usage
    """The part that the held-out tasks and the other suites take."""


def read_tasks(shared: Shared, path: Path) -> Suite:
    """A suite, or a prompt file as one."""
    if not is_prompt_file(parse_toml(read_text(path), shared.paths.short(path))):
        return read_suite(shared, path)
    prompts = read_prompts(shared, path)
    return Suite(shared.paths.short(path), prompts.tasks, [Variant()], prompts.samples)


async def plan_suite(base: Run, suite: Suite, options: ImproveOptions) -> Evaluation:
    selection = replace(options.selection, settings=flagged_settings(base.shared))
    return await plan(base, replace(suite, variants=[Variant()]), selection, options.jobs)


async def plan_others(base: Run, path: Path, options: ImproveOptions) -> list[Evaluation]:
    """The project's other suites, each with only the tasks that a change might reach."""
    plans = []
    for other in (each for each in suite_files(base.shared.paths) if each.resolve() != path.resolve()):
        try:
            suite = read_tasks(base.shared, other)
            if tasks := [task for task in suite.tasks if _might_reach(options, task)]:
                plans.append(await plan_suite(base, replace(suite, tasks=tasks), options))
        except UserError as error:
            raise UserError(
                f"A change must be checked against {base.shared.paths.short(other)}, which cannot run. "
                f"Fix it, or move it out of {FOLDER}/. {error}"
            ) from error
    return plans


def estimate(runners: Sequence[SuiteRunner], tasks: Split, options: ImproveOptions, writer: Writer) -> SearchCost:
    """The searched suite comes first. It supposes one rewrite a round for each tool, tried on every training task."""
    own, *others = runners
    reports, cost = ReportStore(own.plan.base.shared.paths), Estimate()
    last = last_report(reports, own.plan.suite)
    cost.add_runs(own.evaluation(tasks.held_out), times=2, last=last)
    for other in others:
        cost.add_runs(other.plan, times=2, last=last_report(reports, other.plan.suite))
    proof = cost.usage
    named = {name for task in tasks.training for name in task.named} or own.sent(tasks.training[0]).tools
    tools = len(options.tools or named) if options.changes_tools else 0
    subjects = max(tools + (SYSTEM_PROMPT in options.parts), 1)
    rewrites = subjects * options.rounds
    cost.add_runs(own.evaluation(tasks.training), times=1 + rewrites, last=last)
    cost.in_batches = False
    prompt = min(BRIEF_TOKENS + TOKENS_A_RUN * len(tasks.training) // subjects, writer.room)
    return SearchCost(rewrites, cost.add(writer.name, rewrites, prompt, TYPICAL_REPLY), proof)


def _might_reach(options: ImproveOptions, task: Task) -> bool:
    if SYSTEM_PROMPT in options.parts or task.tools.only is None:
        return True
    return any(options.may_change(name) for name in task.tools.only if name not in task.tools.definitions)
