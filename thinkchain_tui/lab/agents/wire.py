"""Stands between the user's own agent and the run's model. It changes requests, notes them, and may end the run."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NoReturn

from thinkchain_tui.claude.endpoint.requests import AgentRequest, Refusal
from thinkchain_tui.core.journal.records import Json, Options, Reply
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.first_choice import NOT_RUN
from thinkchain_tui.lab.agents.loop import STOPPED, past_limit
from thinkchain_tui.lab.agents.wire_changes import WireChanges
from thinkchain_tui.lab.agents.wire_log import AgentWireLog, WireConversation
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.workbench.importing.document import Malformed
from thinkchain_tui.workbench.importing.requests import messages_in, require_shallow


@dataclass(frozen=True, slots=True)
class Cutoff:
    """Why a run was ended before its agent was done."""

    why_not_run: str = "Not run: the run had ended."
    forbidden: str = ""
    unfinished: str = ""
    fault: UserError | None = None


class Wire:
    def __init__(self, task: Task, run: TaskRun, *, stops_at_first_call: bool) -> None:
        self.log = AgentWireLog(run)
        self.cutoff: asyncio.Future[Cutoff] = asyncio.get_running_loop().create_future()
        self.may_refuse = asyncio.Event()
        """Once it is set, a request that is held back gets an error, so that the agent can return."""
        self._refused: UserError | None = None
        """A request that the agent may send again in another form, as some do to learn what a model accepts."""
        self._lost: dict[WireConversation, ModelError] = {}
        """For each conversation whose last request met a passing fault, that fault."""
        self._task, self._run, self._changes = task, run, WireChanges(task, run)
        self._stops_at_first_call = stops_at_first_call
        self._steps = self._waiting = 0
        self._last_heard = time.monotonic()

    @property
    def cut_by(self) -> Cutoff | None:
        return self.cutoff.result() if self.cutoff.done() else None

    @property
    def failure(self) -> UserError | None:
        """Why a request got no reply, unless the agent has since got past that."""
        return next(iter(self._lost.values()), self._refused)

    @property
    def silence(self) -> float:
        """The seconds for which the agent has worked by itself. Its wait for a model does not count."""
        return 0.0 if self._waiting else time.monotonic() - self._last_heard

    def begin_turn(self) -> None:
        self._last_heard = time.monotonic()

    async def answer(self, request: AgentRequest, body: Json) -> Reply:
        if self._steps >= (limit := self._run.base.settings.max_steps):
            self._cut(Cutoff(unfinished=past_limit(limit)))
        try:
            reply = await self._ask(request, body)
        except Malformed as error:
            self._refused = UserError(f"The agent sent a request that cannot be read: {error}.")
            raise Refusal(400, str(error)) from None
        except ModelError as error:
            self._refused = None if error.passing else error
            raise
        except UserError as error:
            self._cut(Cutoff(fault=error))
            await self._hold_back()
        self._refused = None
        called = [block.get("name") for block in reply.content if block["type"].endswith("tool_use")]
        if tool := next((name for name in called if name in self._task.forbidden), None):
            self._cut(Cutoff(STOPPED.format(tool), forbidden=tool))
        elif self._stops_at_first_call and any(block["type"] == "tool_use" for block in reply.content):
            self._cut(Cutoff(NOT_RUN))
        if self.cutoff.done():
            await self._hold_back()
        return reply

    async def _ask(self, request: AgentRequest, body: Json) -> Reply:
        require_shallow(body)
        messages_in(body)
        body, betas = self._changes.apply(body)
        body = self._without_secrets(body)
        step = self.log.begin(body, request.received, [*request.betas, *betas])
        if self.cutoff.done():  # the request is noted even so, for the results that it holds
            await self._hold_back()
        sent = self._request(body, step.options, version=request.header("anthropic-version"))
        exchange = self._run.base.model.exchange(sent, self.log.stream(step))
        try:
            with self._asking():
                await exchange.complete()
        except BaseException as error:
            self._steps -= 1
            self.log.abandon(step)
            if isinstance(error, ModelError) and error.passing:
                self._lost[step.sink] = error
            raise
        self._lost.pop(step.sink, None)
        return self.log.finish(step, exchange.reply())

    def _request(self, body: Json, options: Options, *, version: str) -> Request:
        model = self._run.base.shared.service.connection.model_id(options.model)
        body = body | {"model": model, "stream": True}
        betas = tuple(dict.fromkeys(options.betas))
        return Request(replace(options, model=model), body, betas, is_verbatim=True, version=version)

    def _without_secrets(self, body: Json) -> Json:
        """What the model wrote stays as it is, since its thinking is signed over that."""
        redacted = self._run.base.shared.redacted
        said = [each if each["role"] == "assistant" else redacted(each) for each in body["messages"]]
        setup: Json = redacted({key: body[key] for key in ("system", "tools") if key in body})
        return body | setup | {"messages": said}

    @contextlib.contextmanager
    def _asking(self) -> Iterator[None]:
        self._steps += 1
        self._waiting += 1
        try:
            yield
        finally:
            self._waiting -= 1
            self._last_heard = time.monotonic()

    def _cut(self, cutoff: Cutoff) -> None:
        if not self.cutoff.done():
            self.cutoff.set_result(cutoff)

    async def _hold_back(self) -> NoReturn:
        await self.may_refuse.wait()
        raise Refusal(400, "The evaluation has ended this run.", headers={"x-should-retry": "false"})
