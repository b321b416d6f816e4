"""Graders that must ask someone before they can tell, and what they may draw on."""

from typing import Protocol, runtime_checkable

from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.lab.graders.saved_run import SavedRun
from thinkchain_tui.lab.side_models import SideModel
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.workbench.run import Run


class GradingContext(Protocol):
    """A run whose agent has finished. Its workspace is still open, unless the run is an old one."""

    conversation: Conversation
    base: Run
    judge: SideModel
    functions: Functions | None

    @property
    def saved(self) -> SavedRun: ...


@runtime_checkable
class Gatherer(Protocol):
    """A grader whose `failures` reads evidence that it gathered, so that the run can be graded again later."""

    async def gather(self, context: GradingContext) -> None:
        """Adds what the run's evidence lacks. Raises GradingError."""
