"""A trial of one step of the conversation, and the trials of that step before it."""

import asyncio
import dataclasses
from dataclasses import dataclass

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Analysis, Compaction, Prompt, Result, Trial, Undo
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.loop.stops import CANCELLED
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.core.request.building import fresh_request
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.core.transcript.steps import Step
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.differences import Difference, differences
from thinkchain_tui.lab.samples import Sample, Tally
from thinkchain_tui.lab.sampling import DEFAULT_SAMPLES, MOST_SAMPLES, Sampler, always
from thinkchain_tui.lab.spending import TYPICAL_OUTPUT, Estimate, Purse
from thinkchain_tui.lab.steps import history_before, present_offer
from thinkchain_tui.workbench.workbench import Workbench


@dataclass(slots=True)
class StepTrial:
    bench: Workbench
    step: Step
    sampler: Sampler
    earlier: list[Trial]
    """Oldest first, from any branch that asked this same step."""
    problem: str = ""
    """Why it stopped short, unless the user stopped it."""

    @classmethod
    async def agreed(cls, bench: Workbench, step: Step, wanted: int) -> "StepTrial":
        """Ready to start, once the user has agreed to the cost."""
        with bench.unmoved():
            history = history_before(bench, step)
            options, offer = await bench.run().model.options(), await present_offer(bench)
            assert step.reply and step.entry_id
            prompt = step.reply.usage.prompt or estimate_tokens(
                fresh_request(history, options, offer.setup).body, options.model
            )
            output = step.reply.usage.output if step.reply.stop_reason != CANCELLED else 0  # counted only at the end
            cost = Estimate().add(options.model, wanted, prompt, output or TYPICAL_OUTPUT)
            purse = Purse(bench)
            await purse.ask_for(f"Sample step {step.number} with {options.model}", cost)
        sampler = Sampler(bench, purse, options, offer, always(history), wanted)
        return cls(bench, step, sampler, trials_of(bench.conversation.tree, step.entry_id))

    @property
    def record(self) -> Trial:
        """As it stands."""
        sampler, setup = self.sampler, self.sampler.offer.setup
        samples = tuple(well_formed(dataclasses.asdict(sample)) for sample in sampler.finished)
        tools, spent = tuple(setup.tools.values()), sampler.purse.spent
        return Trial(str(self.step.entry_id), sampler.options, tools, samples, spent, setup.system, sampler.wanted)

    def start(self) -> asyncio.Task[Ending]:
        return self.bench.conversation.start("sampling", self._run)

    async def _run(self) -> None:
        try:
            await self.sampler.run()
        except UserError as error:
            self.problem = str(error)
            raise
        finally:
            if self.sampler.samples:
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


def samples_of(trial: Trial) -> list[Sample]:
    return [Sample.from_json(saved) for saved in trial.samples]


def tally_of(trial: Trial) -> Tally:
    return Tally(samples_of(trial))


def differences_between(before: Trial, after: Trial) -> list[Difference]:
    old, new = (Setup(trial.system, {spec.name: spec for spec in trial.tools}) for trial in (before, after))
    return differences(before.options, old, after.options, new)


def _question(tree: Tree, reply_id: str) -> str | None:
    said = (Prompt, Result, Analysis, Compaction, Undo)
    return next((entry.id for entry in reversed(tree.path_to(reply_id)) if isinstance(entry.record, said)), None)
