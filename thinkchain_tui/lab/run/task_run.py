"""One run of one task, as its agent and its graders see it."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.transcript.steps import Consultation
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.lab.graders.saved_run import Evidence, SavedRun, steps_in
from thinkchain_tui.lab.report.results import RunKey
from thinkchain_tui.lab.run.agent_lines import AgentLine
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.lab.side_models import SideModel
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.workbench.run import Run


@dataclass(slots=True)
class TaskRun:
    """A conversation of its own, the means to fill it, and the evidence that graders need."""

    key: RunKey
    conversation: Conversation
    base: Run
    """The settings, tools, model and workspace, as the task and the variant have them."""
    judge: SideModel
    user: SideModel
    """Who plays the user, if the task has one."""
    functions: Functions | None = None
    """Holds the task's hooks. None when an old run is graded again, since its process is gone."""
    named: Collection[str] = ()
    """The tools that the task names."""
    earlier_steps: int = 0
    """How many of the conversation's steps the task began with."""
    evidence: Evidence = field(default_factory=Evidence)
    variant: Variant = field(default_factory=Variant)
    """Our own loop has it in `base` already, and another's must be given it."""
    line: AgentLine | None = None
    """The way to the model, for the user's own agent."""
    names_sent: set[str] = field(default_factory=set)
    """Each `tool` and `tool.parameter` that the user's own agent has put in a request."""
    printed: str = ""
    """The end of what the user's own agent printed."""
    live: Transcript | None = None
    """What to show while it is under way, if its agent fills the conversation only at each turn's end."""

    @property
    def saved(self) -> SavedRun:
        """The run as it stands."""
        items = self.conversation.transcript.items
        saved = SavedRun(
            steps=steps_in(items)[self.earlier_steps :],
            tools=self.conversation.history.current.tools,
            named=self.named,
            evidence=self.evidence,
            analyses=[item for item in items if isinstance(item, Consultation)],
        )
        if not self.evidence.answered_in:
            return saved
        changes = (step.reply.change for step in saved.all_steps if step.reply)  # an agent's tools differ by step
        return replace(saved, tools={spec.name: spec for change in changes for spec in change.defined})

    def first_call_of(self, tools: Collection[str]) -> str:
        """The name of the first of these to be called, if any was. A reply is saved before its calls start."""
        return next((call.name for call in self.saved.calls_of(tools)), "") if tools else ""
