"""A trial of one step of the conversation, and the trials of that step before it."""

import asyncio
from dataclasses import dataclass

from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Analysis, Compaction, Options, Prompt, Result, Trial, Undo
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.loop.stops import CANCELLED
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.core.transcript.steps import Step
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.first_choice import FirstChoice
from thinkchain_tui.lab.differences import Difference, differences
from thinkchain_tui.lab.graders.choice import Chooses
from thinkchain_tui.lab.run.batching import TYPICAL_OUTPUT
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.engine import Evaluation, Job, frozen
from thinkchain_tui.lab.run.estimate import Estimate
from thinkchain_tui.lab.run.spending import ask_to_spend
from thinkchain_tui.lab.run.tasks import DEFAULT_SAMPLES, MOST_SAMPLES, Task
from thinkchain_tui.lab.steps import path_to
from thinkchain_tui.lab.trials.production import as_in_production
from thinkchain_tui.lab.trials.samples import STEP, sample_json
from thinkchain_tui.workbench.budget import Cap
from thinkchain_tui.workbench.workbench import Workbench


@dataclass(slots=True)
class StepTrial:
    bench: Workbench
    step: Step
    evaluation: Evaluation
    options: Options
    setup: Setup
    earlier: list[Trial]
    """Oldest first, from any branch that asked this same step."""
    caveat: str = ""
    """How the samples' request differs from a production client's, if it does."""

    @classmethod
    async def agreed(cls, bench: Workbench, step: Step, wanted: int, *, max_cost: Cap | None = None) -> "StepTrial":
        """A trial that is ready to start, once the user has agreed to the cost."""
        with bench.unmoved():
            records = [entry.record for entry in path_to(bench, step)[:-1]]
            run = await frozen(bench.run(step.entry_id), max_cost)
            options, setup = await run.model.options(), run.tools.loaded.offer().setup
            opening, caveat = as_in_production(records, setup, options)
            task = Task(STEP, Dialogue(opening), FirstChoice(), [Chooses()], settings={"think_first": False})
            evaluation = Evaluation(run, [task], repeats=wanted)
            assert step.reply and step.entry_id
            if (usage := step.reply.usage).prompt:
                output = usage.output if step.reply.stop_reason != CANCELLED else 0
                cost = Estimate().add(options.model, wanted, usage.prompt, output or TYPICAL_OUTPUT)
            else:
                cost = Estimate().add_runs(evaluation)
            await ask_to_spend(run, f"Sample step {step.number} with {options.model}", cost)
        return cls(bench, step, evaluation, options, setup, trials_of(bench.conversation.tree, step.entry_id), caveat)

    @property
    def samples(self) -> list[Job]:
        """Those begun so far. The list only grows."""
        return [job for job in self.evaluation.jobs if job.run]

    @property
    def record(self) -> Trial:
        report = self.evaluation.report
        return Trial(
            step=str(self.step.entry_id),
            options=self.options,
            tools=tuple(self.setup.tools.values()),
            samples=tuple(map(sample_json, report.runs)),
            usage=report.spent,
            system=self.setup.system,
            wanted=report.planned,
        )

    def start(self) -> asyncio.Task[Ending]:
        return self.bench.conversation.start("sampling", self._run)

    async def _run(self) -> None:
        try:
            await self.evaluation.run()
        finally:
            if self.samples:
                self.bench.conversation.save(self.record)


def parse_request(argument: str) -> tuple[int, str]:
    """The N and STEP of /trials."""
    count, *step = argument.split() or [str(DEFAULT_SAMPLES)]
    if step[1:] or not count.isdecimal() or len(count) > 9 or not 1 <= int(count) <= MOST_SAMPLES:
        raise UserError(f"Write /trials N or /trials N STEP, with N from 1 to {MOST_SAMPLES}.")
    return int(count), "".join(step)


def trials_of(tree: Tree, reply_id: str) -> list[Trial]:
    """A retry answers the same question under another id, so steps are matched by what came before them."""
    trials = (entry.record for entry in tree.entries.values() if isinstance(entry.record, Trial))
    question = _question(tree, reply_id)
    return [
        each for each in trials if each.samples and each.step in tree.entries and _question(tree, each.step) == question
    ]


def differences_between(before: Trial, after: Trial) -> list[Difference]:
    old, new = (Setup(trial.system, {spec.name: spec for spec in trial.tools}) for trial in (before, after))
    return differences(before.options, old, after.options, new)


def _question(tree: Tree, reply_id: str) -> str | None:
    said = (Prompt, Result, Analysis, Compaction, Undo)
    return next((entry.id for entry in reversed(tree.path_to(reply_id)) if isinstance(entry.record, said)), None)
