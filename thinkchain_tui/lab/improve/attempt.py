"""A search that runs as the open conversation's work, which pays for it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from thinkchain_tui.core.events import Ending
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.improve.improvement import Improvement, Wishes
from thinkchain_tui.lab.improve.search import Candidate
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.workbench import Workbench

OnDecided = Callable[[Candidate], None]


@dataclass(slots=True)
class SearchAttempt:
    bench: Workbench
    improvement: Improvement
    task: asyncio.Task[Ending] = field(init=False)
    is_finished: bool = False
    is_at_cap: bool = False
    problem: str = ""
    """Why it stopped short, unless the user stopped it."""

    @classmethod
    async def begun(cls, bench: Workbench, suite: Path, wishes: Wishes, on_decided: OnDecided) -> "SearchAttempt":
        """A search that is under way, once the user has agreed to it."""
        with bench.unmoved():
            self = cls(bench, await Improvement.planned(bench, suite, wishes))
            await self.improvement.agree(" ".join(["/improve", *wishes.tools, bench.paths.short(suite), "--continue"]))
        self.task = bench.conversation.start("improving", lambda: self._run(on_decided))
        return self

    @property
    def can_apply(self) -> bool:
        return self.is_finished and self.improvement.verdict == "better"

    async def _run(self, on_decided: OnDecided) -> None:
        try:
            await self.improvement.run(on_decided)
            self.is_finished = True
        except UserError as error:
            self.problem, self.is_at_cap = str(error), isinstance(error, OverBudget)
            raise
        finally:
            self.bench.conversation.charge(self.improvement.spent)
