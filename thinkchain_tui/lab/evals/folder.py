"""Where a project keeps its suites. The first screen asks, so this imports none of the lab."""

from pathlib import Path

from thinkchain_tui.config.files import toml_files
from thinkchain_tui.config.paths import Paths

FOLDER = "evals"


def suite_files(paths: Paths) -> list[Path]:
    return toml_files(paths.project / FOLDER)
