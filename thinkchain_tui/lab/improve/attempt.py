"""A search that runs as the open conversation's work, which pays for it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from thinkchain_tui.core.events import Ending
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.improve.options import ImproveOptions
from thinkchain_tui.lab.improve.search import Candidate
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.workbench import Workbench

OnDecided = Callable[[Candidate], None]


@dataclass(slots=True)
class SearchAttempt:
    bench: Workbench
    improvement: Improvement
    task: asyncio.Task[Ending] = field(init=False)

    @classmethod
    async def begun(
        cls, bench: Workbench, suite: Path, options: ImproveOptions, on_decided: OnDecided
    ) -> "SearchAttempt":
        """A search that is under way, once the user has agreed to it."""
        with bench.unmoved():
            self = cls(bench, await Improvement.planned(bench.shared, suite, options, bench.conversation.tree.spent))
            await self.improvement.agree(self.again)
        search = partial(self.improvement.run, on_decided)
        self.task = bench.conversation.start("improving", search, spent=lambda: self.improvement.spent)
        return self

    @property
    def is_finished(self) -> bool:
        return self.task.done() and self.task.result() == "done"

    @property
    def is_at_cap(self) -> bool:
        return isinstance(self.bench.conversation.failure, OverBudget)

    @property
    def again(self) -> str:
        """The command that goes on with it."""
        options = self.improvement.options
        parts = [] if options.parts == ImproveOptions().parts else [f"--part {part}" for part in options.parts]
        return " ".join(["/improve", *options.tools, self.improvement.runner.suite, *parts, "--continue"])
