"""One run of one task: set it up, talk to the model until the task is over, and gather the evidence."""

from dataclasses import dataclass, replace
from functools import partial

from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.journal.records import Json, Prompt, Reply
from thinkchain_tui.core.loop.agent_loop import close_calls
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.loop.stops import read_stop
from thinkchain_tui.core.request.blocks import calls_in
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Consultation
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.outcome import WHAT_TO_RETURN, failed_assert
from thinkchain_tui.lab.graders.saved_run import Evidence, GradingError, SavedRun, steps_in
from thinkchain_tui.lab.run.judge import judge
from thinkchain_tui.lab.run.mocks import intercept
from thinkchain_tui.lab.run.script import ScriptedModel
from thinkchain_tui.lab.run.side_models import SideModel
from thinkchain_tui.lab.run.simulated_user import next_message
from thinkchain_tui.lab.run.tasks import Hook, Task
from thinkchain_tui.toolbox.sources.functions import Functions
from thinkchain_tui.toolbox.tool import Outcome
from thinkchain_tui.workbench.budget import OverBudget
from thinkchain_tui.workbench.run import Run, StepLimit

NOT_RUN = "Not run: the task stops at the first call."
STOPPED = "Not run: the run ended at a call of {}, which this task lists under never."


@dataclass(frozen=True, slots=True)
class Cast:
    """Who else takes part in a run."""

    judge: SideModel
    user: SideModel
    functions: Functions | None


class Performance:
    """Carries out one task in a conversation of its own, and keeps the evidence that graders need."""

    def __init__(self, task: Task, conversation: Conversation) -> None:
        self.task, self.conversation = task, conversation
        self.evidence = Evidence()
        self._earlier = sum(isinstance(record, Reply) for record in (*task.opening, *task.steps))

    @property
    def saved(self) -> SavedRun:
        """The run as it stands."""
        items = self.conversation.transcript.items
        return SavedRun(
            steps=steps_in(items)[self._earlier :],
            tools=self.conversation.history.current.tools,
            named=self.task.named,
            evidence=self.evidence,
            analyses=[item for item in items if isinstance(item, Consultation)],
        )

    async def perform(self, run: Run, cast: Cast) -> None:
        """Raises UserError if the machinery failed, which is no fault of the model's."""
        task, mock = self.task, partial(self._mock, run)
        run = replace(run, thread=self.conversation, mock=mock, before_request=self._stop_if_forbidden)
        for record in task.opening:
            self.conversation.save(record)
        if task.setup and (why := await self._call(task.setup, run, cast, task.data)):
            raise GradingError(f"{task.setup.label} failed: {why}")
        try:
            unfinished = await self._converse(run, cast)
        except UserError:
            if not self._forbidden_call():
                raise
        if tool := self._forbidden_call():
            self.evidence = Evidence(has_ended=True, stopped_at=tool)
            return
        self.evidence = Evidence(True, unfinished)
        if task.check:
            self.evidence.checks[task.check.label] = await self._call(task.check, run, cast, self._for_check())
        await self.consult(cast.judge)

    async def consult(self, model: SideModel) -> None:
        """Asks the judge about each statement that has no verdict yet."""
        for statement in () if self.evidence.stopped_at else self.task.statements:
            if statement not in self.evidence.judgements:
                self.evidence.judgements[statement] = await judge(model, statement, self.conversation)

    async def _converse(self, run: Run, cast: Cast) -> str:
        """Returns why the model did not get to the end, if it did not."""
        task, later, is_last = self.task, iter(self.task.later_turns), False
        unfinished = await self._turn(run) if task.opening else ""
        while not unfinished and not is_last and not (task.stops_at_first_call and self.saved.calls):
            self._stop_if_forbidden()
            if task.user:
                transcript = self.conversation.transcript
                message = await next_message(cast.user, task.user, transcript, instructions=task.user_prompt)
                prompt, is_last = Prompt(message.text) if message.text else None, message.is_last
            else:
                prompt = next(later, None)
            if prompt is None:
                break
            self.conversation.save(prompt)
            unfinished = await self._turn(run)
        return unfinished

    async def _turn(self, run: Run) -> str:
        task, limit = self.task, run.settings.max_steps
        if run.settings.think_first:
            await run.think_first()
        for record in () if self.saved.steps else task.steps:
            self.conversation.save(record)
        run = run.with_settings(replace(run.settings, max_steps=limit - len(self.saved.steps)))
        try:
            if task.script is not None:
                await run.answer(model=ScriptedModel(task.script), until=self._has_failed)
                return ""
            stop = read_stop(await run.answer(until=self._has_chosen if task.stops_at_first_call else None))
        except StepLimit:
            return f"It had not finished after {plural(limit, 'model request')}, the limit of max_steps"
        except (ModelError, OverBudget):
            raise
        except UserError as error:
            return str(error)
        close_calls(self.conversation, "skipped", NOT_RUN)
        return stop.notice.text if stop.notice and (stop.failed or stop.why_not_run) else ""

    def _has_chosen(self, reply: Reply) -> bool:
        """Writing down a thought is no choice, and a pause is no end."""
        names = {call["name"] for call in calls_in(reply)}
        only_thought = (
            reply.stop_reason == "tool_use" and names and names <= reply.thought_arguments.keys() - self.task.named
        )
        return not only_thought and reply.stop_reason != "pause_turn"

    def _has_failed(self, reply: Reply) -> bool:
        """A replay goes no further than its first failure, since later calls may depend on that one."""
        saved = self.saved
        return any(grader.failures(saved) for grader in self.task.graders)

    def _forbidden_call(self) -> str:
        """The first tool under `never` that was called. A reply is saved before any of its calls starts."""
        if not self.task.forbidden or self.task.stops_at_first_call:
            return ""
        return next((call.name for call in self.saved.calls_of(self.task.forbidden)), "")

    def _stop_if_forbidden(self) -> None:
        if tool := self._forbidden_call():
            raise UserError(STOPPED.format(tool))

    def _mock(self, run: Run, name: str, arguments: Json) -> Outcome | None:
        if self.task.stops_at_first_call:  # only a thought gets this far
            return Outcome.saying("ok", "Noted.")
        if tool := self._forbidden_call():
            return Outcome.saying("denied", STOPPED.format(tool))
        return intercept(self.task.mocks, self.task.forbidden, run.tools.loaded.require(name).spec, arguments)

    def _for_check(self) -> Json:
        saved = self.saved
        calls = [
            {"name": call.name, "input": call.input, "step": call.step, "status": call.status, "result": call.result}
            for call in saved.calls
        ]
        return {"calls": calls, "answer": saved.answer, "data": self.task.data}

    async def _call(self, hook: Hook, run: Run, cast: Cast, argument: object) -> str:
        """Returns why the function failed, if it did. One that crashes is an error."""
        assert cast.functions
        is_check = hook is self.task.check
        result = await cast.functions.call(run.workspace, hook.path, hook.function, argument, as_object=is_check)
        if result.error is not None:
            raise GradingError(f"{hook.label} crashed: {result.error}")
        if result.assertion is not None:
            return failed_assert(*run.shared.redacted([result.assertion, result.values]))
        if is_check and result.returned_other is not None:
            returned = one_line(run.shared.redacted(result.returned_other), 120)
            raise GradingError(f"{hook.label} returned {returned}. {WHAT_TO_RETURN}")
        return "it returned False" if is_check and result.returned_false else ""
