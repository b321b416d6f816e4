"""Where a project keeps its suites. The first screen asks, so this imports none of the lab."""

from pathlib import Path

from thinkchain_tui.config.paths import Paths

FOLDER = "evals"


def suite_files(paths: Paths) -> list[Path]:
    return sorted((paths.project / FOLDER).glob("[!.#]*.[tT][oO][mM][lL]"))
