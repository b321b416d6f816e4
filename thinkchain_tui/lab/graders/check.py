"""The project's own functions in a task: `check`, which is a grader, and `setup`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.graders.context import GradingContext
from thinkchain_tui.lab.graders.saved_run import GradingError, SavedRun
from thinkchain_tui.toolbox.sources.functions import FunctionResult

WHAT_TO_RETURN = 'A check must return True, False or nothing. To give a reason, write assert CONDITION, "reason".'
LONGEST_VALUE, BEFORE_DIFFERENCE = 200, 40


@dataclass(frozen=True, slots=True)
class Hook:
    """A function of the project's, which runs in the process of its tools."""

    path: Path
    function: str
    label: str
    """As the suite wrote it."""
    data: Any = None
    """The task's own."""
    digest: str = ""
    """Of the source that it depends on."""

    async def set_up(self, context: GradingContext) -> None:
        """Calls it as a task's `setup`. Raises GradingError if it fails."""
        if why := _failure(await self.call(context, self.data), context):
            raise GradingError(f"{self.label} failed: {why}")

    async def call(self, context: GradingContext, argument: Any, *, as_object: bool = False) -> FunctionResult:
        """Raises GradingError if it crashes."""
        assert context.functions
        workspace = context.base.workspace
        result = await context.functions.call(workspace, self.path, self.function, argument, as_object=as_object)
        if result.error is not None:
            raise GradingError(f"{self.label} crashed: {result.error}")
        return result


@dataclass(frozen=True, slots=True)
class Check:
    """Fails a run whose `check` function failed when the run ended."""

    hook: Hook

    async def gather(self, context: GradingContext) -> None:
        if context.functions is None:
            return
        run, hook = context.saved, self.hook
        if tool := context.base.workspace.unanswered:
            raise GradingError(f"The server of {tool} timed out or died, so {hook.label} cannot tell what it did.")
        calls = [
            {"name": call.name, "input": call.input, "step": call.step, "status": call.status, "result": call.result}
            for call in run.calls
        ]
        result = await hook.call(context, {"calls": calls, "answer": run.answer, "data": hook.data}, as_object=True)
        if result.returned_other is not None:
            returned = one_line(context.base.shared.redacted(result.returned_other), 120)
            raise GradingError(f"{hook.label} returned {returned}. {WHAT_TO_RETURN}")
        run.evidence.checks[hook.label] = _failure(result, context)
        run.evidence.check_digests[hook.label] = hook.digest

    def failures(self, run: SavedRun) -> list[str]:
        label, evidence = self.hook.label, run.evidence
        if label not in evidence.checks:
            raise GradingError(f"{label} did not run with this run, and the state that it reads is gone.")
        if evidence.check_digests.get(label, self.hook.digest) != self.hook.digest:
            raise GradingError(f"{label} has changed since this run, and the state that it reads is gone.")
        return [f"{label} failed: {why}"] if (why := evidence.checks[label]) else []


def _failure(result: FunctionResult, context: GradingContext) -> str:
    if result.returned_false:
        return "it returned False"
    if result.assertion is None:
        return ""
    return with_values(*context.base.shared.redacted([result.assertion, result.values]))


def with_values(assertion: str, values: Sequence[Sequence[str]]) -> str:
    """An assert with its values. Long ones that begin alike are shown from just before they differ."""
    long = [value for _, value in values if len(value) > LONGEST_VALUE]
    alike = len(os.path.commonprefix(long)) if len(set(long)) > 1 else 0  # noqa: RUF071
    start = max(alike - BEFORE_DIFFERENCE, 0)
    parts = [
        f"{source} is {one_line(f'…{value[start:]}' if start and value in long else value, LONGEST_VALUE)}"
        for source, value in values
    ]
    return f"{assertion}, where {'; '.join(parts)}" if parts else assertion or "an assertion did not hold"
