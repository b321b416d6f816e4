"""Sends an evaluation's requests through Message Batches: one batch whenever every run is waiting for the model.

A request is named by its run and its place in that run. A run that begins again, after a stop, therefore asks for
the same names, and is answered from the batches that were already paid for.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from thinkchain_tui.claude.batches import Batches
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Reply, Usage
from thinkchain_tui.core.loop.ports import Model, ModelError
from thinkchain_tui.core.loop.wrapping import WrappedExchange, WrapperModel
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.store import ReportLog
from thinkchain_tui.lab.run.pacing import with_marked_prefix
from thinkchain_tui.workbench.budget import Budget, OverBudget

T = TypeVar("T")
FIRST_WAIT, LONGEST_WAIT, ATTEMPTS = 0.2, 30.0, 10
TYPICAL_OUTPUT = 400


class BatchFailed(UserError):
    """A whole batch could not be sent or read."""


@dataclass(slots=True)
class _Waiting:
    run: str
    request: Request
    reply: asyncio.Future[Reply] = field(default_factory=asyncio.Future)


class BatchScheduler:
    """Gathers the requests of all runs into batches, and hands each run its reply.

    It pays the budget itself, once for each request, however often its reply is read.
    """

    def __init__(self, batches: Batches, log: ReportLog, budget: Budget, tell: Callable[[str], None]) -> None:
        self._batches, self._log, self._budget, self._tell = batches, log, budget, tell
        self._waiting: dict[str, _Waiting] = {}
        self._sent = {name: note["id"] for note in log.notes if note["type"] == "batch" for name in note["requests"]}
        self._paid = {name for note in log.notes for name in note.get("paid", ())}
        self._workers = self._longest_reply = 0
        self._news = asyncio.Event()

    def models_for(self, run: str, model: Callable[..., Model]) -> Callable[..., Model]:
        """One run's way to the model. `run` names it among all the attempts of the report."""
        names = (f"{run}-{place}" for place in itertools.count())
        return lambda settings: _BatchedModel(model(settings), self, run, names)

    @contextlib.contextmanager
    def worker(self) -> Iterator[None]:
        """A round waits for each of these."""
        self._workers += 1
        try:
            yield
        finally:
            self._workers -= 1
            self._news.set()

    async def reply(self, run: str, name: str, request: Request) -> Reply:
        self._waiting[name] = waiting = _Waiting(run, with_marked_prefix(request))
        self._news.set()
        return await waiting.reply

    async def serve(self) -> None:
        """Runs until it is cancelled. Raises BatchFailed."""
        while await self._news.wait():
            self._news.clear()
            if self._waiting and len({each.run for each in self._waiting.values()}) >= self._workers:
                waiting, self._waiting = self._waiting, {}
                await self._submit(
                    self._affordable({name: each for name, each in waiting.items() if name not in self._sent})
                )
                for batch in dict.fromkeys(self._sent[name] for name in waiting if name in self._sent):
                    await self._await_end(batch)
                    await self._collect(
                        batch, {name: each for name, each in waiting.items() if self._sent.get(name) == batch}
                    )
                self._tell("")

    def _affordable(self, fresh: dict[str, _Waiting]) -> dict[str, Request]:
        """Those that the cap has room for, if no reply is longer than the longest so far. The others are refused."""
        kept: dict[str, Request] = {}
        total = Usage()
        for name, each in fresh.items():
            if self._budget.caps:
                model = each.request.options.model
                usage = Usage(estimate_tokens(each.request.body, model), self._longest_reply or TYPICAL_OUTPUT)
                total += priced(usage, model, batched=True)
            try:
                self._budget.check(total)
                kept[name] = each.request
            except OverBudget as error:
                each.reply.set_exception(error)
        return kept

    async def _submit(self, requests: dict[str, Request]) -> None:
        async def submit_the_rest() -> None:
            async for batch, names in self._batches.submit(
                {name: each for name, each in requests.items() if name not in self._sent}
            ):
                self._log.write({"type": "batch", "id": batch.id, "requests": names})
                self._sent |= dict.fromkeys(names, batch.id)

        sending = asyncio.ensure_future(self._patiently(submit_the_rest))
        try:
            await asyncio.shield(sending)
        except asyncio.CancelledError:  # a batch that was accepted must be noted, or it would be paid for again
            await asyncio.wait([sending], timeout=LONGEST_WAIT)
            raise

    async def _await_end(self, batch: str) -> None:
        for wait in _waits():
            state = await self._patiently(lambda: self._batches.state(batch))
            if state.has_ended:
                return
            total = sum(state.counts.values())
            self._tell(f"{batch}: {total - state.counts['processing']} of {total} answered")
            await asyncio.sleep(wait)

    async def _collect(self, batch: str, waiting: dict[str, _Waiting]) -> None:
        async def read() -> dict[str, Reply | ModelError]:
            requests = {name: each.request for name, each in waiting.items()}
            return {name: outcome async for name, outcome in self._batches.results(batch, requests)}

        outcomes = await self._patiently(read)
        unpaid = {name: each for name, each in outcomes.items() if isinstance(each, Reply) and name not in self._paid}
        for reply in unpaid.values():
            self._budget.pay(reply.usage)
            self._longest_reply = max(self._longest_reply, reply.usage.output)
        self._log.add(None, self._budget.spent, paid=list(unpaid))
        for name, outcome in outcomes.items():
            if not (future := waiting[name].reply).done():
                if isinstance(outcome, Reply):
                    future.set_result(outcome)
                else:
                    future.set_exception(outcome)

    async def _patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        waits = itertools.islice(_waits(), ATTEMPTS)
        while True:
            try:
                return await attempt()
            except ModelError as error:
                if not error.passing or (wait := next(waits, None)) is None:
                    raise BatchFailed(str(error)) from error
                self._tell(f"Retrying: {error}")
                await asyncio.sleep(max(wait, error.retry_after or 0))


def _waits() -> Iterator[float]:
    return itertools.accumulate(
        itertools.repeat(2.0), lambda wait, by: min(wait * by, LONGEST_WAIT), initial=FIRST_WAIT
    )


@dataclass(frozen=True, slots=True)
class _BatchedModel(WrapperModel):
    """A model whose requests wait for the next batch."""

    scheduler: BatchScheduler
    run: str
    names: Iterator[str]

    async def handle(self, exchange: WrappedExchange) -> None:
        exchange.answer = await self.scheduler.reply(self.run, next(self.names), exchange.request)
