"""Turns a run that has ended into its result: the graders' verdict, and the facts that a report keeps."""

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.calls import Never, missed_mocks
from thinkchain_tui.lab.graders.choice import Chooses, choice_in
from thinkchain_tui.lab.graders.context import Gatherer
from thinkchain_tui.lab.graders.saved_run import MadeCall, SavedRun
from thinkchain_tui.lab.report.results import CallResult, RunKey, RunResult, RunStatus
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.toolbox.sandbox.refusals import hints

THINKING_KEPT = 2000


async def gather_evidence(task: Task, run: TaskRun) -> None:
    """Has the graders that ask someone do so. A run that was stopped is past that."""
    if run.evidence.has_ended and not run.evidence.stopped_at:
        for grader in task.graders:
            if isinstance(grader, Gatherer):
                await grader.gather(run)


def grade(key: RunKey, task: Task, run: TaskRun, fault: str = "") -> RunResult:
    """Grades a run by its task's graders. `fault` is how the machinery failed, if it did."""
    saved, workspace, redacted = run.saved, run.base.workspace, run.base.shared.redacted
    status, failures = _verdict(task, saved, redacted(fault))
    if failures and workspace.isolation and workspace.isolation.rules:
        failures += hints([*failures, *(call.result for call in saved.calls)], workspace.isolation.access)
    is_sample = any(isinstance(grader, Chooses) for grader in task.graders)
    choice, choice_fault = choice_in(saved) if is_sample and status != "error" else ("", "")
    failed_thinking = saved.thinking[:THINKING_KEPT] if status == "failed" else ""
    return RunResult(
        *key,
        status,
        tuple(failures),
        calls=tuple(_call_result(call, run.base.settings.model) for call in saved.calls),
        answer=saved.answer,
        head=run.conversation.tree.head or "",
        usage=sum((step.reply.usage for step in saved.all_steps if step.reply), Usage()),
        evidence=saved.evidence,
        thinking=saved.thinking if is_sample else failed_thinking,
        changes=redacted(workspace.changes),
        missed_mocks=tuple(missed_mocks(saved)),
        choice=choice,
        choice_fault=choice_fault,
    )


def _verdict(task: Task, run: SavedRun, fault: str) -> tuple[RunStatus, list[str]]:
    if tool := run.evidence.stopped_at:  # other graders would only blame the model for what it had no chance to do
        if failures := Never(task.forbidden).failures(run):
            return "failed", failures
        return "error", [f"The run was stopped at a call of {tool}, which is no longer under never. Run it again."]
    if fault:
        return "error", [fault]
    try:
        failures = [failure for grader in task.graders for failure in grader.failures(run)]
    except UserError as error:
        return "error", [str(error)]
    return "failed" if failures else "passed", failures


def _call_result(call: MadeCall, model: str) -> CallResult:
    tokens = estimate_tokens(call.result, model) if call.ran else 0
    error = one_line(call.result) if call.ran and call.status != "ok" else ""
    return CallResult(
        name=call.name,
        input=call.input,
        step=call.step,
        status=call.status,
        seconds=call.seconds,
        result_tokens=tokens,
        error=error,
    )
