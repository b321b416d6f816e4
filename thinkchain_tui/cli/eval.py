"""`thinkchain-tui eval`: run whole tasks, grade them, and report."""

import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import find_paths, output, run_headless, warn
from thinkchain_tui.cli.lab_flags import batch_flag, jobs_flag, max_cost_flag, name_or_path, side_model_flags, vary_flag
from thinkchain_tui.cli.output_files import output_option
from thinkchain_tui.cli.progress import evaluation_bar
from thinkchain_tui.config.files import write_file
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.folder import suite_files
from thinkchain_tui.lab.evals.planning import access_of
from thinkchain_tui.lab.evals.request import EvalRequest, flagged_settings, prepare
from thinkchain_tui.lab.evals.revisiting import conversation_of
from thinkchain_tui.lab.report.as_json import report_json
from thinkchain_tui.lab.report.export import FORMATS, export
from thinkchain_tui.lab.report.report import Report, exit_code
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.report.text import listing
from thinkchain_tui.lab.run.tasks import MOST_SAMPLES
from thinkchain_tui.store.journal import json_line
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.shared import Shared
from thinkchain_tui.workbench.workbench import Workbench

LISTED = 30


@click.command("eval")
@click.argument("suites", metavar="[SUITE]...", nargs=-1, type=name_or_path(suite_files))
@click.option("--repeats", type=click.IntRange(1, MOST_SAMPLES), help="Runs of each task, in place of the suite's.")
@click.option("--task", "tasks", multiple=True, metavar="ID", help="Only this task. Repeatable.")
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only the tasks with this tag. Repeatable.")
@click.option(
    "--split",
    type=click.Choice(["train", "test"], case_sensitive=False),
    help="Only that part. test shows none of its tasks, and counts as a use of them.",
)
@vary_flag
@jobs_flag
@max_cost_flag
@side_model_flags
@click.option("--against", metavar="REPORT", help="Compare with this report, by id or JSON file. Worse exits with 1.")
@click.option("--regrade", metavar="ID", help="Grade that report's runs by today's suite.")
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
    names = ("repeats", "tasks", "tags", "judge_model", "user_model", "batch", "record", "replay")
    selection = Selection(vary=flags["axes"], split=flags["split"] or "", **{name: flags[name] for name in names})
    shapes_runs = launch.settings.keys() - {"base_url"} or replace(selection, judge_model="") != Selection()
    if flags["regrade"] and (launch.resume is not None or shapes_runs):
        raise click.UsageError("--regrade takes a report's runs as they are, so nothing can choose or change them.")
    options = {name: flags[name] for name in ("jobs", "max_cost", "against", "regrade")}
    files = {kind: flags[kind] for kind in FORMATS if flags[kind]}

    async def evaluate(bench: Workbench) -> int:
        flagged = replace(selection, settings=flagged_settings(bench.shared))
        work = await prepare(bench.shared, EvalRequest(suites, flagged, resume=launch.resume, **options))
        at_cap = None
        try:
            await work.run(evaluation_bar)
        except OverBudget as error:
            at_cap = error
        except UserError as error:
            warn(f"Error: {error}")
        finally:  # however the work ends, its reports are written
            _print(work.reports, as_json=as_json)
            is_written = _write(work.reports, files, bench.shared)
            if at_cap:  # it says how to go on
                warn(f"Error: {at_cap}")
            elif not all(report.is_complete for report in work.reports):
                warn("No finished run is lost. To make the rest: thinkchain-tui eval --continue")
        return exit_code(work.reports) if is_written else 1

    loading = access_of(find_paths(), suites)
    asks_model = selection.asks_model and not flags["regrade"]
    run_headless(replace(launch, resume=None, loading=loading), evaluate, asks_model=asks_model)


def _print(reports: Sequence[Report], *, as_json: bool) -> None:
    for report in reports:
        (warn if as_json else output)(report.summary() + "\n")
        if as_json:
            output(json_line(report_json(report.findings)))


def _write(reports: Sequence[Report], files: Mapping[str, Path], shared: Shared) -> bool:
    """Returns whether every file could be written. One that cannot does not stop the others."""
    is_written = True
    for kind, path in files.items():
        findings = [report.findings for report in reports]
        try:
            write_file(path, export(kind, findings, lambda run: conversation_of(shared, run).transcript))
        except UserError as error:
            warn(f"Error: {error}")
            is_written = False
    return is_written


def _list_reports(store: ReportStore) -> None:
    if reports := [log.report for log in itertools.islice(store.logs(warn), LISTED)]:
        output(plain_text([listing(reports, time.time())]))
    elif not store.ids():
        warn("This folder has no report yet.")
