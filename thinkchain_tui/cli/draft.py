"""`thinkchain-tui draft`: have a model write a first suite."""

import click

from thinkchain_tui.cli.flags import from_here, launch_flags, model_name
from thinkchain_tui.cli.headless import output, run_headless
from thinkchain_tui.cli.lab_flags import max_cost_flag
from thinkchain_tui.cli.progress import Progress, progress_bar
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.lab.evals.drafting import FEWEST_BY_DEFAULT, MOST_BY_DEFAULT, MOST_TASKS, TASKS_A_TOOL, Draft
from thinkchain_tui.workbench.budget import Cap
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.workbench import Workbench


@click.command("draft")
@click.argument("file")
@click.option(
    "--tasks",
    type=click.IntRange(1, MOST_TASKS),
    help=f"How many to write. [{TASKS_A_TOOL} for each tool, from {FEWEST_BY_DEFAULT} to {MOST_BY_DEFAULT}]",
)
@click.option("--writer-model", type=model_name, default="", metavar="ID", help="The model that writes them.")
@max_cost_flag
@launch_flags
def command(launch: Launch, file: str, tasks: int | None, writer_model: str, max_cost: Cap | None) -> None:
    """Write a first suite to FILE, such as evals/first.toml, from the tools that are on.

    A model writes and labels the tasks, so read them. Without --yes it only gives the estimate. It never overwrites
    a file.
    """

    async def draft(bench: Workbench) -> int:
        agreed = await Draft.agreed(bench.shared, from_here(file, is_new=True), tasks, writer_model, max_cost)
        try:
            with progress_bar(lambda: Progress(agreed.written, agreed.count, agreed.progress())):
                await agreed.run()
        finally:
            if agreed.is_saved:
                output(plain_text(agreed.blocks))
        return 0

    run_headless(launch, draft)
