"""`thinkchain-tui trials`: how often each prompt of a file draws the tool that it should."""

import asyncio
import dataclasses
import json
import os
import sys
import time
from pathlib import Path

import click

from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import output, run_headless, warn
from thinkchain_tui.config.files import ConfigError, write_object
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.prompt_files import Variant, read_prompts, variants
from thinkchain_tui.lab.probes import Probe, keep_agent_from_tools
from thinkchain_tui.lab.report.statistics import wilson
from thinkchain_tui.lab.samples import Tally, compare
from thinkchain_tui.lab.sampling import MOST_SAMPLES, Sampler
from thinkchain_tui.lab.spending import Estimate, Purse
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

FORMAT = 1
VARY = "Try each value: model=sonnet,haiku, effort=low,high, think-first=on,off, or a tool, as in think=on,off."


@click.command("trials")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--vary", "axes", multiple=True, metavar="NAME=A,B", help=f"{VARY} Repeat it for every combination.")
@click.option("--samples", type=click.IntRange(1, MOST_SAMPLES), help="For each prompt and variant.")
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON, with every sample.")
@launch_flags
def command(launch: Launch, file: Path, axes: tuple[str, ...], samples: int | None, as_json: bool) -> None:
    """Sample the model's choice for each prompt in FILE. No tool runs.

    Without --yes it only gives the estimate. Exits with 1 if a prompt falls below the file's pass_rate.
    """

    async def run(bench: Workbench) -> int:
        keep_agent_from_tools(bench)
        prompts, purse, cost = read_prompts(bench, file), Purse(bench), Estimate()
        count, grid = samples or prompts.samples, _variants(bench, axes)
        for variant in grid:
            with variant.in_force(bench):
                if note := bench.shared.options()[1]:
                    warn(note)
                for _, probe in prompts.probes:
                    probe.add_cost(bench, cost, count)
        await purse.ask_for(f"Try {plural(len(prompts.probes), 'prompt')} in {plural(len(grid), 'variant')}", cost)
        results: list[Json] = []
        width = max(len(variant.label) for variant in grid)
        show = warn if as_json else output
        try:
            for text, probe in prompts.probes:
                show(one_line(text, 100))
                tallies: list[Tally] = []
                for variant in grid:
                    with variant.in_force(bench):
                        sampler = await probe.sampler(bench, purse, count)
                        try:
                            await _with_progress(sampler)
                        finally:
                            results.append(_result(text, probe, variant, sampler, prompts.pass_rate))
                            tallies.append(Tally(sampler.samples))
                            mark = "✗" if not results[-1]["passed"] else "✓" if prompts.pass_rate else "·"
                            label = variant.label or f"{sampler.options.model}, {summary(sampler.options)}"
                            show(_report(f"{mark} {label:{width}}", probe.choice, tallies))
        finally:
            _save(bench, {"format": FORMAT, "file": str(file), "cost": purse.spent.cost, "results": results}, as_json)
        return int(not all(result["passed"] for result in results))

    run_headless(launch, run)


def _variants(bench: Workbench, axes: tuple[str, ...]) -> list[Variant]:
    try:
        return variants(bench, axes)
    except ConfigError as error:
        raise click.BadParameter(str(error), param_hint="--vary") from error


async def _with_progress(sampler: Sampler) -> None:
    """A count on one line of a terminal, which is wiped at the end."""

    async def count() -> None:
        while sys.stderr.isatty():
            click.echo(f"\r  {len(sampler.finished)} of {sampler.wanted}", nl=False, err=True)
            await asyncio.sleep(0.2)

    counting = asyncio.create_task(count())
    try:
        await sampler.run()
    finally:
        if counting.cancel() and sys.stderr.isatty():
            click.echo(f"\r{'':20}\r", nl=False, err=True)


def _report(title: str, expected: str, tallies: list[Tally]) -> str:
    """On the last of a prompt's variants so far."""
    notes = [f"failed: {one_line(reason, 300)}" for reason in dict.fromkeys(tallies[-1].failures)]
    if tallies[1:]:
        notes.append(f"against the first: {compare(tallies[0], tallies[-1], expected)[1]}")
    return "\n      ".join([f"  {title}  {tallies[-1].summary(expected)}", *notes])


def _result(text: str, probe: Probe, variant: Variant, sampler: Sampler, pass_rate: float) -> Json:
    tally = Tally(sampler.samples)
    return {
        "prompt": text,
        "expected": list(probe.expected),
        "variant": variant.values,
        "model": sampler.options.model,
        "thinking": sampler.options.thinking,
        "effort": sampler.options.effort,
        "chosen": tally.counts[probe.choice],
        "answered": tally.answered,
        "failed_requests": len(tally.failures),
        "interval": wilson(tally.counts[probe.choice], tally.answered),
        "passed": tally.reaches(probe.choice, pass_rate),
        "samples": [dataclasses.asdict(sample) for sample in sampler.finished],
    }


def _save(bench: Workbench, report: Json, as_json: bool) -> None:
    path = bench.paths.state / "trials" / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}.json"
    try:
        write_object(path, report)
        warn(f"Saved as {bench.paths.short(path)} ({dollars(report['cost'])}).")
    except UserError as error:
        warn(str(error))
    if as_json:
        output(json.dumps(report, indent=2))
