"""Taking up a project that already has tools: writing its project file, and knowing when to offer that."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.config.settings.file import SettingsFile
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.sources.authoring import create
from thinkchain_tui.toolbox.sources.project import file_named
from thinkchain_tui.toolbox.sources.survey import Find, survey
from thinkchain_tui.workbench.shared import Shared

TEMPLATE = """\
builtin_tools = false  # offer the model this project's tools alone
sources = [
{sources}]
# read_only = ["get_*"]  # tools that change nothing, and so run without asking
"""
UNLISTED = "This project has tools that are not loaded. /init lists them in thinkchain.toml."
NOTHING_FOUND = (
    "No tools were found outside tools/, so nothing was written. "
    "If a function builds yours, put its result in a variable and name that in thinkchain.toml: "
    'sources = ["package.module:TOOLS"]'
)


@dataclass(frozen=True, slots=True)
class Adoption:
    """What `init` did."""

    path: Path
    added: Sequence[Find]
    left_out: Sequence[Find]
    """Files that do work as they are imported."""

    def report(self) -> list[str]:
        head = f"Listed in {self.path.name}:" if self.added else f"{self.path.name} was not changed."
        return [head, *(f"  {find.name}" for find in self.added), *map(_advice, self.left_out)]


async def should_offer_init(shared: Shared) -> bool:
    """Whether the folder has no project file, and has tools that `init` would list. It needs no trust."""
    project = shared.paths.project
    if shared.preferences.project.file.exists or project in (Path.home(), Path(project.anchor)):
        return False
    return await asyncio.to_thread(lambda: any(not find.work_line for find in survey(project)))


async def notes_on_missing_tools(shared: Shared) -> list[str]:
    """Why tools that the user may expect are not among those that loaded."""
    offer = "This project has tools that no project file lists. `thinkchain-tui init` writes one."
    return [*shared.toolbox.folders.notes, *([offer] if await should_offer_init(shared) else [])]


def init(project: Path, file: SettingsFile) -> Adoption:
    """List the project's tools in its project file. Whatever that file already says is kept."""
    if file.faults:
        raise UserError(f"{file.faults[0]} Fix that first.")
    finds = list(survey(project))
    fit, unfit = [find for find in finds if not find.work_line], [find for find in finds if find.work_line]
    if not (fit or file.values.get("sources")):
        raise UserError("\n".join(map(_advice, unfit)) or NOTHING_FOUND)
    if not file.exists:
        create(file.path, TEMPLATE.format(sources="".join(f"  {find.toml},\n" for find in fit)))
        return Adoption(file.path, fit, unfit)
    listed = tuple(file.values.get("sources", ()))
    taken = {file_named(project, each if isinstance(each, str) else each.definitions) for each in listed}
    if new := [find for find in fit if file_named(project, find.name) not in taken]:
        file.save("sources", None, (*listed, *(find.source for find in new)))
    return Adoption(file.path, new, unfit)


def _advice(find: Find) -> str:
    return (
        f"{find.name} has tools, but was left out: importing it would run line {find.work_line}. "
        'Move that under `if __name__ == "__main__":`, and run init again.'
    )
