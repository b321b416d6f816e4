"""`thinkchain-tui init`: find the tools that a project already has, and list them in its project file."""

import click

from thinkchain_tui.cli.headless import find_paths, output, warn
from thinkchain_tui.workbench.adoption import init
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.shared import Shared


@click.command("init")
def command() -> None:
    """Find this project's tools, and list them in thinkchain.toml. It runs none of the code."""
    paths = find_paths()
    output("\n".join(init(paths.project, Shared(paths, Launch()).preferences.project.file).report()))
    warn("See them with: thinkchain-tui tools list --trust")
