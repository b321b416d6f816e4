"""A run as graders see it, and the shape of a grader."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.request.server_calls import found_in
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Step, Thought
from thinkchain_tui.errors import UserError
from thinkchain_tui.toolbox.calls.mocks import NO_MOCK
from thinkchain_tui.toolbox.schemas import argument_fault


class GradingError(UserError):
    """The run cannot be graded, which says nothing of the model or the tools."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """A judge's finding on one statement."""

    passed: bool
    reason: str
    model: str = ""
    """Empty in a report of format 1 that does not say."""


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
    stopped_at: str = ""
    """The tool under `never` whose call ended the run, if one did."""
    check_digests: dict[str, str] = field(default_factory=dict)
    """By `FILE:FUNCTION`, a digest of the check's source when it ran."""
    answered_in: str = ""
    """For the user's own agent, which of its conversations holds the answer."""
    models: tuple[str, ...] = ()
    """For the user's own agent, the models that it asked, with that of the answer first."""
    sandbox_hints: tuple[str, ...] = ()
    """A sentence for each kind of refusal by the sandbox that the run seems to have met, even if it passed."""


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
    caller: str = ""
    """The tool whose separate model call made it, if the model under test did not."""

    @property
    def ran(self) -> bool:
        return self.status != "not run"

    @property
    def missed_mocks(self) -> bool:
        return self.status == "error" and self.result == NO_MOCK


@dataclass(frozen=True)
class SavedRun:
    """The steps that a run took, after whatever its task began with."""

    steps: Sequence[Step]
    tools: Mapping[str, ToolSpec]
    """What was on offer."""
    named: Collection[str] = ()
    """The tools that the task names. A thought, a tool search or code that calls tools counts only if named."""
    evidence: Evidence = field(default_factory=Evidence)
    analyses: Sequence[Consultation] = ()
    """What the thinking agent did before each turn, with `think_first`, or else the other conversations of an agent."""

    @cached_property
    def all_steps(self) -> list[Step]:
        """For the user's own agent, those of all its conversations, in the order in which they ended."""
        if not self.evidence.answered_in:
            return list(self.steps)
        steps = [*self.steps, *(step for each in self.analyses for step in steps_in(each.items))]
        return sorted(steps, key=lambda step: step.reply.ended if step.reply else 0)

    @cached_property
    def calls(self) -> list[MadeCall]:
        return [
            self._made(number, call)
            for number, step in enumerate(self.all_steps, 1)
            for call in step.all_calls
            if call.tool in self.named or not (call.thought_argument or step.is_means(call))
        ]

    @cached_property
    def side_calls(self) -> list[MadeCall]:
        """The calls of separate model calls, such as the thinking agent's."""
        consulted = [(0, "think_first", each) for each in self.analyses if not self.evidence.answered_in]
        for number, step in enumerate(self.steps, 1):
            consulted += [(number, call.name, each) for call in step.calls for each in call.consultations]
        return [
            replace(self._made(number, call), fault="", caller=caller)
            for number, caller, consultation in consulted
            for step in steps_in(consultation.items)
            for call in step.all_calls
        ]

    def calls_of(self, tools: Collection[str]) -> list[MadeCall]:
        """Every call of these tools, whoever made it."""
        return [call for call in (*self.calls, *self.side_calls) if call.name in tools]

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


def steps_in(items: Iterable[Item]) -> list[Step]:
    return [item for item in items if isinstance(item, Step)]


class Grader(Protocol):
    def failures(self, run: SavedRun) -> list[str]:
        """A sentence for each way in which the run falls short. Raises GradingError if that cannot be told."""
