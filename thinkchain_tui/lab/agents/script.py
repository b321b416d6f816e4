"""The agent of a replayed case: a script makes the pinned calls in the model's place."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from thinkchain_tui.core.events import Emit
from thinkchain_tui.core.journal.records import Json, Options, Reply
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.request.building import Request
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Agent, Task

OPTIONS = Options("replay", 0)


@dataclass(frozen=True, slots=True)
class Script(Agent):
    """Makes the calls one by one, and none after a failure, since later calls may depend on that one."""

    calls: Sequence[Json]
    runs_code = True

    async def answer(self, task: Task, run: TaskRun) -> str:
        def has_failed(reply: Reply) -> bool:
            return any(grader.failures(run.saved) for grader in task.graders)

        for record in task.dialogue.opening:
            run.conversation.save(record)
        settings = replace(run.base.settings, max_steps=len(self.calls) + 1)
        await run.base.with_settings(settings).answer(model=ScriptedModel(self.calls), until=has_failed)
        return ""


class ScriptedModel:
    """A model that makes the given calls.

    Each reply holds the next call, and the last says that it is done. It is its own exchange.
    """

    def __init__(self, calls: Sequence[Json]) -> None:
        self._blocks = ({"type": "tool_use", "id": f"replay_{number}", **call} for number, call in enumerate(calls))
        self._block: Json = {}

    async def options(self) -> Options:
        return OPTIONS

    def exchange(self, request: Request, emit: Emit) -> "ScriptedModel":
        return self

    async def complete(self) -> None:
        self._block = next(self._blocks, text_block("Done."))

    def reply(self) -> Reply:
        return Reply(OPTIONS, (self._block,), "end_turn", time.time(), time.time())
