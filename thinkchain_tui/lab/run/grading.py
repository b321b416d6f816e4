"""Turns a run that has ended into its result: the graders' verdict, and the facts that a report keeps."""

from dataclasses import replace

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.graders.calls import Never, missed_mocks
from thinkchain_tui.lab.graders.choice import Chooses, choice_in
from thinkchain_tui.lab.graders.context import Gatherer
from thinkchain_tui.lab.graders.saved_run import GradingError, MadeCall, SavedRun
from thinkchain_tui.lab.report.results import CallResult, RunResult, RunStatus
from thinkchain_tui.lab.run.task_run import TaskRun
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.toolbox.sandbox.refusals import hints

THINKING_KEPT = 2000


async def gather_evidence(task: Task, run: TaskRun) -> None:
    """Has the graders that ask someone do so. A run that was stopped is past that."""
    if not run.evidence.has_ended or run.evidence.stopped_at:
        return
    errors = []
    for grader in task.graders:
        try:
            if isinstance(grader, Gatherer) and not run.base.workspace.fault:
                await grader.gather(run)
        except GradingError as error:  # the next may still find that the run failed
            errors.append(error)
    if errors:
        raise errors[0]


def grade(task: Task, run: TaskRun, fault: str = "") -> RunResult:
    """Grades a run by its task's graders. `fault` is how the machinery failed, if it did."""
    saved, workspace, redacted = run.saved, run.base.workspace, run.base.shared.redacted
    status, failures = _verdict(task, saved, fault)
    evidence = saved.evidence
    if workspace.isolation and workspace.isolation.rules:
        said = [*failures, run.printed, *_said_by_tools(saved)]
        found = hints(said, workspace.isolation.access, began_empty=not task.workspace)
        evidence = replace(evidence, sandbox_hints=tuple(found))
    if failures:
        failures += evidence.sandbox_hints
    is_sample = any(isinstance(grader, Chooses) for grader in task.graders)
    choice, choice_fault = choice_in(saved) if is_sample and status != "error" else ("", "")
    failed_thinking = saved.thinking[:THINKING_KEPT] if status == "failed" else ""
    return RunResult(
        *run.key,
        status,
        redacted(tuple(failures)),
        calls=tuple(_call_result(call, run.base.settings.model) for call in saved.calls),
        answer=saved.answer,
        head=run.conversation.tree.head or "",
        usage=sum((step.reply.usage for step in saved.all_steps if step.reply), Usage()),
        evidence=evidence,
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
    if fault and not run.evidence.has_ended:
        return "error", [fault]
    failures = []
    for grader in task.graders:
        try:
            failures += grader.failures(run)
        except UserError as error:
            fault = fault or str(error)
    # One grader's error must not hide another's failure: errors are in no rate, and --continue runs them again.
    status: RunStatus = "failed" if failures else "error" if fault else "passed"
    return status, [*failures, fault] if fault else failures


def _said_by_tools(saved: SavedRun) -> list[str]:
    """A tool may catch the sandbox's refusal, and only print it or return it. A mock takes no time, and never ran."""
    results = (call.result for step in saved.all_steps for call in step.calls)
    real = (each for each in results if each and (each.seconds or saved.evidence.answered_in))
    return [text for each in real for text in (text_of(each.content), each.structured, each.prints, each.traceback)]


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
