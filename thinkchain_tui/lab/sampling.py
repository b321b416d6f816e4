"""Asking one question many times, a few at once. No call that the model makes is ever run."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from thinkchain_tui.core.events import BlockStarted, Delta, Emit, Event, Retrying, StepStarted
from thinkchain_tui.core.journal.records import Json, Options, Reply, Usage
from thinkchain_tui.core.loop.ports import Offer
from thinkchain_tui.core.loop.retries import ask
from thinkchain_tui.core.request.blocks import calls_in, sendable, text_block
from thinkchain_tui.core.request.building import Request, fresh_request
from thinkchain_tui.core.request.history import History
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.samples import Sample, Tally, real_calls
from thinkchain_tui.lab.spending import Purse
from thinkchain_tui.workbench.workbench import Workbench

DEFAULT_SAMPLES, MOST_SAMPLES = 10, 200
AT_ONCE = 4
HOPELESS = 3
"""So many failures before any answer end the trial."""
THOUGHTS_IN_A_ROW = 3


@dataclass(slots=True)
class Sampler:
    bench: Workbench
    purse: Purse
    options: Options
    offer: Offer
    history: Callable[[], Awaitable[History]]
    """Called for each sample."""
    wanted: int
    samples: list[Sample] = field(default_factory=list)
    """Those begun so far."""
    note: str = ""
    """Why a request is waiting, if one is."""
    _cached: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def finished(self) -> list[Sample]:
        return [sample for sample in self.samples if sample.is_done]

    async def run(self) -> None:
        """Raises UserError if it had to stop short. Requests under way are then still heard out."""
        stops: list[UserError] = []

        async def work(is_first: bool) -> None:
            if not is_first:  # the prompt is cached once the first reply begins, and the others then pay less
                await self._cached.wait()
            try:
                while len(self.samples) < self.wanted and not stops:
                    self._check()
                    await self._take()
                    self._cached.set()
            except UserError as error:
                stops.append(error)
                self._cached.set()

        async with asyncio.TaskGroup() as workers:
            for index in range(AT_ONCE):
                workers.create_task(work(index == 0))
        if stops:
            raise stops[0]

    def _check(self) -> None:
        self.purse.check()
        tally = Tally(self.samples)
        if not tally.answered and len(tally.failures) >= HOPELESS:
            raise UserError(f"Stopped, since the first {len(tally.failures)} requests failed. {tally.failures[-1]}")

    async def _take(self) -> None:
        self.samples.append(sample := Sample())
        thoughts = self.offer.thought_arguments
        try:
            request = fresh_request(await self.history(), self.options, self.offer.setup)
            for _ in range(THOUGHTS_IN_A_ROW + 1):
                reply = await ask(self.bench.run().model, request, self._listener(sample), charge=self._pay)
                self._pay(reply.usage)
                written = [call["input"].get(thoughts[call["name"]], "") for call in _thought_calls(reply, thoughts)]
                sample.thinking = "\n\n".join(filter(None, [sample.thinking, *map(str, written)]))
                if not written or real_calls(reply, thoughts) or reply.stop_reason != "tool_use":
                    await asyncio.to_thread(sample.judge, reply, self.offer.setup.tools, real_calls(reply, thoughts))
                    return
                request = _acknowledged(request, reply)
            sample.problem = f"After {THOUGHTS_IN_A_ROW + 1} thoughts the model had still chosen nothing."
        except UserError as error:
            sample.problem = str(error)

    def _pay(self, usage: Usage) -> None:
        if usage.prompt or usage.output:
            self.purse.spent += usage

    def _listener(self, sample: Sample) -> Emit:
        kept = sample.thinking
        thinking: set[int] = set()

        def hear(event: Event) -> None:
            match event:
                case StepStarted():  # also after a retry, which voids what had streamed
                    sample.thinking = kept
                    thinking.clear()
                case Retrying(reason):
                    self.note = f"Retrying: {reason}"
                case BlockStarted(index, block):
                    self._cached.set()
                    self.note = ""
                    if block["type"] == "thinking":
                        thinking.add(index)
                        sample.thinking += "\n\n" * bool(sample.thinking) + str(block.get("thinking") or "")
                case Delta(index, text) if index in thinking:
                    sample.thinking += text

        return hear


def _thought_calls(reply: Reply, thoughts: dict[str, str]) -> list[Json]:
    return [call for call in calls_in(reply) if call["name"] in thoughts]


def _acknowledged(request: Request, reply: Reply) -> Request:
    """The request that goes on from a reply of thoughts alone."""
    noted = [
        {"type": "tool_result", "tool_use_id": call["id"], "content": [text_block("Noted.")]}
        for call in calls_in(reply)
    ]
    more = [{"role": "assistant", "content": sendable(reply)}, {"role": "user", "content": noted}]
    return dataclasses.replace(request, body=request.body | {"messages": [*request.body["messages"], *more]})


def always(history: History) -> Callable[[], Awaitable[History]]:
    async def give() -> History:
        return history

    return give
