"""What is checked of a suite's tools and functions before anything is spent."""

from pathlib import Path

from thinkchain_tui.config.files import ConfigError, faults_at
from thinkchain_tui.core.digests import digest
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.run.agent_lines import WHILE_LOADING
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.toolbox.calls.mocks import may_run
from thinkchain_tui.toolbox.sandbox.refusals import hints
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.toolbox.tool import BUILT_IN, PROJECT, USER, NoCode, Tool
from thinkchain_tui.workbench.shared import Shared


def tools_that_run(evaluation: Evaluation) -> list[Tool]:
    """Also refuses a task that could never pass, and a tool whose last good version would be graded in its place."""
    running: dict[str, Tool] = {}
    offers: dict[str, dict[str, Tool]] = {}
    sent: dict[str, set[str]] = {}  # with the server tools
    for task in (task for task in evaluation.tasks if not task.agent.brings_setup):
        if (key := digest(tools=task.tools)) not in offers:
            toolsets = [task.under(variant, evaluation.base).tools.loaded for variant in evaluation.variants]
            sent[key] = {name for toolset in toolsets for name in toolset.offer().setup.tools}
            offers[key] = {tool.name: tool for toolset in toolsets for tool in toolset.switched_on}
            if stale := next((tool for tool in offers[key].values() if tool.stale), None):
                raise UserError(f"{stale.name} does not load, so nothing was run. {stale.stale}")
        if absent := next((name for name in task.expected or () if name not in sent[key]), None):
            place = f"{evaluation.suite}, task {task.id}"
            raise ConfigError(f"{place}: calls: {absent} is not on offer. Switch it on, or add it to tools.")
        for name, tool in offers[key].items() if task.agent.runs_code else ():
            if may_run(task.mocks, task.forbidden, name) and not isinstance(tool.runner, NoCode):
                running[name] = tool
    return list(running.values())


def runners(evaluation: Evaluation) -> list[str]:
    """The agents, tools and functions whose code would really run."""
    agents = (task.agent.label for task in evaluation.tasks if task.agent.label)
    hooks = (hook.label for task in evaluation.tasks for hook in task.hooks)
    return list(dict.fromkeys([*agents, *(tool.name for tool in tools_that_run(evaluation)), *hooks]))


def obstacles(evaluation: Evaluation) -> dict[str, str]:
    """If a source or a server has not loaded, a task that offers all of the project's tools would lack some."""
    if not (fault := _load_fault(evaluation.base.shared)):
        return {}
    is_sandboxed = evaluation.base.shared.toolbox.sandboxes.loading is not None
    advice = [*hints([fault], evaluation.access)] if is_sandboxed else []
    text = " ".join([f"Not run, since the model would lack some of its tools. {fault.rstrip('.')}.", *advice])
    loaded = evaluation.base.tools.loaded.by_name
    # What did not load may have been the project's own version of one of these.
    replaceable = {name for name, tool in loaded.items() if tool.source in (USER, BUILT_IN)}
    own_loop = (task for task in evaluation.tasks if not task.agent.brings_setup)
    return {task.id: text for task in own_loop if task.tools.only is None or replaceable.intersection(task.tools.only)}


async def load_hooks(evaluation: Evaluation) -> Functions | None:
    """Each file is loaded once in the sandbox, so that a fault in it costs no request."""
    hooks = {(hook.path, hook.function): (hook, task) for task in reversed(evaluation.tasks) for hook in task.hooks}
    if not (hooks and evaluation.sandbox):
        return None
    sources, names = evaluation.base.shared.toolbox.sources, dict[Path, set[str]]()
    functions = await sources.functions(list(dict.fromkeys(path for path, _ in hooks)))
    async with evaluation.sandbox as sandbox:
        for hook, task in hooks.values():
            with faults_at(f"{evaluation.suite}, task {task.id}, {hook.label}"):
                if hook.path not in names:
                    fixture = Fixture(evaluation.access, task.workspace)
                    is_agent = task.agent.brings_setup
                    async with sandbox.workspace(fixture, variables=WHILE_LOADING if is_agent else {}) as workspace:
                        names[hook.path] = await functions.names(workspace, hook.path, is_agent=is_agent)
                if hook.function not in names[hook.path]:
                    raise UserError(f"{hook.path.name} has no function {hook.function}.")
    return functions


def _load_fault(shared: Shared) -> str:
    files = [str(fault) for source in shared.toolbox.file_sources for fault in source.faults if fault.source == PROJECT]
    failed = [state for state in shared.servers.states if state.status == "failed"]
    servers = [f"The MCP server {state.name} failed: {state.detail}" for state in failed]
    of_tools = [claim for source in shared.tools.sources for claim in source.claims]
    skipped = [claim for claim in shared.untrusted() if claim.runs_code or claim in of_tools]
    untrusted = [f"This folder {claim.summary}, which needs --trust or /trust" for claim in skipped]
    return next(iter([*files, *servers, *untrusted]), "")
