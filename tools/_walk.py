"""The files in a folder that a developer would call part of the project."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tools._files import explained, read_document
from tools.base import ToolError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Rules = list[tuple[Path, "GitIgnoreSpec"]]
"""Each .gitignore in force, with its folder, outermost first."""


def project_files(folder: Path, report: Callable[[str], None]) -> Iterator[Path]:
    """Files in name order, without the hidden and the ignored. `report` hears of each folder that is passed over."""
    real = folder.resolve()
    rules = [rule for parent in _parents_in_project(real) for rule in _rules_in(parent)]
    if _is_ignored(real, rules):  # it was asked for by name
        rules = []
    yield from _walk(folder, real, rules, report)


def _walk(folder: Path, real: Path, rules: Rules, report: Callable[[str], None]) -> Iterator[Path]:
    rules = rules + _rules_in(real)
    try:
        with explained(folder):
            entries = [(path, path.is_dir()) for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    except ToolError as error:
        report(str(error))
        return
    for path, is_folder in entries:
        if _is_ignored(real / path.name, rules):
            continue
        if not is_folder:
            yield path
        elif path.is_symlink():
            report(f"{path} is a link to a folder. Name it to read it.")
        else:
            yield from _walk(path, real / path.name, rules, report)


def _parents_in_project(folder: Path) -> list[Path]:
    """From the repository's root, or else the working folder, down to the folder's parent."""
    lineage = [folder, *folder.parents]
    root = next((path for path in lineage if (path / ".git").exists()), Path.cwd())
    return [parent for parent in reversed(folder.parents) if parent.is_relative_to(root)]


def _rules_in(folder: Path) -> Rules:
    from pathspec import GitIgnoreSpec

    try:
        lines = read_document(folder / ".gitignore").text.split("\n")
    except ToolError:
        return []
    spec = GitIgnoreSpec([], backend="simple")
    for line in lines:
        try:
            spec += GitIgnoreSpec.from_lines([line], backend="simple")
        except ValueError:  # git passes over a malformed pattern too
            continue
    return [(folder, spec)]


def _is_ignored(path: Path, rules: Rules) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + ("/" if path.is_dir() else "")).include
        if verdict is not None:
            return verdict
    return False
