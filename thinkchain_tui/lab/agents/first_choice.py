"""The agent of a trial: our loop as far as the model's first choice of tools. No tool runs."""

from dataclasses import dataclass, replace

from thinkchain_tui.core.journal.records import Json, Reply
from thinkchain_tui.core.loop.agent_loop import close_calls
from thinkchain_tui.core.request.blocks import calls_in
from thinkchain_tui.lab.agents.loop import converse
from thinkchain_tui.lab.graders.choice import Chooses, choice_of
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Agent, Labels, Task
from thinkchain_tui.toolbox.tool import Outcome

NOT_RUN = "Not run: the task stops at the first call."
THOUGHTS_IN_A_ROW = 3
"""So many thoughts written with a tool may come before a first choice."""


@dataclass(frozen=True, slots=True)
class FirstChoice(Agent):
    """Stops at the first reply that calls a tool. Writing down a thought is no choice, and a pause is no end."""

    runs_code = False

    async def answer(self, task: Task, run: TaskRun) -> str:
        def has_chosen(reply: Reply) -> bool:
            names = {call["name"] for call in calls_in(reply)}
            thoughts = reply.thought_arguments.keys() - task.named
            only_thought = reply.stop_reason == "tool_use" and names and names <= thoughts
            return not only_thought and reply.stop_reason != "pause_turn"

        def close_turn() -> bool:
            close_calls(run.conversation, "skipped", NOT_RUN)
            return bool(run.saved.calls)

        settings = replace(run.base.settings, agent_tools=False)  # no tool may run, not even for the thinking agent
        if not (task.dialogue.user or "max_steps" in task.settings):
            settings = replace(settings, max_steps=THOUGHTS_IN_A_ROW + 1 + len(task.dialogue.later_turns))
        base = replace(run.base, mock=_note_thought).with_settings(settings)
        return await converse(task, run, base, is_over=close_turn, until=has_chosen)


def choice_task(name: str, expected: tuple[str, ...], dialogue: Dialogue, *, pass_rate: float = 0.0) -> Task:
    """A trial's task: the first choice should be these tools, or none."""
    graders = [Chooses(choice_of(expected))]
    return Task(name, dialogue, FirstChoice(), graders, expected=expected, labels=Labels(pass_rate=pass_rate))


def _note_thought(name: str, arguments: Json) -> Outcome:
    return Outcome.saying("ok", "Noted.")
