"""Turns a suite, and what the user asked of it, into an evaluation that is ready to run."""

import asyncio
import functools
import operator
import subprocess
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from thinkchain_tui.config.files import ConfigError, faults_at, toml_files
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.folder import FOLDER, suite_files
from thinkchain_tui.lab.formats.access_keys import access_in
from thinkchain_tui.lab.formats.suites import Suite
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import Header, Selection, TaskOutline
from thinkchain_tui.lab.report.store import ReportStore, new_id
from thinkchain_tui.lab.run.engine import Evaluation, frozen
from thinkchain_tui.lab.run.estimate import Estimate, last_report
from thinkchain_tui.lab.run.mocks import may_run
from thinkchain_tui.lab.run.recordings import Recordings
from thinkchain_tui.lab.run.sharing import shared_servers
from thinkchain_tui.lab.run.spending import ask_to_spend, begun_together, carry_over, save_cap
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variant_checks import check_variants
from thinkchain_tui.lab.run.variants import varied
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.calls.approval import Approver
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.toolbox.tool import PROJECT, NoCode, Tool
from thinkchain_tui.workbench.budget import Budget, Cap
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.workbench import Workbench

JOBS = 8
MOST_RUNS = 100_000
NAMES_SHOWN = 30


@dataclass(frozen=True, slots=True)
class Plan:
    """An evaluation that is ready to run, and the header of the report that it will write."""

    header: Header
    evaluation: Evaluation
    runners: tuple[str, ...]
    """The tools and functions whose code would really run."""

    @property
    def report(self) -> Report:
        return self.evaluation.log.report if self.evaluation.log else Report(self.header)


def find_suites(paths: Paths, names: Sequence[str] = ()) -> list[Path]:
    """The suites with these names or paths, or else all of the project's."""
    known = {path.stem: path for path in suite_files(paths)}
    if not known and not names:
        raise UserError(f"There is no suite in {FOLDER}/. `thinkchain-tui draft {FOLDER}/first.toml` writes one.")
    found: list[Path] = []
    for name in names:
        path = known.get(name.removesuffix(".toml"), paths.project / name)
        if not (files := toml_files(path) if path.is_dir() else [path] if path.is_file() else []):
            raise UserError(
                f"There is no suite called {name}." + (f" The suites are {', '.join(known)}." if known else "")
            )
        found += (file.resolve() for file in files)
    return list(dict.fromkeys(found or known.values()))


def access_of(paths: Paths, names: Sequence[str]) -> Access:
    """All that those suites opt out of, which is known before any code has loaded."""
    try:
        return access_in(find_suites(paths, names))
    except UserError:  # it is raised again when they are read
        return Access()


async def unattended_run(bench: Workbench, max_cost: Cap | None = None) -> Run:
    """What an evaluation's runs start from: today's code, no questions, and the conversation's spending cap."""
    shared, cap = bench.shared, bench.settings.spending_cap
    budget = Budget(lambda: cap, bench.conversation.tree.spent, advice="Raise it with /config spending_cap AMOUNT.")
    approver = Approver(shared.consents, lambda: shared.user_prompts, shared.emit, approve_all=True)
    return await frozen(replace(Run.of(shared, Conversation.unsaved()), approver=approver, budget=budget), max_cost)


async def plan(base: Run, suite: Suite, selection: Selection, jobs: int = JOBS) -> Plan:
    """Raises UserError for any fault that can be found before the first request."""
    base = base.with_settings(replace(base.settings, **selection.settings))
    tasks, variants = selected(suite, selection), varied(suite.variants, selection.vary, base.tools.loaded)
    if not tasks:
        raise UserError(f"{suite.name} no longer has any of those tasks.")
    if twice := [name for name, count in Counter(variant.name for variant in variants).items() if count > 1]:
        raise UserError(f"Two variants would be named {twice[0]}. Give --vary each value once.")
    await check_variants(base, variants, tasks)
    if selection.batch:
        base.shared.service.platform.require("batches")
    repeats = selection.repeats or suite.repeats
    if (count := len(tasks) * len(variants) * repeats) > MOST_RUNS:
        raise UserError(f"{suite.name} would take {count:,} runs, which is over the limit of {MOST_RUNS:,}.")
    evaluation = Evaluation(
        base,
        tasks,
        variants,
        repeats,
        jobs,
        access=suite.access,
        judge_model=selection.judge_model,
        user_model=selection.user_model,
        in_batches=selection.batch,
        recordings=_recordings(base, suite, selection),
    )
    tools = _tools_that_run(suite.name, evaluation)
    evaluation.functions = await _functions(evaluation, suite.name)
    if runs_code := any(task.runs_code for task in tasks):
        await evaluation.sandbox.prove()
    hooks = [hook for task in tasks for hook in (task.setup, task.check) if hook]
    header = Header(
        report_id := new_id(),
        suite.name,
        time.time(),
        tuple(map(outline, tasks)),
        tuple(variant.name for variant in variants),
        repeats,
        suite.pass_rate,
        base.settings.model,
        selection,
        evaluation.fingerprint,
        await asyncio.to_thread(_revision, base.shared.paths.project),
        report_id,
        (*_replay_note(selection), *_notes(base, suite, tools)),
        variant_changes={variant.name: variant.changes for variant in variants},
        sandbox=evaluation.sandbox.describe(suite.access) if runs_code else "",
    )
    return Plan(
        header, evaluation, tuple(dict.fromkeys([*(tool.name for tool in tools), *(hook.label for hook in hooks)]))
    )


async def agree(bench: Workbench, plans: Sequence[Plan], again: str = "") -> None:
    """Ask the one question, which covers the spend and every call. Then begin a report for each plan that has none.

    `again` is the command that goes on with them, if that is not `thinkchain-tui eval`.
    """
    store = ReportStore(bench.paths)
    if plans[0].header.selection.asks_model:
        await _ask(store, plans, again)
    for each in plans:
        if not (log := each.evaluation.log):
            each.evaluation.write_to(log := store.create(replace(each.header, group=plans[0].header.id)))
        save_cap(each.evaluation.base.budget, log)


async def _ask(store: ReportStore, plans: Sequence[Plan], again: str) -> None:
    base, cost, which = plans[0].evaluation.base, Estimate(), "--continue"
    for each in plans:
        last = await asyncio.to_thread(last_report, store, each.header.suite)
        await asyncio.to_thread(cost.add_runs, each.evaluation, last=last)
    if log := plans[0].evaluation.log:
        which = which if plans[1:] else f"--resume {log.report.header.id}"
        carry_over(base.budget, await asyncio.to_thread(begun_together, store, log))
    runs = plural(sum(len(each.evaluation.pending) for each in plans), "run")
    purpose = f"Make {runs} of {', '.join(each.header.suite for each in plans)}"
    await ask_to_spend(base, purpose, cost, warning=what_runs(plans), again=again or f"thinkchain-tui eval {which}")


def outline(task: Task) -> TaskOutline:
    return TaskOutline(
        id=task.id,
        prompt=one_line(task.prompt, 300),
        tags=task.tags,
        expected=task.expected,
        digest=task.digest,
        expectation=task.expectation,
    )


def what_runs(plans: Sequence[Plan]) -> str:
    if not (names := list(dict.fromkeys(name for each in plans for name in each.runners))):
        return "No tool runs."
    more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
    access = functools.reduce(operator.or_, (each.evaluation.access for each in plans))
    sandbox = plans[0].evaluation.sandbox.describe(access)
    return f"These really run, with no further question: {', '.join(names[:NAMES_SHOWN])}{more}. {sandbox}"


def selected(suite: Suite, selection: Selection) -> list[Task]:
    """The tasks that have one of the ids or tags asked for, or all if none was."""
    wanted, labels = set(selection.tasks), set(selection.tags)
    return [
        task for task in suite.tasks if not (wanted or labels) or task.id in wanted or labels.intersection(task.tags)
    ]


async def _functions(evaluation: Evaluation, suite: str) -> Functions | None:
    """Each file is loaded once in the sandbox, so that a fault in it costs no request."""
    hooks = {hook: task for task in reversed(evaluation.tasks) for hook in (task.setup, task.check) if hook}
    if not hooks:
        return None
    sources, names = evaluation.base.shared.toolbox.sources, dict[Path, set[str]]()
    functions = await sources.functions(list(dict.fromkeys(hook.path for hook in hooks)))
    async with evaluation.sandbox as sandbox:
        await sandbox.prove()
        for hook, task in hooks.items():
            with faults_at(f"{suite}, task {task.id}, {hook.label}"):
                if hook.path not in names:
                    async with sandbox.workspace(Fixture(evaluation.access, task.workspace)) as workspace:
                        names[hook.path] = await functions.names(workspace, hook.path)
                if hook.function not in names[hook.path]:
                    raise UserError(f"{hook.path.name} has no function {hook.function}.")
    return functions


def _tools_that_run(suite: str, evaluation: Evaluation) -> list[Tool]:
    """Also refuses a task that could never pass, and a tool whose last good version would be graded in its place."""
    running: dict[str, Tool] = {}
    offers: dict[str, dict[str, Tool]] = {}
    sent: dict[str, set[str]] = {}  # with the server tools
    for task in evaluation.tasks:
        if (key := repr(task.tools)) not in offers:
            toolsets = [variant.applied_to(evaluation.base, task).tools.loaded for variant in evaluation.variants]
            sent[key] = {name for toolset in toolsets for name in toolset.offer().setup.tools}
            offers[key] = {tool.name: tool for toolset in toolsets for tool in toolset.switched_on}
            if stale := next((tool for tool in offers[key].values() if tool.stale), None):
                raise UserError(f"{stale.name} does not load, so nothing was run. {stale.stale}")
            if task.tools.only is None and (fault := _missing_code(evaluation.base)):
                raise UserError(
                    f"Nothing was run, since the model would lack some of its tools. {fault} "
                    "Fix that, or name the tools to offer under `tools`."
                )
        if absent := next((name for name in task.expected or () if name not in sent[key]), None):
            raise ConfigError(
                f"{suite}, task {task.id}: calls: {absent} is not on offer. Switch it on, or add it to tools."
            )
        if not task.stops_at_first_call:
            running |= {
                name: tool
                for name, tool in offers[key].items()
                if may_run(task.mocks, task.forbidden, name) and not isinstance(tool.runner, NoCode)
            }
    return list(running.values())


def _missing_code(base: Run) -> str:
    """Why a source or a server that is on has not loaded, if one has not."""
    failed = [f"{each.name}: {each.detail}" for each in base.shared.servers.states if each.status == "failed"]
    faults = [
        str(each) for source in base.shared.toolbox.file_sources for each in source.faults if each.source == PROJECT
    ]
    return next((f"{fault.rstrip('.')}." for fault in (*faults, *failed)), "")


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
