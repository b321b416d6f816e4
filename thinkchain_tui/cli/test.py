"""`thinkchain-tui test`: replay the pinned cases."""

import textwrap
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import click

from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import find_paths, output, run_headless, warn
from thinkchain_tui.cli.lab_flags import max_cost_flag, name_or_path
from thinkchain_tui.cli.output_files import output_option
from thinkchain_tui.config.files import write_file
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.lab.cases import pinning
from thinkchain_tui.lab.cases.case import FOLDER, case_files, find_cases
from thinkchain_tui.lab.cases.live import LiveCheck
from thinkchain_tui.lab.cases.replay import replay_all, replay_report
from thinkchain_tui.lab.cases.states import CaseState, totals
from thinkchain_tui.lab.formats.access_keys import access_in
from thinkchain_tui.lab.report.as_json import report_json
from thinkchain_tui.lab.report.junit import TestCase, junit_xml
from thinkchain_tui.lab.report.report import exit_code
from thinkchain_tui.lab.run.engine import frozen
from thinkchain_tui.lab.run.estimate import Estimate
from thinkchain_tui.lab.run.spending import ask_to_spend
from thinkchain_tui.lab.run.tasks import DEFAULT_SAMPLES, MOST_SAMPLES
from thinkchain_tui.store.journal import json_line
from thinkchain_tui.workbench.budget import Cap
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.workbench import Workbench


@click.command("test")
@click.argument("names", nargs=-1, type=name_or_path(case_files))
@output_option("--junit", "JUnit XML")
@click.option("--json", "as_json", is_flag=True, help="Print the report as a line of JSON.")
@click.option("--strict", is_flag=True, help="Count a stale case as a failure.")
@click.option(
    "--live",
    is_flag=True,
    help="Also check the model's choice of tool, and nothing else (see eval). This spends money.",
)
@click.option("--samples", type=click.IntRange(1, MOST_SAMPLES), help=f"With --live: per step. [{DEFAULT_SAMPLES}]")
@click.option("--pass-rate", type=click.FloatRange(0, 1), help="With --live: instead of each case's own.")
@click.option("--renew", is_flag=True, help="With --live: rewrite a stale case that passes, so that it is fresh.")
@max_cost_flag
@launch_flags
def command(
    launch: Launch,
    names: tuple[str, ...],
    junit: Path | None,
    as_json: bool,
    strict: bool,
    live: bool,
    samples: int | None,
    pass_rate: float | None,
    renew: bool,
    max_cost: Cap | None,
) -> None:
    """Replay the cases in tool_cases/, or those in NAMES, with no key and no model.

    Exits with 1 if a case fails, or if none could be checked.
    """
    if not live and (samples or renew or max_cost or pass_rate is not None):
        raise click.UsageError("--samples, --pass-rate, --renew and --max-cost go with --live.")

    say = warn if as_json else output

    async def test(bench: Workbench) -> int:
        replays, states = [], []

        def show(state: CaseState) -> None:
            states.append(state)
            say(printable(state.line))
            if state.diff:
                say(textwrap.indent(printable(state.diff), "    "))

        async for each in replay_all(bench.side_run("app"), find_cases(bench.paths, names)):
            replays.append(each)
            if each.result.status != "passed" or not live:
                show(each.state)
        if live:
            run = await frozen(bench.run(), max_cost)
            check = LiveCheck(run, replays, samples=samples or DEFAULT_SAMPLES, rate=pass_rate)
            await _ask_the_model(run, check, show, renew=renew)
        report = check.report if live else replay_report(replays, strict=strict)
        say(f"\n{totals(states)}")
        if as_json:
            output(json_line({**report_json(report.findings), "cases": list(map(asdict, states))}))
        if junit:
            write_file(junit, junit_xml(_for_junit(state, strict=strict) for state in states))
        if not report.planned:
            warn("No case had a call to replay, so nothing was checked.")
        return exit_code([report])

    paths = find_paths()
    loading = access_in([*case_files(paths), *(paths.project / name for name in names if name.endswith(".toml"))])
    run_headless(replace(launch, loading=loading), test)


async def _ask_the_model(run: Run, check: LiveCheck, show: Callable[[CaseState], None], *, renew: bool) -> None:
    if not check.sampled:
        return
    cost = Estimate()
    for evaluation in check.evaluations:
        cost.add_runs(evaluation)
    await ask_to_spend(run, f"Put {plural(len(check.sampled), 'case')} to {run.settings.model}", cost)
    for replayed in check.sampled:
        show(state := await check.check(replayed))
        if renew and replayed.redefined and state.status == "passed":
            pinning.renew(replayed.case.path, run.shared.paths, run.tools.loaded)
            warn(f"Renewed {run.shared.paths.short(replayed.case.path)}")
    warn(f"Asked {run.settings.model}: {dollars(run.budget.spent.cost)}")
    warn("That checked only the choice of tool. `thinkchain-tui eval` grades arguments, answers and state too.")


def _for_junit(state: CaseState, *, strict: bool) -> TestCase:
    """A stale case is skipped, since JUnit has no word for it, unless `strict` makes it a failure."""
    tags = {"failed": "failure", "error": "error", "stale": "failure" if strict else "skipped", "not run": "skipped"}
    return TestCase(
        group=FOLDER,
        name=state.name,
        seconds=state.seconds,
        outcome=tags.get(state.status),
        message=f"{state.status}: {state.detail}",
        details=state.diff,
    )
