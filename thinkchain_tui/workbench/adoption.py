"""Taking up a project that already has tools: writing its project file, and knowing when to offer that."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from thinkchain_tui.config.files import read_text
from thinkchain_tui.config.settings import DispatchedSource
from thinkchain_tui.config.settings.file import SettingsFile
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.mcp.config.config_file import FILE_NAME, servers_written_in
from thinkchain_tui.toolbox.sources.authoring import create
from thinkchain_tui.toolbox.sources.project import file_named
from thinkchain_tui.toolbox.survey.finds import PassedOver, ServerFind, SourceFind
from thinkchain_tui.toolbox.survey.project import Survey
from thinkchain_tui.workbench.shared import Shared

TEMPLATE = """\
builtin_tools = false  # offer the model this project's tools alone
sources = [
{sources}]
# context = "package.module:function"  # makes what tools take as their deps or context
# read_only = ["get_*"]  # tools that change nothing, and so run without asking
"""
UNLISTED = "This project has tools that are not loaded. /init lists them in thinkchain.toml."
NOTHING_FOUND = (
    "No tools were found, so nothing was written. To name yours, put this in thinkchain.toml: "
    'sources = ["package.module:TOOLS"]'
)
NEEDS_CONTEXT = 'Some tools take a context. Name a function that makes one: context = "package.module:function"'


@dataclass(slots=True)
class Adoption:
    """What `init` did."""

    path: Path
    added: list[SourceFind] = field(default_factory=list)
    servers: list[ServerFind] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def report(self) -> list[str]:
        commands = [" ".join(map(str, [each.entry["command"], *each.entry.get("args", ())])) for each in self.servers]
        sections = {
            f"Listed in {self.path.name}:": [find.name for find in self.added],
            f"Listed in {FILE_NAME}:": [
                f"{each.name}: {line}" for each, line in zip(self.servers, commands, strict=True)
            ],
            "Passed over:": [f"{each.place}: {each.reason}." for each in self.passed_over],
        }
        lines = [line for head, items in sections.items() if items for line in (head, *(f"  {each}" for each in items))]
        return [*lines, *(each.advice for each in self.servers if each.advice), *self.notes]


async def should_offer_init(shared: Shared) -> bool:
    """Whether the folder has no project file, and has tools that `init` would list. It needs no trust."""
    project = shared.paths.project
    if shared.preferences.project.file.exists or project in (Path.home(), Path(project.anchor)):
        return False
    wanted = SourceFind if (project / FILE_NAME).exists() else (SourceFind, ServerFind)
    return await asyncio.to_thread(lambda: any(isinstance(find, wanted) for find in Survey(project).finds()))


async def notes_on_missing_tools(shared: Shared) -> list[str]:
    """Why tools that the user may expect are not among those that loaded."""
    offer = "This project has tools that no project file lists. `thinkchain-tui init` writes one."
    return [*shared.toolbox.folders.notes, *([offer] if await should_offer_init(shared) else [])]


def init(project: Path, file: SettingsFile) -> Adoption:
    """List the project's tools in its project file, and its servers in a new mcp_config.json. What they say is kept."""
    if file.faults:
        raise UserError(f"{file.faults[0]} Fix that first.")
    survey, done = Survey(project), Adoption(file.path)
    finds = list(survey.finds())
    listed = tuple(file.values.get("sources", ()))
    done.added = _unlisted(project, [each for each in finds if isinstance(each, SourceFind)], listed)
    done.passed_over = [each for each in finds if isinstance(each, PassedOver)]
    has_servers = _add_servers(project / FILE_NAME, [each for each in finds if isinstance(each, ServerFind)], done)
    if not (done.added or listed or has_servers or survey.tool_files):
        raise UserError("\n".join([NOTHING_FOUND, *done.report()]))
    if not file.exists and (done.added or done.servers):
        create(file.path, TEMPLATE.format(sources="".join(f"  {_toml(find.source)},\n" for find in done.added)))
    elif done.added:
        file.save("sources", None, (*listed, *(find.source for find in done.added)))
    elif not done.servers:
        done.notes.append("Nothing was written, since there is nothing new to list.")
    if survey.tool_files:
        done.notes.append(
            f"tools/ holds {plural(len(survey.tool_files), 'tool file')}, for which no listing is needed."
        )
    if survey.takes_context and not file.values.get("context"):
        done.notes.append(NEEDS_CONTEXT)
    return done


def _unlisted(project: Path, finds: list[SourceFind], listed: Sequence[str | DispatchedSource]) -> list[SourceFind]:
    """A file of which the user has listed any part is theirs to choose from."""
    taken = {file_named(project, SourceFind(each).name) for each in listed}
    return [find for find in finds if file_named(project, find.name) not in taken]


def _add_servers(path: Path, finds: list[ServerFind], done: Adoption) -> bool:
    """Returns whether the project now has any."""
    if not path.exists():
        if finds:
            entries = {each.name: each.entry for each in finds}
            create(path, json.dumps({"mcpServers": entries}, indent=2, ensure_ascii=False) + "\n")
        done.servers = finds
        return bool(finds)
    written = servers_written_in(read_text(path))
    for each in (each for each in finds if each.name not in written):
        reason = (
            f"{FILE_NAME} exists, and is never changed. If that lacks it, add {json.dumps({each.name: each.entry})}"
        )
        done.passed_over.append(PassedOver(f"the server {each.name}", reason))
    return bool(written)


def _toml(source: str | DispatchedSource) -> str:
    if isinstance(source, str):
        return json.dumps(source, ensure_ascii=False)
    return f"{{definitions = {_toml(source.definitions)}, call = {_toml(source.call)}}}"
