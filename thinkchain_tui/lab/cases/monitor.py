"""What the tool browser shows of the lab: lint, tokens and cases, kept in step with each save."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from thinkchain_tui.core.events import (
    BranchChanged,
    CasesChanged,
    CaseStatesChanged,
    Event,
    SettingsChanged,
    ToolsChanged,
)
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases.case import Case, case_files, read_case
from thinkchain_tui.lab.cases.states import CaseState, StateCache, staleness
from thinkchain_tui.lab.lint.findings import Lint
from thinkchain_tui.lab.lint.tokens import estimated_tokens
from thinkchain_tui.toolbox.calls.approval import Approver
from thinkchain_tui.toolbox.sandbox.sandbox import Sandbox
from thinkchain_tui.toolbox.tool import Tool
from thinkchain_tui.toolbox.toolset import Toolset
from thinkchain_tui.toolbox.user_prompts import Nobody
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.workbench import Workbench

log = logging.getLogger(__name__)


class Monitor:
    """Answers the tool browser's questions, and replays the harmless cases of a tool when it is saved."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._lint: Lint | None = None
        self._sent: Setup | None = None
        self._states: dict[str, list[CaseState]] = {}
        self._read: dict[Path, tuple[tuple[int, int], Case]] = {}
        self._saves: dict[str, float | None] = {}
        self._news = asyncio.Event()
        self._endings: list[Callable[[], object]] = []

    def start(self) -> None:
        self._hear(ToolsChanged())  # some may have loaded already
        self._bench.emit(CaseStatesChanged())
        self._endings = self._endings or [self._bench.listen(self._hear), asyncio.create_task(self._follow()).cancel]

    def stop(self) -> None:
        while self._endings:
            self._endings.pop()()

    def findings(self, tool_name: str) -> list[str]:
        return self._current_lint().findings(tool_name)

    def tokens(self, tool_name: str) -> int:
        """An estimate."""
        tool = self._current_lint().tools.get(tool_name)
        return estimated_tokens([tool.spec], self._bench.settings.model)[0] if tool else 0

    def total_tokens(self, specs: Sequence[ToolSpec]) -> int:
        return sum(estimated_tokens(specs, self._bench.settings.model))

    def cases(self, tool_name: str) -> list[CaseState]:
        return self._states.get(tool_name, [])

    def _current_lint(self) -> Lint:
        if self._bench.imported and (sent := self._bench.imported.sent().setup) != self._sent:
            self._lint, self._sent = None, sent  # each step of an agent's may have other tools
        self._lint = self._lint or Lint(self._bench.shared, self._bench.toolset)
        return self._lint

    def _hear(self, event: Event) -> None:
        if isinstance(event, ToolsChanged | SettingsChanged | CasesChanged | BranchChanged):
            self._lint = None
            self._news.set()

    async def _follow(self) -> None:
        while await self._news.wait():
            await self._bench.tools.current()
            self._news.clear()
            try:
                await self._catch_up()
            except Exception:  # one bad case must not end this for the rest of the run
                log.exception("rerunning cases failed")

    async def _catch_up(self) -> None:
        toolset = self._bench.toolset
        tools = toolset.by_name
        saved = {name for name, tool in tools.items() if tool.reloaded and tool.reloaded != self._saves.get(name)}
        self._saves = {name: tool.reloaded for name, tool in tools.items()}
        cases = [case.named_as_in(toolset) for case in await asyncio.to_thread(self._read_cases)]
        cache = StateCache(self._bench.shared, toolset)
        async with self._bench.shared.toolbox.sandboxes.for_runs() as sandbox:
            for case in cases:
                if saved.intersection(case.tools) and _is_harmless(case, tools) and not cache.recall(case):
                    cache.note(case, await _replay_unattended(self._bench.side_run("app"), case, sandbox))
                    cache.save()
        states: defaultdict[str, list[CaseState]] = defaultdict(list)
        for case in cases:
            state = cache.recall(case) or _unreplayed(case, toolset)
            for name in case.tools:
                states[name].append(state)
        if states != self._states:
            self._states = dict(states)
            self._bench.emit(CaseStatesChanged())

    def _read_cases(self) -> list[Case]:
        before, self._read = self._read, {}
        for path in filter(Path.is_file, case_files(self._bench.paths)):
            version = (stat := path.stat()).st_mtime_ns, stat.st_size
            is_known = path in before and before[path][0] == version
            self._read[path] = before[path] if is_known else (version, read_case(path, self._bench.paths))
        return [case for _, case in self._read.values()]


def _is_harmless(case: Case, tools: dict[str, Tool]) -> bool:
    """A server's tool may ask the user something, whatever it says of itself."""
    called = [tools.get(call.tool) for call in case.calls if call.replay]
    return all(tool and tool.read_only and tool.path for tool in called)


def _unreplayed(case: Case, tools: Toolset) -> CaseState:
    if redefined := case.redefined(tools):
        return CaseState(case.name, "stale", staleness(redefined))
    return CaseState(case.name, "not run", "/test replays it")


async def _replay_unattended(run: Run, case: Case, sandbox: Sandbox) -> CaseState:
    """With nobody to ask and no model to call. A case that wants either counts as not run."""
    from thinkchain_tui.lab.cases.replay import replay  # a launch draws the cases' states, and needs no engine

    wanted: list[object] = []
    nobody = Nobody(wanted.append)

    def refuse(*request: object) -> NoReturn:
        wanted.append(request)
        raise UserError("The model is not on offer to a case that runs on save.")

    approver = Approver(run.shared.consents, lambda: nobody, wanted.append, approve_all=False)
    run = replace(run, approver=approver, models=refuse)
    try:
        state = (await replay(run, case, sandbox)).state
    except UserError as error:
        return CaseState(case.name, "not run", str(error))
    return CaseState(case.name, "not run", "it needs approval or the model, so run /test") if wanted else state
