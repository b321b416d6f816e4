"""Turns a run that has ended into its result: the graders' verdict, and the facts that a report keeps."""

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.graders.calls import Never, missed_mocks
from thinkchain_tui.lab.graders.saved_run import GradingError, MadeCall, SavedRun
from thinkchain_tui.lab.report.results import CallResult, RunKey, RunResult, RunStatus
from thinkchain_tui.lab.run.performance import Performance
from thinkchain_tui.lab.run.tasks import Task

THINKING_KEPT = 2000


def grade(key: RunKey, performance: Performance, model: str, fault: str = "") -> RunResult:
    """Grades a run by its task's graders. `fault` is how the machinery failed, if it did."""
    run = performance.saved
    status, failures = _verdict(performance.task, run, fault)
    return RunResult(
        *key,
        status,
        tuple(failures),
        tuple(_call_result(call, model) for call in run.calls),
        run.answer,
        head=performance.conversation.tree.head or "",
        usage=sum((step.reply.usage for step in run.steps if step.reply), Usage()),
        evidence=run.evidence,
        thinking=run.thinking[:THINKING_KEPT] if status == "failed" else "",
        missed_mocks=tuple(missed_mocks(run)),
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
    except GradingError as error:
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
