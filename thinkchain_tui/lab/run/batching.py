"""Sends an evaluation's requests through Message Batches: one batch whenever every run is waiting for the model.

A request is named by its run and by a digest of what it asks. A run that begins again, after a stop, is therefore
answered from the batches that were already paid for, for as long as it asks the same.
"""

import asyncio
import contextlib
import itertools
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from thinkchain_tui.claude.batches import Batches, BatchPart, MaybeAccepted, parts
from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.events import Alert, Emit
from thinkchain_tui.core.journal.records import Options, Reply, Usage
from thinkchain_tui.core.loop.ports import Model, ModelError
from thinkchain_tui.core.loop.wrapping import WrappedExchange, WrapperModel
from thinkchain_tui.core.request.blocks import THINKING
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.core.text.figures import duration, plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.store import ReportLog
from thinkchain_tui.lab.run.batch_ledger import BatchLedger, Submission
from thinkchain_tui.lab.run.pacing import with_marked_prefix
from thinkchain_tui.lab.run.same_request import parts_of
from thinkchain_tui.lab.scrubbing import Scrubber
from thinkchain_tui.workbench.budget import Budget, OverBudget

T = TypeVar("T")
Outcomes = dict[str, Reply | ModelError]
FIRST_WAIT, LONGEST_WAIT, ATTEMPTS = 0.2, 30.0, 10
TYPICAL_OUTPUT = 400
QUIET = 0.25
"""Seconds to wait for more of what an agent asks at once, each part of which would else take a batch of its own."""
CLOCK_SKEW = 900
"""Seconds by which the API may date a batch before or after we did."""


class BatchFailed(UserError):
    """A whole batch could not be sent or read."""


class _Gone(BatchFailed):
    """The API does not know the batch."""


@dataclass(slots=True)
class BatchedRun:
    """One attempt at one run."""

    name: str
    scrubber: Scrubber
    asked: Counter[str] = field(default_factory=Counter)


@dataclass(slots=True)
class _Waiting:
    run: BatchedRun
    request: Request
    reply: asyncio.Future[Reply] = field(default_factory=asyncio.Future)


class BatchScheduler:
    """Gathers the requests of all runs into batches, and hands each run its reply.

    It pays the budget itself, once for each batch, however often that is read.
    """

    def __init__(
        self,
        batches: Batches,
        log: ReportLog,
        budget: Budget,
        *,
        tell: Callable[[str], None],
        emit: Emit,
    ) -> None:
        self._batches, self._budget, self._tell, self._emit = batches, budget, tell, emit
        self._ledger, self._report = BatchLedger(log), log.report.header.id
        self._from_before = self._ledger.ids
        self._waiting: dict[str, _Waiting] = {}
        self._workers = self._longest_reply = 0
        self._news = asyncio.Event()

    def wrapper(self, run: str, scrubber: Scrubber) -> Callable[[Model], Model]:
        """One run's way to the model. `run` names it among all the attempts of the report."""
        return partial(_BatchedModel, scheduler=self, run=BatchedRun(run, scrubber))

    @contextlib.contextmanager
    def worker(self) -> Iterator[None]:
        """A round waits for each of these."""
        self._workers += 1
        try:
            yield
        finally:
            self._workers -= 1
            self._news.set()

    async def reply(self, run: BatchedRun, request: Request) -> Reply:
        asks = digest(report=self._report, parts=parts_of(run.scrubber.scrubbed(request.body)))
        run.asked[asks] += 1
        self._waiting[f"{run.name}-{asks}-{run.asked[asks]}"] = waiting = _Waiting(run, with_marked_prefix(request))
        self._news.set()
        return await waiting.reply

    async def serve(self) -> None:
        """Runs until it is cancelled. Raises BatchFailed."""
        for submission in self._ledger.unpaid:  # it counts against the cap, even if no run asks the same again
            await (self._collect(submission, {}) if submission.id else self._find(submission))
        while await self._news.wait():
            self._news.clear()
            if not self._is_round_full():
                continue
            if any(each.request.is_verbatim for each in self._waiting.values()):
                await asyncio.sleep(QUIET)
            if not self._news.is_set():
                waiting, self._waiting = self._waiting, {}
                await self._answer(waiting)
                self._tell("")

    def _is_round_full(self) -> bool:
        """Whether every run is waiting. An agent may have given a request up."""
        runs = {each.run.name for each in self._waiting.values() if not each.reply.done()}
        return len(runs) >= max(self._workers, 1)

    async def _answer(self, waiting: Mapping[str, _Waiting]) -> None:
        while left := {name: each for name, each in waiting.items() if not each.reply.done()}:
            await self._submit({name: each for name, each in left.items() if not self._ledger.holder_of(name)})
            holders = {each.id: each for each in map(self._ledger.holder_of, left) if each}
            for submission in holders.values():
                await self._collect(submission, left)

    def _affordable(self, fresh: Mapping[str, _Waiting]) -> dict[str, Request]:
        """Those that the cap has room for, if no reply is longer than the longest so far. The others are refused."""
        kept, total = dict[str, Request](), Usage()
        for name, each in fresh.items():
            model = each.request.options.model
            usage = Usage(estimate_tokens(each.request.body, model), self._longest_reply or TYPICAL_OUTPUT)
            total += priced(usage, model, batched=True)
            try:
                self._budget.check(total)
                kept[name] = each.request
            except OverBudget as error:
                each.reply.set_exception(error)
        return kept

    async def _submit(self, fresh: Mapping[str, _Waiting]) -> None:
        for part in parts(self._affordable(fresh)):
            models = {name: fresh[name].request.options.model for name in part.entries}
            folders = {fresh[name].run.name: dict(fresh[name].run.scrubber.paths) for name in part.entries}
            sending = asyncio.ensure_future(self._send(part, self._ledger.begin(models, folders)))
            try:
                await asyncio.shield(sending)
            except asyncio.CancelledError:  # to hear the batch's id is surer than to look for it later
                await asyncio.wait([sending], timeout=LONGEST_WAIT)
                raise

    async def _send(self, part: BatchPart, submission: Submission) -> None:
        try:
            batch = await self._patiently(partial(self._batches.submit, part))
        except BatchFailed as error:
            if not isinstance(error.__cause__, MaybeAccepted):
                self._ledger.forget(submission)
            raise
        self._ledger.accept(submission, batch.id)

    async def _find(self, submission: Submission) -> None:
        """Looks for a batch whose id never reached us. Only its results show whether a batch is the one."""
        with contextlib.suppress(BatchFailed):
            for batch in await self._patiently(self._batches.latest, attempts=2):
                is_alike = batch.size == len(submission.models) and abs(batch.created - submission.time) < CLOCK_SKEW
                if is_alike and batch.id not in self._ledger.ids:
                    with contextlib.suppress(_Gone):
                        if await self._read(replace(submission, id=batch.id), {}):
                            self._ledger.accept(submission, batch.id)
                            break
        if submission.id:
            return await self._collect(submission, {})
        self._ledger.forget(submission)
        return self._warn(
            f"A batch of {plural(len(submission.models), 'request')} was being sent when the work stopped, and was "
            "not found. It is sent again. If the API did accept the first, you may have to pay for both."
        )

    async def _collect(self, submission: Submission, waiting: Mapping[str, _Waiting]) -> None:
        """Pays for the batch, and answers those of the waiting requests that it holds."""
        try:
            outcomes = await self._read(submission, waiting)
        except _Gone as error:
            self._ledger.forget(submission)
            if submission.id not in self._from_before:  # the next would go the same way, and each may be billed
                raise BatchFailed(f"The API accepted the batch {submission.id}, but now denies it. {error}") from error
            return self._warn(f"The API no longer has the batch {submission.id}, so its requests are sent again.")
        if not submission.is_paid:
            for reply in (each for each in outcomes.values() if isinstance(each, Reply)):
                self._budget.pay(reply.usage)
                self._longest_reply = max(self._longest_reply, reply.usage.output)
            self._ledger.pay(submission, self._budget.spent)
        for name in (name for name in submission.models if name in waiting and not waiting[name].reply.done()):
            run, future = waiting[name].run, waiting[name].reply
            outcome = outcomes.get(name) or ModelError(f"The batch {submission.id} has no result for this request.")
            if isinstance(outcome, Reply):
                future.set_result(_moved(outcome, Scrubber(submission.folders[run.name]), run.scrubber))
            else:
                future.set_exception(outcome)
        return None

    async def _read(self, submission: Submission, waiting: Mapping[str, _Waiting]) -> Outcomes:
        """Waits for the batch's end. A request that nobody waits for is read only for its cost."""
        requests = {
            name: waiting[name].request if name in waiting else Request(Options(model, 0), {}, ())
            for name, model in submission.models.items()
        }
        waits = _waits()
        while not (await self._patiently(partial(self._batches.state, submission.id))).has_ended:
            next_poll = time.monotonic() + next(waits)
            while (wait := next_poll - time.monotonic()) > 0:  # the API's counts move only at the end
                waited = duration(time.time() - submission.time)
                self._tell(f"{submission.id}: waited {waited} for {plural(len(requests), 'request')}")
                await asyncio.sleep(min(wait, 1))
        return await self._patiently(partial(self._batches.results, submission.id, requests))

    def _warn(self, text: str) -> None:
        self._emit(Alert("warning", text))

    async def _patiently(self, attempt: Callable[[], Awaitable[T]], attempts: int = ATTEMPTS) -> T:
        waits = itertools.islice(_waits(), attempts)
        while True:
            try:
                return await attempt()
            except ModelError as error:
                if not error.passing or (wait := next(waits, None)) is None:
                    raise (_Gone if error.status == 404 else BatchFailed)(str(error)) from error
                self._tell(f"Retrying: {error}")
                await asyncio.sleep(max(wait, error.retry_after or 0))


def _moved(reply: Reply, then: Scrubber, now: Scrubber) -> Reply:
    """The reply, for a run that now has other folders. Thinking is signed, so it stays as it is."""
    if then.paths == now.paths:
        return reply
    content = (block if block["type"] in THINKING else now.located(then.scrubbed(block)) for block in reply.content)
    return replace(reply, content=tuple(content))


def _waits() -> Iterator[float]:
    return itertools.accumulate(
        itertools.repeat(2.0), lambda wait, by: min(wait * by, LONGEST_WAIT), initial=FIRST_WAIT
    )


@dataclass(frozen=True, slots=True)
class _BatchedModel(WrapperModel):
    """A model whose requests wait for the next batch."""

    scheduler: BatchScheduler
    run: BatchedRun

    async def handle(self, exchange: WrappedExchange) -> None:
        exchange.answer = await self.scheduler.reply(self.run, exchange.request)
