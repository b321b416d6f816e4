"""A question put to the model outside any conversation, with the choice that it should make."""

from dataclasses import dataclass, replace

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Analysis, Prompt, Record, Usage, usage_of
from thinkchain_tui.core.loop.ports import Offer
from thinkchain_tui.core.loop.side_threads import ScratchThread
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.request.building import fresh_request
from thinkchain_tui.core.request.history import History
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.samples import choice_of
from thinkchain_tui.lab.sampling import Sampler
from thinkchain_tui.lab.spending import Estimate, Purse
from thinkchain_tui.workbench.run import THINKING_AGENT
from thinkchain_tui.workbench.workbench import Workbench


@dataclass(frozen=True, slots=True)
class Probe:
    expected: tuple[str, ...]
    """The tools that should be called. Empty for none."""
    opening: tuple[Record, ...]
    """Up to and with the prompt."""
    steps: tuple[Record, ...] = ()
    """The replies and results since."""

    @property
    def choice(self) -> str:
        return choice_of(self.expected)

    def add_cost(self, bench: Workbench, cost: Estimate, samples: int) -> None:
        settings, history = bench.settings, History([*self.opening, *self.steps])
        request = fresh_request(history, bench.shared.options()[0], bench.toolset.offer().setup)
        cost.add(settings.model, samples, estimate_tokens(request.body, settings.model))
        if settings.think_first:
            cost.add(settings.agent_model or settings.model, samples, estimate_tokens(history.messages, settings.model))

    async def sampler(self, bench: Workbench, purse: Purse, samples: int) -> Sampler:
        async def history() -> History:
            analysis = [await self._analysis(bench, purse)] if bench.settings.think_first else []
            return History([*self.opening, *analysis, *self.steps])

        offer = bench.toolset.offer()
        thoughts = {name: argument for name, argument in offer.thought_arguments.items() if name not in self.expected}
        return Sampler(bench, purse, await bench.run().model.options(), Offer(offer.setup, thoughts), history, samples)

    async def _analysis(self, bench: Workbench, purse: Purse) -> Analysis:
        def pay(record: Record) -> None:
            purse.spent += usage_of(record) or Usage()

        thread = ScratchThread(keep=pay, history=History(self.opening))
        result = await replace(bench.side_run("app"), thread=thread).call(THINKING_AGENT, {})
        if result.is_error:
            raise UserError(f"Thinking first failed: {text_of(result.content)}")
        return Analysis(result.call_id, text_of(result.content))


def prompt_from_file(bench: Workbench, text: str) -> Prompt:
    """The folder wrote it, so only in a trusted one may its @paths be read."""
    return bench.prompt(text) if bench.shared.consents.trusted else Prompt(text)


def keep_agent_from_tools(bench: Workbench) -> None:
    """For the rest of this run, so that no sample runs a tool even by way of the thinking agent."""
    bench.shared.preferences.flags["agent_tools"] = False
    bench.shared.preferences.reload()
