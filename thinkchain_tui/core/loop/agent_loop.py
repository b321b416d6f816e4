"""Ask, run the calls, feed the results back, and repeat until the model is done."""

import asyncio
import dataclasses
import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass

from thinkchain_tui.core.events import Retrying
from thinkchain_tui.core.journal.records import Expense, Json, Options, Recovery, Reply, Result, SetupChange, Status
from thinkchain_tui.core.loop.ports import Model, ModelError, Offer, Thread, Tools
from thinkchain_tui.core.loop.reasoning_refusals import advice, stale_setup_recovery
from thinkchain_tui.core.loop.recovery import recovery_from
from thinkchain_tui.core.loop.retries import ask
from thinkchain_tui.core.loop.stops import CANCELLED, read_stop
from thinkchain_tui.core.request.blocks import BROKE_SCHEMA, calls_in, text_block
from thinkchain_tui.core.request.building import next_request
from thinkchain_tui.core.request.fitting import fit
from thinkchain_tui.core.request.history import INTERRUPTED
from thinkchain_tui.core.values import ARGUMENT_DEPTH
from thinkchain_tui.errors import UserError

CUTS_IN_A_ROW = 2
RECOVERIES_A_STEP = 8
SCHEMA_ATTEMPTS = 3
NOT_JSON = "Not run: the arguments were not a valid JSON object of at most {} levels. They began: {}"
NOT_STARTED = "Not run: the turn was cancelled before this call started."


@dataclass(frozen=True, slots=True)
class Loop:
    """Takes one turn of a thread, step by step."""

    model: Model
    tools: Tools
    thread: Thread
    before_step: Callable[[int], None]
    """Given the number of steps taken; raises UserError to end the turn."""
    until: Callable[[Reply], bool] | None = None
    """Ends the loop at the first reply that it accepts, before any call of that reply runs."""

    async def run(self) -> Reply:
        """Returns the last reply. Raises UserError if the turn could not be finished."""
        cuts = 0
        for taken in itertools.count():
            self.before_step(taken)
            options, offer = await self.model.options(), await self.tools.offer()
            reply = await self._step(options, offer)
            if recovery := stale_setup_recovery(reply, self.thread.history, offer.setup):
                self.thread.save(recovery)
                continue
            if self.until and self.until(reply):
                break
            stop = read_stop(reply)
            if stop.why_not_run:
                close_calls(self.thread, "skipped", stop.why_not_run)
            if stop.notice and stop.failed:
                raise UserError(stop.notice.text + advice(reply, self.thread.history, offer.setup))
            if stop.notice:
                self.thread.save(stop.notice)
            await self._run_calls(reply)
            if not stop.goes_on:
                break
            cuts = cuts + 1 if reply.stop_reason == "max_tokens" else 0
            if cuts == CUTS_IN_A_ROW:
                raise UserError(f"Stopped after {cuts} cut replies in a row. Raise max_output_tokens, then /continue.")
        return reply

    async def _step(self, options: Options, offer: Offer) -> Reply:
        history = self.thread.history
        while history.had_media and (omission := await asyncio.to_thread(fit, history.messages, options.context)):
            self.thread.save(omission)
        change = history.current.change_to(offer.setup) if history.takes_change else SetupChange()

        def save(reply: Reply) -> Reply:
            called = {block.get("name") for block in reply.content}
            thoughts = {name: argument for name, argument in offer.thought_arguments.items() if name in called}
            self.thread.save(reply := dataclasses.replace(reply, change=change, thought_arguments=thoughts))
            if reply.dropped_thinking and not (history.remedies or history.was_edited):  # nothing has said so yet
                self.thread.save(Recovery("drop"))
            return reply

        def save_partial(reply: Reply) -> None:
            save(dataclasses.replace(reply, stop_reason=CANCELLED))
            close_calls(self.thread, "skipped", NOT_STARTED)

        recoveries, attempt = 0, 1
        while True:
            request = next_request(history, options, change)
            try:
                reply = await ask(
                    self.model,
                    request,
                    self.thread.emit,
                    charge=lambda usage: self.thread.save(Expense(usage)),
                    thought_arguments=offer.thought_arguments,
                    keep_partial=save_partial,
                )
            except ModelError as error:
                recovery = error.rejection and recovery_from(error.rejection, request, history)
                if not recovery or (recoveries := recoveries + 1) > RECOVERIES_A_STEP:
                    raise
                self.thread.save(recovery)
                continue
            if reply.stop_reason != BROKE_SCHEMA or attempt == SCHEMA_ATTEMPTS:
                return save(reply)
            attempt += 1
            self.thread.save(Expense(reply.usage))
            self.thread.emit(Retrying("The reply did not fit the schema.", attempt, SCHEMA_ATTEMPTS, 0.0))

    async def _run_calls(self, reply: Reply) -> None:
        for call in self.thread.history.open_calls:
            if call["id"] in reply.unparsed:
                _close(self.thread, call, "invalid", NOT_JSON.format(ARGUMENT_DEPTH, reply.unparsed[call["id"]][:200]))
        calls = self.thread.history.open_calls if calls_in(reply) else []
        try:
            async with asyncio.TaskGroup() as running:
                for call in calls:
                    running.create_task(self.tools.run(call, self.thread))
        except asyncio.CancelledError:
            close_calls(self.thread, "skipped", NOT_STARTED)
            raise


def close_calls(thread: Thread, status: Status = "interrupted", reason: str = INTERRUPTED) -> None:
    """Give a result to every call that has none. Nothing is run."""
    for call in thread.history.open_calls:
        _close(thread, call, status, reason)


def _close(thread: Thread, call: Json, status: Status, reason: str) -> None:
    now = time.time()
    thread.save(Result(call["id"], call["name"], status, (text_block(reason),), now, now))
