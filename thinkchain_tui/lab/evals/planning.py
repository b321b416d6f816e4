"""Turns a suite, and what the user asked of it, into an evaluation that is ready to run."""

import asyncio
import re
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from thinkchain_tui.config.files import faults_at, toml_files
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text.figures import first_few
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals import preflight
from thinkchain_tui.lab.evals.folder import FOLDER, suite_files
from thinkchain_tui.lab.evals.split import split
from thinkchain_tui.lab.formats.access_keys import access_in
from thinkchain_tui.lab.formats.suites import Suite
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import Header, Selection, TaskOutline
from thinkchain_tui.lab.report.store import new_id
from thinkchain_tui.lab.run.engine import Evaluation, frozen
from thinkchain_tui.lab.run.inputs import inputs_of
from thinkchain_tui.lab.run.recordings import Recordings
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variant_checks import check_variants
from thinkchain_tui.lab.run.variants import varied
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.calls.approval import Approver
from thinkchain_tui.toolbox.mcp.sharing import shared_servers
from thinkchain_tui.toolbox.project_files import own_files
from thinkchain_tui.toolbox.sources.import_graph import read
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.workbench.budget import Budget, Cap
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.shared import Shared

JOBS = 8
MOST_RUNS = 100_000
HAS_TASKS = re.compile(rb"(?im)^\s*(\[\[\s*task\s*\]\]|tasks_file\s*=)")


def find_suites(paths: Paths, names: Sequence[str] = ()) -> list[Path]:
    """The suites with these names or paths, or else all of the project's."""
    known = {path.stem: path for path in suite_files(paths)}
    if not known and not names:
        raise UserError(f"There is no suite in {FOLDER}/. `thinkchain-tui draft {FOLDER}/first.toml` writes one.")
    found: list[Path] = []
    for name in names:
        path = known.get(name.removesuffix(".toml"), paths.project / Path(name).expanduser())
        if not (files := toml_files(path) if path.is_dir() else [path] if path.is_file() else []):
            raise UserError(
                f"There is no suite called {name}." + (f" The suites are {', '.join(known)}." if known else "")
            )
        found += (file.resolve() for file in files)
    return list(dict.fromkeys(found or known.values()))


def passed_over(paths: Paths) -> str:
    """Names what looks like a suite in a subfolder. It may be a workspace's file, so it is not run unasked."""
    top = paths.project / FOLDER
    nested = (path for path in own_files(top) if path.suffix.lower() == ".toml" and path.parent != top)
    found = [paths.short(path) for path in nested if HAS_TASKS.search(read(path) or b"")]
    return f"Left out: {first_few(found, 5)}. A suite in a subfolder runs only when you name it." if found else ""


def access_of(paths: Paths, names: Sequence[str]) -> Access:
    """All that those suites opt out of, which is known before any code has loaded."""
    try:
        return access_in(find_suites(paths, names))
    except UserError:  # it is raised again when they are read
        return Access()


async def unattended_run(shared: Shared, max_cost: Cap | None = None, spent: Usage | None = None) -> Run:
    """What an evaluation's runs start from: today's code, and no questions. `spent` counts against `spending_cap`."""
    cap = shared.settings.spending_cap
    budget = Budget(lambda: cap, spent or Usage(), advice="Raise it with /config spending_cap AMOUNT.")
    approver = Approver(shared.consents, lambda: shared.user_prompts, shared.emit, approve_all=True)
    return await frozen(replace(Run.of(shared, Conversation.unsaved()), approver=approver, budget=budget), max_cost)


async def plan(base: Run, suite: Suite, selection: Selection, jobs: int = JOBS) -> Evaluation:
    """Raises UserError for any fault that can be found before the first request."""
    base = base.with_settings(replace(base.settings, **selection.settings))
    tasks = selected(suite, selection)
    agents = list(dict.fromkeys(task.agent.label for task in tasks if task.agent.label))
    variants = varied(suite.variants, selection.vary, None if agents else base.tools.loaded)
    if not tasks:
        raise UserError(f"{suite.name} no longer has any of those tasks.")
    if twice := [name for name, count in Counter(variant.name for variant in variants).items() if count > 1]:
        raise UserError(f"Two variants would be named {twice[0]}. Give --vary each value once.")
    if all(task.agent.brings_setup for task in tasks):  # else the flags hold for the other tasks
        tasks[0].agent.check_settings(selection.settings)
    await check_variants(base, variants, tasks)
    if selection.batch:
        base.shared.service.platform.require("batches")
    repeats = selection.repeats or suite.repeats
    if (count := len(tasks) * len(variants) * repeats) > MOST_RUNS:
        raise UserError(f"{suite.name} would take {count:,} runs, which is over the limit of {MOST_RUNS:,}.")
    sandbox = base.shared.toolbox.sandboxes.for_runs()
    if runs_code := any(task.runs_code for task in tasks):
        await sandbox.prove()
    evaluation = Evaluation(
        base,
        tasks,
        variants,
        repeats=repeats,
        at_once=jobs,
        suite=suite.name,
        sandbox=sandbox,
        access=suite.access,
        judge_model=selection.judge_model,
        user_model=selection.user_model,
        in_batches=selection.batch,
        flags=selection.settings,
        recordings=_recordings(base, suite, selection),
        conceals=selection.split == "test",
    )
    tools = preflight.tools_that_run(evaluation)
    evaluation.obstacles = preflight.obstacles(evaluation)
    evaluation.functions = await preflight.load_hooks(evaluation)
    inputs, report_id = await asyncio.to_thread(inputs_of, evaluation), new_id()
    inputs["the suite's pass_rate"] = str(suite.pass_rate)
    header = Header(
        id=report_id,
        group=report_id,
        suite=suite.name,
        started=time.time(),
        tasks=tuple(map(_concealed_outline if evaluation.conceals else Task.outline, tasks)),
        variants=tuple(variant.name for variant in variants),
        variant_changes={variant.name: variant.changes for variant in variants},
        repeats=repeats,
        pass_rate=suite.pass_rate,
        model="" if all(task.agent.brings_setup for task in tasks) else base.settings.model,
        selection=selection,
        inputs=inputs,
        fingerprint=digest(inputs=inputs),
        revision=await asyncio.to_thread(_revision, base.shared.paths.project),
        notes=(*_replay_note(selection), *_agent_note(agents), *_notes(base, suite, tools)),
        sandbox=sandbox.describe(suite.access) if runs_code else "",
    )
    evaluation.report = Report(header)
    return evaluation


def selected(suite: Suite, selection: Selection) -> list[Task]:
    """The tasks of the part that was asked for. Of those, the ones with any of the ids or tags, if some were given."""
    if selection.split == "test":
        return _held_out(suite, selection)
    tasks = split(suite.tasks).training if selection.split else suite.tasks
    ids, tags = set(selection.tasks), set(selection.tags)
    if not (ids or tags):
        return tasks
    return [task for task in tasks if task.id in ids or tags.intersection(task.labels.tags)]


def _held_out(suite: Suite, selection: Selection) -> list[Task]:
    """Under ids that say nothing of them."""
    if selection.tasks or selection.tags:
        raise UserError("Held-out tasks give a verdict only all together, so none can be chosen by id or tag.")
    if selection.record or selection.replay:
        raise UserError("A recording would show the held-out tasks. Leave out --record and --replay.")
    return [replace(task, id=f"held-out-{digest(id=task.id)[:10]}") for task in split(suite.tasks).held_out]


def _concealed_outline(task: Task) -> TaskOutline:
    return TaskOutline(task.id, digest=task.labels.digest)


def _recordings(base: Run, suite: Suite, selection: Selection) -> Recordings | None:
    if not (selection.record or selection.replay):
        return None
    paths = base.shared.paths
    path = paths.project / Path(suite.name).expanduser()
    recordings = Recordings(base.shared, path, suite.ignore, replays=selection.replay, records=selection.record)
    if selection.batch and not selection.asks_model:
        raise UserError("A replay asks no model, so leave out --batch.")
    if not selection.record and not recordings.folder.is_dir():
        raise UserError(f"{suite.name} has no recordings in {paths.short(recordings.folder)}. Run eval --record first.")
    return recordings


def _replay_note(selection: Selection) -> Iterator[str]:
    if selection.replay:
        where = ", wherever they still fit" if selection.record else ""
        yield f"This is a replay of recorded replies{where}. It tests the code, and shows nothing new about the model."


def _agent_note(agents: Sequence[str]) -> Iterator[str]:
    if agents:
        yield f"Answered by {', '.join(agents)}, with its own model, prompt and tools, but for what was set here."


def _notes(base: Run, suite: Suite, tools: Sequence[Tool]) -> Iterator[str]:
    with faults_at(suite.name):
        shared = shared_servers(tools, suite.access, base.shared.servers)
    if shared:
        yield f"All runs shared the MCP server {', '.join(shared)}, so one may have seen what another did."
    if caveat := base.shared.launch.notes.caveat:
        yield caveat


def _revision(project: Path) -> str:
    command = ["git", "rev-parse", "--short", "HEAD"]
    try:
        return subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=5).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return ""
