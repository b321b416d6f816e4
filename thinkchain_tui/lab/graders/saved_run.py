"""A run as graders see it, and the shape of a grader."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.request.server_calls import found_in
from thinkchain_tui.core.transcript.steps import Call, Step, Thought
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.schemas import argument_fault


class GradingError(UserError):
    """The run cannot be graded, which says nothing of the model or the tools."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """A judge's finding on one statement."""

    passed: bool
    reason: str


@dataclass(frozen=True, slots=True)
class Evidence:
    """What was learned of a run that its journal does not hold."""

    has_ended: bool = False
    """False if the machinery failed before the model was done, so that there is nothing to grade."""
    unfinished: str = ""
    """Why the model did not get to the end, if it did not."""
    checks: dict[str, str] = field(default_factory=dict)
    """By `FILE:FUNCTION`, why the check failed, or nothing if it passed."""
    judgements: dict[str, Judgement] = field(default_factory=dict)
    """By statement."""


@dataclass(frozen=True, slots=True)
class MadeCall:
    """A call that the model made, and what came of it."""

    step: int
    name: str
    input: Any
    """The arguments, or their text if that was no JSON object."""
    fault: str = ""
    """Why the tool could not have run with them."""
    status: str = "not run"
    result: str = ""
    seconds: float = 0.0

    @property
    def ran(self) -> bool:
        return self.status != "not run"


@dataclass(frozen=True)
class SavedRun:
    """The steps that a run took, after whatever its task began with."""

    steps: Sequence[Step]
    tools: Mapping[str, ToolSpec]
    """What was on offer."""
    named: Collection[str] = ()
    """The tools that the task names. A thought, a tool search or code that calls tools counts only if named."""
    evidence: Evidence = field(default_factory=Evidence)

    @cached_property
    def calls(self) -> list[MadeCall]:
        return [
            self._made(number, call)
            for number, step in enumerate(self.steps, 1)
            for call in step.all_calls
            if call.tool in self.named or not (call.thought_argument or step.is_means(call))
        ]

    @property
    def answer(self) -> str:
        return self.steps[-1].words if self.steps else ""

    @property
    def stop_reason(self) -> str | None:
        return self.steps[-1].reply.stop_reason if self.steps and self.steps[-1].reply else None

    @property
    def thinking(self) -> str:
        """All that the model thought, natively or with a tool. It can be read while the run streams."""
        return "\n\n".join(filter(None, self._thoughts()))

    @property
    def found(self) -> set[str]:
        """The deferred tools that a tool search turned up."""
        return set(found_in(block for step in self.steps if step.reply for block in step.reply.content))

    def _thoughts(self) -> Iterator[str]:
        for part in (part for step in self.steps for part in step.parts):
            if isinstance(part, Thought):
                yield part.text
            elif isinstance(part, Call) and self._is_thought(part) and part.input:
                yield str(part.input.get(part.thought_argument, ""))

    def _is_thought(self, call: Call) -> bool:
        return bool(call.thought_argument) and call.name not in self.named

    def _made(self, step: int, call: Call) -> MadeCall:
        given, result = call.text if call.input is None else call.input, call.result
        if result is None or result.status == "skipped":
            return MadeCall(step, call.tool, given, self._fault(call))
        fault = "" if result.status == "ok" else self._fault(call)
        return MadeCall(step, call.tool, given, fault, result.status, text_of(result.content), result.seconds)

    def _fault(self, call: Call) -> str:
        if call.on_server:
            return ""
        if call.name not in self.tools:
            return f"No tool named {call.name} was on offer."
        if call.input is None:
            return f"{call.name}: the arguments were not a JSON object."
        fault = argument_fault(self.tools[call.name].input_schema, call.input)
        return fault and f"{call.name}: {fault}"


class Grader(Protocol):
    def failures(self, run: SavedRun) -> list[str]:
        """A sentence for each way in which the run falls short. Raises GradingError if that cannot be told."""
