"""The project's files that may decide what runs do: the code that they run, and the data that this code names."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.toolbox.mcp.client.remote_tool import RemoteTool
from thinkchain_tui.toolbox.mcp.client.source_files import COMPILED
from thinkchain_tui.toolbox.processes.runner import WorkerRunner
from thinkchain_tui.toolbox.project_files import own_files
from thinkchain_tui.toolbox.sources.import_graph import read
from thinkchain_tui.toolbox.tool import Tool

CODE = (*COMPILED, ".rb", ".php", ".sh")
MANIFESTS = ("package.json", "pyproject.toml")
NAME_IN_QUOTES = re.compile(rb"""(?<=["'`/])[\w.-]+(?=["'`/])""")


def input_files(evaluation: Evaluation) -> list[Path]:
    """A file is named by itself or by its folder, as a prompt's may be. What the runs may write is no input."""
    if not any(task.runs_code for task in evaluation.tasks):
        return []
    project = evaluation.base.shared.paths.project
    files = list(own_files(project))
    code = {path for path in _code(evaluation, files) if path.is_relative_to(project)}
    names = {name.decode() for path in code for name in NAME_IN_QUOTES.findall(read(path) or b"")}
    data = (path for path in files if path.suffix != ".log")
    named = (path for path in data if names.intersection(path.parts[len(project.parts) :][-2:]))
    return sorted(path for path in code.union(named) if not any(map(path.is_relative_to, evaluation.access.writable)))


def code_of(tool: Tool) -> dict[Path, bytes]:
    """A Python tool's is as it was loaded, since its file may since have broken or gone."""
    if isinstance(tool.runner, WorkerRunner):
        return tool.runner.snapshot.sources
    if isinstance(tool.runner, RemoteTool) and (sources := tool.runner.connection.sources):
        return {path: read(path) or b"" for path in sources.paths if path.name.endswith(COMPILED)}
    return {}


def _code(evaluation: Evaluation, files: Collection[Path]) -> Iterable[Path]:
    """For the user's own agent it is all the code there is, since no import can be followed in every language."""
    base = evaluation.base
    for tool in base.tools.loaded.by_name.values():
        yield from code_of(tool)
    yield from (hook.path for task in evaluation.tasks for hook in task.hooks)
    for agent in {task.agent.label: task.agent for task in evaluation.tasks if task.agent.brings_setup}.values():
        yield from agent.entry_files(base.shared.paths.project)
        yield from (path for path in files if path.name.endswith(CODE) or path.name in MANIFESTS)
