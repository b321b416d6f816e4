"""`thinkchain-tui trials`: how often each prompt of a file draws the tool that it should."""

import dataclasses
import itertools
import json
from collections import Counter, deque
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.cli.flags import launch_flags
from thinkchain_tui.cli.headless import output, run_headless, warn
from thinkchain_tui.cli.lab_flags import batch_flag, max_cost_flag, vary_flag
from thinkchain_tui.cli.progress import evaluation_bar, output_above_bar
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.core.journal.records import Json, Options
from thinkchain_tui.core.text.figures import dollars, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.prompt_files import read_prompts
from thinkchain_tui.lab.graders.choice import choice_of
from thinkchain_tui.lab.report.report import exit_code
from thinkchain_tui.lab.report.statistics import wilson
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.run.engine import Evaluation, Job, frozen
from thinkchain_tui.lab.run.estimate import Estimate
from thinkchain_tui.lab.run.inputs import fingerprint
from thinkchain_tui.lab.run.spending import ask_to_spend, carry_over, save_cap
from thinkchain_tui.lab.run.tasks import MOST_SAMPLES, Task
from thinkchain_tui.lab.run.variant_checks import check_variants
from thinkchain_tui.lab.run.variants import Variant, varied
from thinkchain_tui.lab.trials.samples import sample_json
from thinkchain_tui.lab.trials.tally import Tally, compare
from thinkchain_tui.workbench.budget import Cap
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench

FORMAT = 1


@click.command("trials")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@vary_flag
@click.option("--samples", type=click.IntRange(1, MOST_SAMPLES), help="For each prompt and variant.")
@max_cost_flag
@batch_flag
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON, with every sample.")
@launch_flags
def command(
    launch: Launch,
    file: Path,
    axes: tuple[str, ...],
    samples: int | None,
    max_cost: Cap | None,
    batch: bool,
    as_json: bool,
) -> None:
    """Sample the model's choice for each prompt in FILE. No tool runs.

    Without --yes it only gives the estimate. Exits with 1 if a prompt falls below the file's pass_rate.
    With --batch, --continue picks up the batches that the same command sent before.
    """

    async def sample(bench: Workbench) -> int:
        run, prompts = await frozen(bench.run(), max_cost), read_prompts(bench.shared, file)
        try:
            variants = _named_apart(varied([Variant()], axes, run.tools.loaded))
            await check_variants(run, variants, prompts.tasks)
        except ConfigError as error:
            raise click.BadParameter(str(error), param_hint="--vary") from error
        repeats = samples or prompts.samples
        evaluation = Evaluation(run, prompts.tasks, variants, repeats=repeats, in_batches=batch, keeps_journals=False)
        if batch:
            bench.shared.service.platform.require("batches")
        for variant in variants:
            if note := _options(evaluation, prompts.tasks[0], variant)[1]:
                warn(note)
        purpose = f"Try {plural(len(prompts.tasks), 'prompt')} in {plural(len(variants), 'variant')}"
        store, goes_on = ReportStore(bench.paths, "trials"), batch and launch.resume is not None
        if goes_on and fingerprint(evaluation) not in store.ids():
            raise UserError("No batch was sent with these prompts, tools and settings. Leave out --continue.")
        carry_over(run.budget, [store.for_work(fingerprint(evaluation), evaluation.report.header)] if goes_on else [])
        again = "the same command with --continue" if batch else ""
        await ask_to_spend(run, purpose, Estimate().add_runs(evaluation), again=again, may_be_done=goes_on)
        if batch:
            log = store.for_work(fingerprint(evaluation), evaluation.report.header, afresh=not goes_on)
            evaluation.write_to(log)
            save_cap(run.budget, log)
        table = _Table(evaluation, warn if as_json else output_above_bar)
        try:
            with evaluation_bar(evaluation):
                await evaluation.run(table.take)
        finally:
            table.show_rest()
            saved = {"format": FORMAT, "file": str(file), "cost": run.budget.spent.cost, "results": table.results}
            _save(bench, saved, as_json)
        return exit_code([evaluation.report])

    run_headless(dataclasses.replace(launch, resume=None) if batch else launch, sample)


class _Table:
    """Prints a line for each prompt and variant, in order, as its samples come in."""

    def __init__(self, evaluation: Evaluation, show: Callable[[str], None]) -> None:
        self._evaluation, self._report, self._show = evaluation, evaluation.report, show
        self._waiting = deque(itertools.product(evaluation.tasks, evaluation.variants))
        self._left = Counter((job.task.id, job.variant.name) for job in evaluation.pending)
        self._width = max(len(variant.name) if variant.axes else 0 for variant in evaluation.variants)
        self.results: list[Json] = []

    def take(self, job: Job) -> None:
        self._left[job.task.id, job.variant.name] -= 1
        while self._waiting and self._is_whole(*self._waiting[0]):
            self._add(*self._waiting.popleft())

    def show_rest(self) -> None:
        while self._waiting:
            self._add(*self._waiting.popleft())

    def _is_whole(self, task: Task, variant: Variant) -> bool:
        return not self._left[task.id, variant.name]

    def _add(self, task: Task, variant: Variant) -> None:
        report, outline, first = self._report, task.outline(), self._evaluation.variants[0]
        options, choice = _options(self._evaluation, task, variant)[0], choice_of(task.expected or ())
        samples, passed = report.runs_of(task.id, variant.name), report.reaches_own_rate(outline, variant.name)
        tally = Tally(samples)
        notes = [f"failed: {one_line(reason, 300)}" for reason in dict.fromkeys(tally.failures)]
        if variant is first:
            self._show(one_line(task.prompt, 100))
        elif samples:
            notes.append(f"against the first: {compare(Tally(report.runs_of(task.id, first.name)), tally, choice)[1]}")
        if not self._is_whole(task, variant):
            notes.append(f"stopped after {len(samples)} of {plural(report.header.repeats, 'sample')}")
        mark = "○" if not samples else "✗" if not passed else "✓" if outline.pass_rate else "·"
        label = variant.name if variant.axes else f"{options.model}, {summary(options)}"
        self._show("\n      ".join([f"  {mark} {label:{self._width}}  {tally.summary(choice)}", *notes]))
        self.results.append(
            {
                "prompt": task.prompt,
                "expected": list(task.expected or ()),
                "variant": dict(variant.axes),
                "model": options.model,
                "thinking": options.thinking,
                "effort": options.effort,
                "chosen": tally.counts[choice],
                "answered": tally.answered,
                "failed_requests": len(tally.failures),
                "interval": wilson(tally.counts[choice], tally.answered),
                "passed": passed,
                "samples": list(map(sample_json, samples)),
            }
        )


def _named_apart(variants: Sequence[Variant]) -> list[Variant]:
    """A value may be given twice, to see how two equal variants differ. A report knows each by its name."""
    seen, named = Counter[str](), []
    for variant in variants:
        seen[variant.name] += 1
        number = seen[variant.name]
        named.append(dataclasses.replace(variant, name=f"{variant.name} ({number})") if number > 1 else variant)
    return named


def _options(evaluation: Evaluation, task: Task, variant: Variant) -> tuple[Options, str]:
    return evaluation.base.shared.options(task.under(variant, evaluation.base).settings)


def _save(bench: Workbench, results: Json, as_json: bool) -> None:
    try:
        warn(
            f"Saved as {bench.paths.short(ReportStore(bench.paths).save_trials(results))} ({dollars(results['cost'])})."
        )
    except UserError as error:
        warn(str(error))
    if as_json:
        output(json.dumps(results, indent=2))
