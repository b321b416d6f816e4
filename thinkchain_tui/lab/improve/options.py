"""What the user asked of a search."""

from dataclasses import dataclass, field

from thinkchain_tui.lab.evals.planning import JOBS
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.workbench.budget import Cap

DESCRIPTIONS, EXAMPLES, SYSTEM_PROMPT = PARTS = ("descriptions", "examples", "system-prompt")
ROUNDS, ALLOWANCE = 2, 400


@dataclass(frozen=True, slots=True)
class ImproveOptions:
    tools: tuple[str, ...] = ()
    """The only ones that may change, if any are named."""
    parts: tuple[str, ...] = (DESCRIPTIONS,)
    writer_model: str = ""
    rounds: int = ROUNDS
    allowance: int = ALLOWANCE
    """How many tokens a definition, or the system prompt, may grow by."""
    max_cost: Cap | None = None
    jobs: int = JOBS
    selection: Selection = field(default_factory=Selection)
    goes_on: bool = False

    @property
    def changes_tools(self) -> bool:
        return DESCRIPTIONS in self.parts or EXAMPLES in self.parts

    def may_change(self, tool: str) -> bool:
        return self.changes_tools and (not self.tools or tool in self.tools)
