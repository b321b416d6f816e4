"""`thinkchain-tui improve`: find better wording, and prove it on held-out tasks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from thinkchain_tui.cli.flags import launch_flags, model_name
from thinkchain_tui.cli.headless import find_paths, output, run_headless, warn
from thinkchain_tui.cli.lab_flags import batch_flag, jobs_flag, max_cost_flag, name_or_path, side_model_flags
from thinkchain_tui.cli.progress import progress_bar, progress_of
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.records import Title
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.folder import suite_files
from thinkchain_tui.lab.evals.planning import access_of, find_suites
from thinkchain_tui.lab.improve.applying.apply import apply, takes_variant
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.improve.options import ALLOWANCE, DESCRIPTIONS, PARTS, ROUNDS, ImproveOptions
from thinkchain_tui.lab.improve.outcome import candidate_line, outcome_blocks, outcome_json
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.store.journal import json_line
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench


@click.command("improve")
@click.argument("suite", required=False, type=name_or_path(suite_files))
@click.option("--tool", "tools", multiple=True, metavar="NAME", help="Rewrite only this tool. Repeatable.")
@click.option(
    "--part",
    "parts",
    type=click.Choice(PARTS, case_sensitive=False),
    multiple=True,
    default=[DESCRIPTIONS],
    help=f"What may change. Repeatable. [{DESCRIPTIONS}]",
)
@click.option("--writer-model", type=model_name, default="", metavar="ID", help="The model that rewrites.")
@click.option("--rounds", type=click.IntRange(1, 20), default=ROUNDS, help=f"Passes over the failures. [{ROUNDS}]")
@click.option(
    "--max-added-tokens",
    "allowance",
    type=click.IntRange(0),
    default=ALLOWANCE,
    help=f"For each tool or prompt. [{ALLOWANCE}]",
)
@click.option("--apply", "applies", is_flag=True, help="Write the rewrites into the source, if they are proved better.")
@click.option("--save-variant", is_flag=True, help="With --apply: save what cannot be written as a variant in SUITE.")
@max_cost_flag
@jobs_flag
@side_model_flags
@batch_flag
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
@launch_flags
def command(launch: Launch, suite: str | None, as_json: bool, applies: bool, save_variant: bool, **flags: Any) -> None:
    """Find why tasks of SUITE, a suite or a prompt file, fail. Rewrite what is at fault, and test it on held-out tasks.

    Without --yes it only gives the estimate. --continue goes on with a search that was stopped. The exit code is 0
    whatever the verdict.
    """
    if save_variant and not applies:
        raise click.UsageError("--save-variant goes with --apply.")
    selection = Selection(**{name: flags.pop(name) for name in ("judge_model", "user_model", "batch")})
    options = ImproveOptions(**flags, selection=selection, goes_on=launch.resume is not None)

    async def improve(bench: Workbench) -> int:
        path, *others = find_suites(bench.paths, [suite] if suite else [])
        if others:
            raise UserError(f"Name one suite: {', '.join(each.stem for each in (path, *others))}.")
        improvement = await Improvement.planned(bench.shared, path, options)
        await improvement.agree()
        try:
            with progress_bar(lambda: progress_of(improvement.evaluation, improvement.spent, improvement.note)):
                await improvement.run(lambda candidate: warn(candidate_line(candidate)))
        except OverBudget:  # it says how to go on
            raise
        except BaseException:
            warn("Nothing that was paid for is lost. The same command with --continue goes on from here.")
            raise
        (warn if as_json else output)(plain_text(outcome_blocks(improvement)))
        is_written = applies and await _apply(bench, improvement, save_variant, warn if as_json else output)
        if as_json:
            output(json_line(outcome_json(improvement, applied=is_written)))
        return 0

    loading = access_of(find_paths(), [suite] if suite else []) | access_of(find_paths(), [])
    run_headless(replace(launch, resume=None, loading=loading), improve)


async def _apply(bench: Workbench, improvement: Improvement, save_variant: bool, say: Callable[[str], None]) -> bool:
    """The way back is kept in a conversation, since that is where /undo looks."""
    applied = await apply(bench, improvement, offer_variant=save_variant)
    say(plain_text(applied.blocks))
    if applied.paths:
        bench.conversation.save(Title(f"Improved {', '.join(improvement.changes.subjects)}"))
        say(f"To undo it, run `thinkchain-tui --resume {bench.conversation.journal.id}` and then /undo.")
    elif applied.was_refused and not await improvement.can_go_on():
        say("The project has changed, so this search cannot go on. The command without --continue begins a new one.")
    elif applied.was_refused and not save_variant and takes_variant(bench.shared, improvement):
        say("To keep them as a variant in the suite, add --continue --save-variant.")
    return applied.is_written
