"""The project's files that may decide what runs do: the code that they run, and the data that this code names."""

import re
from collections.abc import Collection, Iterable
from dataclasses import asdict
from pathlib import Path

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.toolbox.mcp.client.remote_tool import RemoteTool
from thinkchain_tui.toolbox.mcp.client.source_files import COMPILED
from thinkchain_tui.toolbox.processes.runner import WorkerRunner
from thinkchain_tui.toolbox.project_files import own_files
from thinkchain_tui.toolbox.sources.import_graph import read
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.workbench.shared import Shared

CODE = (*COMPILED, ".rb", ".php", ".sh")
MANIFESTS = ("package.json", "pyproject.toml")
AROUND_A_NAME = re.compile(r"""["'`/\\=]""")
REPORTS = (".html", ".xml", ".md", ".json", ".jsonl", ".txt")
REPORT_ID = re.compile(rb"-(?<=\b20\d{6}-)\d{6}-[0-9a-f]{4}\b")
"""It begins at the first dash, since a pattern that begins with a fixed character is found much sooner."""


def input_files(evaluation: Evaluation) -> list[Path]:
    """A file is named by itself or by a folder above it. What the runs may write is no input."""
    if not any(task.runs_code for task in evaluation.tasks):
        return []
    shared, project = evaluation.base.shared, evaluation.base.shared.paths.project
    files = list(own_files(project))
    code = {path for path in _code(evaluation, files) if path.is_relative_to(project)}
    texts = [(read(path) or b"").decode(errors="replace") for path in code]
    texts += [*shared.environment.from_project.values(), *map(str, server_addresses(shared).values())]
    names = {name for text in texts for name in AROUND_A_NAME.split(text)}
    names |= {f"{name}-wal" for name in names}  # where SQLite keeps a database's latest rows
    named = (path for path in files if names.intersection(path.parts[len(project.parts) :]) and not _is_output(path))
    return sorted(path for path in code.union(named) if not any(map(path.is_relative_to, evaluation.access.writable)))


def server_addresses(shared: Shared) -> dict[str, Json]:
    """By name, how each server is started or reached."""
    return {name: asdict(each.peer.entry.address) for name, each in shared.servers.connections.items()}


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


def _is_output(path: Path) -> bool:
    """Whether it is a log, one of our reports, or an empty file such as a shell opens for one."""
    if path.suffix not in REPORTS:
        return path.suffix == ".log"
    return not (content := read(path)) or bool(REPORT_ID.search(content))
