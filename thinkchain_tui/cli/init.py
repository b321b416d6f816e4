"""`thinkchain-tui init`: find the tools that a project already has, and list them in its project file."""

from pathlib import Path

import click

from thinkchain_tui.cli.headless import find_paths, output, warn
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.workbench.adoption import init
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.shared import Shared

PACKAGE_FILES = ("pyproject.toml", "package.json")


@click.command("init")
def command() -> None:
    """Find this project's tools and servers, and list them in its project files. It runs none of the code."""
    paths, here = find_paths(), Path.cwd()
    if any((here / name).is_file() for name in PACKAGE_FILES):  # a package inside a project can be one of its own
        paths = Paths.find(here)
    elif paths.project != here.resolve():
        warn(f"The project is {paths.project}.")
    output("\n".join(init(paths.project, Shared(paths, Launch()).preferences.project.file).report()))
    warn("See them with: thinkchain-tui tools list --trust")
