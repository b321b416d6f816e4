"""The flags that the lab's commands share."""

from collections.abc import Callable
from pathlib import Path

import click

from thinkchain_tui.cli.flags import from_here, model_name
from thinkchain_tui.cli.headless import find_paths
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import JOBS
from thinkchain_tui.lab.run.engine import MOST_AT_ONCE
from thinkchain_tui.workbench.budget import Cap

VARY = "Try each value: model=sonnet,haiku, effort=low,high, think-first=on,off, or a tool, as in think=on,off."


def _cap(text: str) -> Cap:
    try:
        return Cap.parse(text)
    except UserError as error:
        raise click.UsageError(str(error)) from error


vary_flag = click.option(
    "--vary", "axes", multiple=True, metavar="NAME=A,B", help=f"{VARY} Repeat it for every combination."
)
jobs_flag = click.option("--jobs", type=click.IntRange(1, MOST_AT_ONCE), default=JOBS, help=f"Runs at once. [{JOBS}]")
max_cost_flag = click.option(
    "--max-cost",
    type=_cap,
    metavar="AMOUNT",
    help="Stop at so many dollars, or tokens, as in 2M. [three times the estimate, and at least $5]",
)
batch_flag = click.option("--batch", is_flag=True, help="Send each round through Message Batches, at half price.")


def name_or_path(known: Callable[[Paths], list[Path]]) -> Callable[[str], str]:
    """The type of an argument that names a suite or a case. A known name comes before a path, in a subfolder too."""
    return lambda name: name if any(path.stem == name for path in known(find_paths())) else from_here(name)


def side_model_flags(command: Callable[..., None]) -> Callable[..., None]:
    for name, does in (("--user-model", "plays the user"), ("--judge-model", "judges")):
        command = click.option(name, type=model_name, default="", metavar="ID", help=f"The model that {does}.")(command)
    return command
