"""How far the project has come: whether it has tools that nothing lists, suites, and an evaluation."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from thinkchain_tui.core.events import BranchChanged, Event, WorkEnded
from thinkchain_tui.lab.evals.folder import suite_files
from thinkchain_tui.workbench.workbench import Workbench

if TYPE_CHECKING:
    from thinkchain_tui.lab.report.latest import LastEvaluation

log = logging.getLogger(__name__)


class ProjectState:
    """The first screen and the tool browser draw this. It is read in a thread, once the tools have loaded."""

    def __init__(self, bench: Workbench, on_change: Callable[[], None]) -> None:
        self.is_known = self.has_unlisted_tools = False
        self.suites: list[Path] = []
        self.last_evaluation: LastEvaluation | None = None
        self._bench, self._on_change = bench, on_change
        self._version: Hashable = frozenset()
        self._is_stale = asyncio.Event()

    def look_again(self) -> None:
        self._is_stale.set()

    async def follow(self) -> None:
        self._bench.listen(self._hear)
        await self._bench.tools.current()
        while True:
            self._is_stale.clear()
            before = self.is_known, self.suites, self.last_evaluation
            try:
                await asyncio.to_thread(self._read)
            except OSError as error:
                log.warning("reading the suites and reports failed: %s", error)
            self.is_known = True
            if before != (self.is_known, self.suites, self.last_evaluation):
                self._on_change()
            await self._is_stale.wait()

    def _hear(self, event: Event) -> None:
        if isinstance(event, WorkEnded | BranchChanged):
            self.look_again()

    def _read(self) -> None:
        """Reports are parsed only when one has been written to."""
        paths = self._bench.paths
        self.suites = suite_files(paths)
        version = frozenset((path.name, path.stat().st_size) for path in paths.reports.glob("*.jsonl"))
        if version != self._version:
            from thinkchain_tui.lab.report.latest import last_evaluation
            from thinkchain_tui.lab.report.store import ReportStore

            self.last_evaluation, self._version = last_evaluation(ReportStore(paths)), version
