"""What a run of an evaluation changes in the turns, retries and calls that go on from it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from thinkchain_tui.config.settings import SCHEMA, Settings
from thinkchain_tui.core.journal.records import Json, Surroundings
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.access import Access, opt_outs
from thinkchain_tui.toolbox.calls.call_patterns import CallPattern
from thinkchain_tui.toolbox.calls.mocks import MockResult, intercept
from thinkchain_tui.toolbox.mcp.sharing import shared_servers
from thinkchain_tui.toolbox.registry import Registry
from thinkchain_tui.toolbox.sandbox.restoring import is_kept
from thinkchain_tui.toolbox.sandbox.sandbox import Fixture
from thinkchain_tui.toolbox.tool import Outcome
from thinkchain_tui.toolbox.toolset import Overlay
from thinkchain_tui.workbench.chosen_settings import ChosenSettings
from thinkchain_tui.workbench.reopening.identity import file_store, surroundings_in
from thinkchain_tui.workbench.reopening.workspace import ReopenedWorkspace, files_at_end, lost_files
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.shared import Shared

GOES_ON = (
    "This run goes on with its own files, mocks and variant, and today's code. "
    "What setup and the tools held in memory (module state) could not be kept."
)
OLD_RUN = (
    "This run's report is from an earlier version, which kept no files, mocks, never list, variant or module state. "
    "Calls from here really run, in a fresh copy of the project."
)
UNTRUSTED = (
    "This run has a workspace or opts out of the sandbox, so its calls are made only in its own project, "
    "once that is trusted. Open it there with --trust, or use /trust."
)


class ReopenedRun:
    """Whatever is missing or fails, no call is made in the real project."""

    def __init__(self, run_id: str, tree: Tree, shared: Shared) -> None:
        self._tree, self._shared = tree, shared
        self._chosen = ChosenSettings(shared)
        found = surroundings_in(tree)
        self._is_old = found is None
        self._record = record = found or Surroundings(workspace=".")
        self._store = file_store(shared.paths, run_id)
        self._access = Access(
            writable=tuple(map(Path, record.writable)),
            readable=tuple(map(Path, record.readable)),
            network=record.network,
            shared_servers=record.shared_servers,
        )
        self._mocks = [
            MockResult(CallPattern(each.tool, each.arguments, each.where), each.result, each.is_error, each.real)
            for each in record.mocks
        ]
        self._workspace = ReopenedWorkspace(shared, tree, store=self._store, fixture=self._fixture)

    @property
    def note(self) -> str:
        """What the user should know before they go on."""
        return " ".join(self._sentences())

    def tools(self, tools: Registry) -> Registry:
        """With the task's and the variant's definitions and settings."""
        record = self._record
        overlay = Overlay(
            definitions={spec.name: spec for spec in record.definitions},
            only=record.only,
            descriptions=record.descriptions,
            extras=record.extras,
        )
        return replace(tools, overlay=overlay, settings=lambda: self._settings(tools.settings()))

    def applied_to(self, run: Run) -> Run:
        """With its calls behind the mocks, and in the sandbox."""
        return replace(run, workspace=self._workspace, mock=partial(self._intercept, run.tools), checkpoints=None)

    async def close(self) -> None:
        await self._workspace.close()

    def _intercept(self, tools: Registry, name: str, arguments: Json) -> Outcome | None:
        tool = tools.loaded.require(name)
        if outcome := intercept(self._mocks, self._record.never, tool.spec, arguments):
            return outcome
        shared_servers([tool], self._access, self._shared.servers)  # refuses a call that no sandbox could hold
        return None

    def _settings(self, own: Settings) -> Settings:
        values: dict[str, Any] = {}
        for name, value in self._record.settings.items():
            if isinstance(value, dict) and name in SCHEMA:
                now, first = getattr(own, name), getattr(self._chosen.first, name)
                values[name] = now | {key: each for key, each in value.items() if now.get(key) == first.get(key)}
            elif name in SCHEMA and name not in self._chosen:
                values[name] = tuple(value) if isinstance(value, list) else value
        return replace(own, **values)

    @property
    def _is_allowed(self) -> bool:
        record, shared = self._record, self._shared
        needs_trust = self._access != Access() or (record.workspace and not self._is_old)
        return not needs_trust or (shared.consents.trusted and record.project == str(shared.paths.project))

    def _fixture(self) -> Fixture:
        if not self._is_allowed:
            raise UserError(f"Not run. {UNTRUSTED}")
        folder = self._record.workspace
        return Fixture(self._access, self._shared.paths.project / folder if folder else None)

    def _sentences(self) -> Iterator[str]:
        yield OLD_RUN if self._is_old else GOES_ON
        if not self._is_allowed:
            yield UNTRUSTED
        elif not self._shared.launch.sandbox:
            yield "With --no-sandbox its calls can write anywhere, read your keys and use the network."
        else:
            allowed = ", ".join(opt_outs(self._access, self._shared.paths))
            yield "Its calls are made in the sandbox" + (f", and may {allowed}." if allowed else ".")
        if lost := [file for file in files_at_end(self._tree) if not is_kept(file, self._store)]:
            yield lost_files(lost)
