"""`thinkchain-tui eval`: run whole tasks, grade them, and report."""

import itertools
import time
from collections.abc import Awaitable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import click

from thinkchain_tui.cli.flags import each_from_here, launch_flags
from thinkchain_tui.cli.headless import find_paths, output, run_headless, warn
from thinkchain_tui.cli.lab_flags import batch_flag, jobs_flag, max_cost_flag, side_model_flags, vary_flag
from thinkchain_tui.cli.output_files import output_option
from thinkchain_tui.cli.progress import ProgressBar
from thinkchain_tui.config.files import write_file
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import Plan, access_of, agree, find_suites, plan, selected, unattended_run
from thinkchain_tui.lab.evals.regrading import Regrading
from thinkchain_tui.lab.evals.revisiting import conversation_of, pair_up, plan_rest, unfinished
from thinkchain_tui.lab.formats.suites import read_suite
from thinkchain_tui.lab.report.as_json import report_json
from thinkchain_tui.lab.report.export import FORMATS, export
from thinkchain_tui.lab.report.report import Report, exit_code, judge_together
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.lab.report.store import ReportLog, ReportStore
from thinkchain_tui.lab.report.text import listing
from thinkchain_tui.lab.run.tasks import MOST_SAMPLES
from thinkchain_tui.store.journal import json_line
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.workbench import Workbench

LISTED = 30


@click.command("eval")
@click.argument("suites", metavar="[SUITE]...", nargs=-1, callback=each_from_here)
@click.option("--repeats", type=click.IntRange(1, MOST_SAMPLES), help="Runs of each task, in place of the suite's.")
@click.option("--task", "tasks", multiple=True, metavar="ID", help="Only this task. Repeatable.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only the tasks with this tag. Repeatable.")
@vary_flag
@jobs_flag
@max_cost_flag
@side_model_flags
@click.option("--against", metavar="REPORT", help="Compare with this report, by id or JSON file. Worse exits with 1.")
@click.option("--regrade", "regraded", metavar="ID", help="Grade that report's runs by today's suite.")
@batch_flag
@click.option(
    "--record", is_flag=True, help="Save the model's replies beside the suite. With --replay: those it lacks."
)
@click.option("--replay", is_flag=True, help="Use the saved replies, with no key and no cost. All else really runs.")
@click.option("--list", "lists", is_flag=True, help="List this folder's reports, and run nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print each report as a line of JSON.")
@output_option("--junit", "JUnit XML")
@output_option("--html", "one offline page, with charts and every transcript,")
@output_option("--markdown", "a summary for a pull request")
@launch_flags
def command(launch: Launch, suites: tuple[str, ...], lists: bool, as_json: bool, **flags: Any) -> None:
    """Run and grade the tasks of every suite in evals/, or of each SUITE.

    Without --yes it gives the estimate and names the tools that would really run. --continue and --resume ID finish a
    report that was stopped. Exits with 1 below a suite's pass_rate, on an error, or if worse than --against.
    """
    if lists:
        _list_reports(ReportStore(find_paths()))
        return
    request = _Request.of(launch, suites, flags)

    async def evaluate(bench: Workbench) -> int:
        base = await unattended_run(bench, flags["max_cost"])
        writer = _Writer(bench, flags["against"], as_json, {kind: flags[kind] for kind in FORMATS if flags[kind]})
        stopped = request.stopped(bench)
        if regrading := request.regrading(bench, base, stopped):
            writer.find_earlier([regrading.old])
            await regrading.agree()
            return await _carry_out(regrading.run(), [regrading.report], writer)
        plans = await request.plans(bench, base, stopped)
        writer.find_earlier([each.report for each in plans])
        await agree(bench, plans)
        return await _carry_out(_run_each(plans), [each.report for each in plans], writer)

    loading = access_of(find_paths(), suites)
    asks_model = request.selection.asks_model and not request.regraded
    run_headless(replace(launch, resume=None, loading=loading), evaluate, asks_model=asks_model)


async def _run_each(plans: Sequence[Plan]) -> None:
    for each in plans:
        with ProgressBar(each.evaluation):
            await each.evaluation.run()


async def _carry_out(work: Awaitable[None], reports: Sequence[Report], writer: "_Writer") -> int:
    """However the work ends, its reports are written. Returns the exit code."""
    at_cap = None
    try:
        await work
    except OverBudget as error:
        at_cap = error
    except UserError as error:
        warn(f"Error: {error}")
    finally:
        code = writer.write(reports)
        if at_cap:  # it says how to go on
            warn(f"Error: {at_cap}")
        elif not all(report.is_complete for report in reports):
            warn("No finished run is lost. To make the rest: thinkchain-tui eval --continue")
    return code


def _list_reports(store: ReportStore) -> None:
    if reports := [log.report for log in itertools.islice(store.logs(warn), LISTED)]:
        output(plain_text([listing(reports, time.time())]))
    elif not store.ids():
        warn("This folder has no report yet.")


@dataclass(frozen=True, slots=True)
class _Request:
    """Which runs the command line asks for."""

    suites: tuple[str, ...]
    selection: Selection
    resume: str | None
    jobs: int
    regraded: str | None

    @classmethod
    def of(cls, launch: Launch, suites: tuple[str, ...], flags: dict[str, Any]) -> "_Request":
        names = ("repeats", "tasks", "tags", "judge_model", "user_model", "batch", "record", "replay")
        selection = Selection(vary=flags["axes"], **{name: flags[name] for name in names})
        shapes_runs = launch.settings.keys() - {"base_url"} or replace(selection, judge_model="") != Selection()
        if flags["regraded"] and (launch.resume is not None or shapes_runs):
            raise click.UsageError("--regrade takes a report's runs as they are, so nothing can choose or change them.")
        return cls(suites, selection, launch.resume, flags["jobs"], flags["regraded"])

    def regrading(self, bench: Workbench, base: Run, stopped: Sequence[ReportLog]) -> Regrading | None:
        if self.regraded:
            old = ReportStore(bench.paths).open(self.regraded).report
            if self._suite_names(bench) not in ([], [old.header.suite]):
                raise UserError(f"Report {old.header.id} is of {old.header.suite}. Name that suite alone, or none.")
            return Regrading.of(bench, base, old, self.selection.judge_model)
        return Regrading.rest_of(bench, base, stopped[0]) if stopped and stopped[0].report.header.regrades else None

    async def plans(self, bench: Workbench, base: Run, stopped: Sequence[ReportLog]) -> list[Plan]:
        if stopped:
            return [await plan_rest(bench, base, log, self.jobs) for log in stopped]
        suites = [read_suite(bench, path) for path in find_suites(bench.paths, self.suites)]
        tasks = [task for suite in suites for task in suite.tasks]
        known = {"task": {task.id for task in tasks}, "tag": {tag for task in tasks for tag in task.tags}}
        for kind, wanted in (("task", self.selection.tasks), ("tag", self.selection.tags)):
            if unknown := [name for name in wanted if name not in known[kind]]:
                raise UserError(f"There is no {kind} {unknown[0]} in {', '.join(suite.name for suite in suites)}.")
        flagged = {"system_prompt" if name == "system_prompt_file" else name for name in bench.launch.settings} - {
            "base_url"
        }
        selection = replace(self.selection, settings={name: getattr(base.settings, name) for name in flagged})
        return [await plan(base, suite, selection, self.jobs) for suite in suites if selected(suite, selection)]

    def stopped(self, bench: Workbench) -> list[ReportLog]:
        """The reports that --continue or --resume asks to finish."""
        if self.resume is None:
            return []
        logs = (
            [ReportStore(bench.paths).open(self.resume)] if self.resume else unfinished(bench, self._suite_names(bench))
        )
        given, default = asdict(self.selection), asdict(Selection())
        for stored in (asdict(log.report.header.selection) for log in logs):
            differs = any(stored["settings"].get(name, value) != value for name, value in bench.launch.settings.items())
            if differs or any(given[name] not in (default[name], stored[name]) for name in given):
                raise UserError("A report goes on with the flags that it began with. Leave out those that differ.")
        return logs

    def _suite_names(self, bench: Workbench) -> list[str]:
        return [bench.paths.short(path) for path in find_suites(bench.paths, self.suites)] if self.suites else []


class _Writer:
    """Prints the reports, and writes the files that were asked for."""

    def __init__(self, bench: Workbench, against: str | None, as_json: bool, files: dict[str, Path]) -> None:
        self._bench, self._against, self._as_json, self._files = bench, against, as_json, files
        self._earlier: dict[str, Report] = {}

    def find_earlier(self, reports: Sequence[Report]) -> None:
        """Done before anything is spent, so that a wrong name costs nothing."""
        if self._against:
            self._earlier = pair_up(reports, ReportStore(self._bench.paths).earlier(self._against), self._bench.emit)

    def write(self, reports: Sequence[Report]) -> int:
        """Returns the exit code."""
        judge_together(reports, self._earlier)
        suites, code = [report.findings for report in reports], exit_code(reports)
        for report, findings in zip(reports, suites, strict=True):
            (warn if self._as_json else output)(report.summary() + "\n")
            if self._as_json:
                output(json_line(report_json(findings)))
        for kind, path in self._files.items():
            try:
                write_file(path, export(kind, suites, lambda run: conversation_of(self._bench, run).transcript))
            except UserError as error:  # the other files may still be written
                warn(f"Error: {error}")
                code = 1
        return code
