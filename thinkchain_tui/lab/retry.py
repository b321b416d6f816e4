"""Asking a step again on a new branch, with the tools and settings as they are now."""

import asyncio
import itertools
import time
from dataclasses import dataclass

from thinkchain_tui.core.events import Ending
from thinkchain_tui.core.journal.records import Analysis, Prompt, Usage
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.transcript.steps import Call, Step
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.lab.differences import Difference, differences
from thinkchain_tui.lab.graders.choice import choice_of
from thinkchain_tui.lab.steps import path_to
from thinkchain_tui.workbench.workbench import Workbench


@dataclass(frozen=True, slots=True)
class Attempt:
    """A turn from the retried step on. It follows its transcript, so the new attempt grows as it streams."""

    transcript: Transcript
    start: int
    """Its first item in the transcript."""
    turn: int
    first_step: int

    @property
    def steps(self) -> list[Step]:
        return self.transcript.turns[self.turn - 1].steps[self.first_step - 1 :]

    @property
    def calls(self) -> list[Call]:
        """Those of its first choice of tools. Writing down a thought is no choice, nor is a tool search."""
        by_step = (
            [call for call in step.all_calls if not (call.thought_argument or step.is_means(call))]
            for step in self.steps
        )
        return next(filter(None, by_step), [])

    @property
    def choice(self) -> str:
        """Empty until there is one."""
        has_answered = any(step.reply and step.reply.stop_reason == "end_turn" for step in self.steps)
        return choice_of(call.name for call in self.calls) if self.calls or has_answered else ""

    @property
    def usage(self) -> Usage:
        return sum((step.reply.usage for step in self.steps if step.reply), Usage())

    @property
    def seconds(self) -> float:
        """The model's time and the tools', without waits for the user."""
        total = 0.0
        for step in self.steps:
            total += (step.reply.ended if step.reply else time.time()) - step.started
            reached = 0.0
            for began, ended in sorted((call.result.started, call.result.ended) for call in step.calls if call.result):
                total, reached = total + max(ended - max(began, reached), 0), max(reached, ended)
            total -= sum(
                call.result.ended - call.result.started - call.result.seconds for call in step.calls if call.result
            )
        return total


@dataclass(frozen=True, slots=True)
class Retry:
    """A retry under way: the old attempt, the new one, and how what the model was given differs."""

    bench: Workbench
    old: Attempt
    new: Attempt
    differences: list[Difference]
    later_turns: int
    """How many turns followed the old attempt. They stay on its branch."""
    task: asyncio.Task[Ending]
    old_head: str

    async def keep_old(self) -> None:
        """The new attempt is stopped, and stays in the tree as a branch."""
        if not self.task.done():
            self.bench.conversation.cancel()
            await asyncio.wait([self.task])
        await self.bench.conversation.switch_to(self.old_head)


async def retry(bench: Workbench, step: Step) -> Retry:
    conversation = bench.conversation
    with bench.unmoved():
        (run := bench.run(step.entry_id)).budget.check()
        path = path_to(bench, step)
        options, offer = await run.model.options(), (await run.tools.current()).offer()
    assert step.reply and conversation.tree.head
    history = await conversation.read(lambda: History(entry.record for entry in path[:-1]))
    found = differences(step.options, history.current.after(step.reply.change), options, offer.setup)

    fork, think_first = len(path) - 2, False
    if step.number == 1:
        prompt = max(index for index, entry in enumerate(path) if isinstance(entry.record, Prompt))
        thought_first = any(isinstance(entry.record, Analysis) for entry in path[prompt:])
        if thought_first != run.settings.think_first:
            fork, think_first = prompt, not thought_first
            found.append(Difference("think first", "on" if thought_first else "off", "on" if think_first else "off"))

    old_head, later_turns = conversation.tree.head, len(conversation.transcript.turns) - step.turn
    rest = conversation.tree.branch[fork + 1 :]
    old_turn = itertools.takewhile(lambda entry: not isinstance(entry.record, Prompt), rest)
    old_transcript = await conversation.read(lambda: Transcript([*path[: fork + 1], *old_turn]))
    await conversation.fork(path[fork].id)
    start = len(conversation.transcript.items)
    old, new = (Attempt(each, start, step.turn, step.number) for each in (old_transcript, conversation.transcript))
    task = conversation.start("retrying", lambda: bench.answer(think_first=think_first, run=run))
    return Retry(bench, old, new, found, later_turns, task, old_head)
