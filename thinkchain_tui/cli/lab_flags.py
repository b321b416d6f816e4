"""The flags that the lab's commands share."""

import click

from thinkchain_tui.lab.run.engine import MOST_AT_ONCE

VARY = "Try each value: model=sonnet,haiku, effort=low,high, think-first=on,off, or a tool, as in think=on,off."

vary_flag = click.option(
    "--vary", "axes", multiple=True, metavar="NAME=A,B", help=f"{VARY} Repeat it for every combination."
)
jobs_flag = click.option("--jobs", type=click.IntRange(1, MOST_AT_ONCE), default=8, help="Runs at once. [8]")
max_cost_flag = click.option(
    "--max-cost", type=click.FloatRange(0, min_open=True), metavar="DOLLARS", help="Stop before spending more."
)
