"""What stands between the runs of an evaluation and the API: a recording, then the pacer or the batches."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.loop.ports import Model, ModelError
from thinkchain_tui.lab.report.results import RunKey
from thinkchain_tui.lab.run.batching import BatchScheduler
from thinkchain_tui.lab.run.pacing import PacedModel, Pacer
from thinkchain_tui.lab.run.recordings import RecordedModel, Recording, Recordings
from thinkchain_tui.lab.scrubbing import Scrubber
from thinkchain_tui.workbench.budget import Budget
from thinkchain_tui.workbench.run import Run


@dataclass(frozen=True, slots=True)
class ModelLink:
    """One run's way to the model."""

    run: Run
    """What the run starts from, with the models and the budget that all its requests use."""
    scrubber: Scrubber
    refusals: list[ModelError]
    """Of structured output, for its side models."""
    recording: Recording | None

    async def finish(self) -> str:
        """Saves what was recorded. Returns why the run could not be replayed, if it could not."""
        if not self.recording:
            return ""
        await self.recording.save()
        return self.recording.fault


@dataclass(slots=True)
class ModelChain:
    """What the links of one evaluation share."""

    budget: Budget
    pacer: Pacer
    recordings: Recordings | None = None
    batches: BatchScheduler | None = None
    _refusals: list[ModelError] = field(default_factory=list)

    def link(self, base: Run, key: RunKey, attempt: str) -> ModelLink:
        """`attempt` names this run among all the attempts of its report."""
        scrubber = Scrubber.for_requests(base.shared)
        recording = Recording(self.recordings, key, scrubber) if self.recordings else None
        wrap = self.batches.wrapper(attempt, scrubber) if self.batches else partial(PacedModel, pacer=self.pacer)

        def models(read_settings: Callable[[], Settings]) -> Model:
            model = wrap(base.models(read_settings))
            return RecordedModel(model, recording, read_settings) if recording else model

        budget = Budget() if self.batches else self.budget  # the scheduler pays for batches itself
        refusals = [] if recording else self._refusals  # a recording must not depend on which run came first
        return ModelLink(replace(base, budget=budget, models=models), scrubber, refusals, recording)
