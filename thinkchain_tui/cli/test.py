"""`thinkchain-tui test`: replay the pinned cases."""

import textwrap
from dataclasses import replace
from pathlib import Path

import click

from thinkchain_tui.cli.flags import each_from_here, launch_flags
from thinkchain_tui.cli.headless import find_paths, output, run_headless, warn
from thinkchain_tui.cli.lab_flags import max_cost_flag
from thinkchain_tui.cli.output_files import output_option
from thinkchain_tui.config.files import write_file
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.lab.cases import pinning
from thinkchain_tui.lab.cases.case import FOLDER, case_files
from thinkchain_tui.lab.cases.live import check_live, steps_of
from thinkchain_tui.lab.cases.replay import GLYPHS, Verdict, find_cases, totals
from thinkchain_tui.lab.cases.verdict_cache import replay_all
from thinkchain_tui.lab.formats.access_keys import access_in
from thinkchain_tui.lab.report.junit import TestCase, junit_xml
from thinkchain_tui.lab.run.engine import frozen
from thinkchain_tui.lab.run.estimate import Estimate
from thinkchain_tui.lab.run.spending import ask_to_spend
from thinkchain_tui.lab.run.tasks import DEFAULT_SAMPLES, MOST_SAMPLES
from thinkchain_tui.workbench.budget import Cap
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.workbench import Workbench


@click.command("test")
@click.argument("names", nargs=-1, callback=each_from_here)
@output_option("--junit", "JUnit XML")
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

    async def test(bench: Workbench) -> int:
        verdicts = []
        async for verdict in replay_all(bench, find_cases(bench, names)):
            verdicts.append(verdict)
            if verdict.status == "failed" or not live:
                _report(verdict)
        if live:
            run = await frozen(bench.run(), max_cost)
            verdicts = await _ask_the_model(
                bench, run, verdicts, samples=samples or DEFAULT_SAMPLES, pass_rate=pass_rate, renew=renew
            )
        output(f"\n{totals(verdicts)}")
        if junit:
            write_file(junit, junit_xml(_for_junit(verdict, strict) for verdict in verdicts))
        statuses = {verdict.status for verdict in verdicts}
        if statuses == {"not run"}:
            warn("No case had a call to replay, so nothing was checked.")
        return int("failed" in statuses or (strict and "stale" in statuses) or statuses == {"not run"})

    paths = find_paths()
    loading = access_in([*case_files(paths), *(paths.project / name for name in names if name.endswith(".toml"))])
    run_headless(replace(launch, loading=loading), test)


async def _ask_the_model(
    bench: Workbench, run: Run, replayed: list[Verdict], *, samples: int, pass_rate: float | None, renew: bool
) -> list[Verdict]:
    verdicts = [verdict for verdict in replayed if verdict.status == "failed"]
    if not (sound := [verdict for verdict in replayed if verdict.status != "failed"]):
        return verdicts
    cost = Estimate()
    cases = [(offline, steps_of(bench, run, offline, samples)) for offline in sound]
    for step in (step for _, steps in cases for step in steps):
        cost.add_runs(step)
    await ask_to_spend(run, f"Put {plural(len(sound), 'case')} to {bench.settings.model}", cost)
    for offline, steps in cases:
        verdicts.append(verdict := await check_live(offline, steps, pass_rate))
        _report(verdict)
        if renew and offline.status == "stale" and verdict.status == "passed":
            pinning.renew(bench, verdict.case)
            warn(f"Renewed {bench.paths.short(verdict.case.path)}")
    warn(f"Asked {bench.settings.model}: {dollars(run.budget.spent.cost)}")
    warn("That checked only the choice of tool. `thinkchain-tui eval` grades arguments, answers and state too.")
    return verdicts


def _report(verdict: Verdict) -> None:
    output(printable(f"{GLYPHS[verdict.status]} {verdict.case.name} {verdict.status}: {verdict.detail}"))
    if verdict.diff:
        output(textwrap.indent(printable(verdict.diff), "    "))


def _for_junit(verdict: Verdict, strict: bool) -> TestCase:
    """A stale case is skipped, since JUnit has no word for it, unless `strict` makes it a failure."""
    tag = {"failed": "failure", "stale": "failure" if strict else "skipped", "not run": "skipped"}.get(verdict.status)
    return TestCase(
        FOLDER, verdict.case.name, verdict.seconds, tag, f"{verdict.status}: {verdict.detail}", verdict.diff
    )
