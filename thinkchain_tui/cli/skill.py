"""`thinkchain-tui skill`: print the instructions that let a coding agent fix tools and prove the fix."""

from importlib.resources import files

import click

from thinkchain_tui.cli.headless import output


@click.command("skill")
def command() -> None:
    """Print a SKILL.md that teaches a coding agent to fix failing tasks, and to prove the fix on held-out ones."""
    output(files("thinkchain_tui.cli").joinpath("SKILL.md").read_text(encoding="utf-8").rstrip())
