"""The project's own files: all of them, and those that hold a tool's code."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from thinkchain_tui.decoding import decode
from thinkchain_tui.lab.improve.assignment import Assignment
from thinkchain_tui.lab.run.input_files import code_of
from thinkchain_tui.lab.run.tasks import Agent
from thinkchain_tui.toolbox.mcp.client.source_files import COMPILED
from thinkchain_tui.toolbox.project_files import own_files
from thinkchain_tui.toolbox.sources.import_graph import read
from thinkchain_tui.toolbox.survey.project import NOT_TOOLS
from thinkchain_tui.workbench.run import Run

LARGEST_FILE = 2 * 2**20


def project_files(project: Path) -> Iterator[tuple[Path, bytes]]:
    """Each with its content, unless that is very large."""
    return ((path, read(path) or b"") for path in own_files(project) if path.stat().st_size <= LARGEST_FILE)


def sources_of(base: Run, assignment: Assignment) -> dict[str, str]:
    """By file, without secrets, the code behind the tools at hand. The files that name them come first."""
    shared, tools = base.shared, base.tools.loaded.by_name
    called = [call.name for seen in assignment.failures for call in seen.run.calls]
    names = list(dict.fromkeys([*assignment.tools, *called]))
    if (agent := assignment.failures[0].task.agent).brings_setup:
        files = _code_of_agent(agent, shared.paths.project, names)
    else:
        files = {path: content for name in names if name in tools for path, content in code_of(tools[name]).items()}

    def first_named(path: Path) -> int:
        return next((place for place, name in enumerate(names) if name.encode() in files[path]), len(names))

    paths = sorted(files, key=first_named)
    return {shared.paths.short(path): shared.redacted(decode(files[path]).text) for path in paths}


def _code_of_agent(agent: Agent, project: Path, tools: Sequence[str]) -> dict[Path, bytes]:
    """Where it starts, and the code that names the tools. Tests are left out, since they may quote held-out tasks."""
    own = agent.entry_files(project)
    return {
        path: content
        for path, content in project_files(project)
        if path.name.endswith(COMPILED)
        and (path in own or (not _is_test(path.relative_to(project)) and any(n.encode() in content for n in tools)))
    }


def _is_test(path: Path) -> bool:
    return any(NOT_TOOLS.union(("spec", "conftest")).intersection(re.split(r"[._]", part)) for part in path.parts)
