"""One sample of a step: what the model chose, and what it thought on the way."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from thinkchain_tui.core.journal.records import Json, Reply, ToolSpec
from thinkchain_tui.core.request.blocks import calls_in, text_of
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.lab.report.statistics import SIGNIFICANT, clearest_difference, wilson
from thinkchain_tui.toolbox.schemas import argument_fault

NO_TOOL, INVALID = "no tool", "invalid arguments"
"""Choices. Each holds a space, which no tool's name can."""
WHOLE_REPLIES = ("tool_use", "end_turn", "stop_sequence")


@dataclass(slots=True)
class Sample:
    """While it streams it has neither a choice nor a problem. A failed request has only a problem."""

    choice: str = ""
    calls: list[Json] = field(default_factory=list)
    thinking: str = ""
    text: str = ""
    problem: str = ""

    @property
    def is_done(self) -> bool:
        return bool(self.choice or self.problem)

    def judge(self, reply: Reply, tools: Mapping[str, ToolSpec], calls: list[Json]) -> None:
        self.text = text_of(reply.content)
        self.calls = [{"name": call["name"], "input": reply.unparsed.get(call["id"], call["input"])} for call in calls]
        if reply.stop_reason == "schema_enforcement_failed":
            self.choice, self.problem = INVALID, "The model could not fit the schema."
        elif reply.stop_reason not in WHOLE_REPLIES:
            self.problem = f"The reply stopped with {reply.stop_reason}."
        else:
            self.problem = next(filter(None, (_fault(call, tools) for call in self.calls)), "")
            self.choice = INVALID if self.problem else choice_of(call["name"] for call in calls)

    @classmethod
    def from_json(cls, saved: Json) -> "Sample":
        choice, thinking, text, problem = (str(saved.get(key, "")) for key in ("choice", "thinking", "text", "problem"))
        calls = saved.get("calls")
        sound = [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
        return cls(choice, sound, thinking, text, problem)


def choice_of(names: Iterable[str]) -> str:
    return " + ".join(sorted(set(names))) or NO_TOOL


def real_calls(reply: Reply, thought_arguments: Mapping[str, str]) -> list[Json]:
    """Writing down a thought is no choice."""
    return [call for call in calls_in(reply) if call["name"] not in thought_arguments]


def _fault(call: Json, tools: Mapping[str, ToolSpec]) -> str:
    if call["name"] not in tools:
        return f"No tool named {call['name']} was on offer."
    if not isinstance(call["input"], dict):
        return f"{call['name']}: the arguments were not a JSON object."
    fault = argument_fault(tools[call["name"]].input_schema, call["input"])
    return fault and f"{call['name']}: {fault}"


class Tally:
    """Failed requests say nothing of the model's choice, so they are in no share."""

    def __init__(self, samples: Iterable[Sample]) -> None:
        done = [sample for sample in samples if sample.is_done]
        self.counts = Counter(sample.choice for sample in done if sample.choice)
        self.answered = self.counts.total()
        self.failures = [sample.problem for sample in done if not sample.choice]

    def share(self, choice: str) -> str:
        return f"{self.counts[choice]}/{self.answered}"

    def interval(self, choice: str) -> str:
        low, high = wilson(self.counts[choice], self.answered)
        return f"{low * 100:.0f}–{high:.0%}"

    def others(self, choice: str) -> str:
        """Whatever else came of it, in a few words."""
        others = [f"{each} {count}" for each, count in self.counts.most_common() if each != choice]
        return ", ".join([*others, *([plural(len(self.failures), "failed request")] if self.failures else [])])

    def summary(self, choice: str) -> str:
        others = self.others(choice)
        return f"{choice} {self.share(choice)} ({self.interval(choice)})" + (f", against {others}" if others else "")

    def reaches(self, choice: str, rate: float) -> bool:
        """Not if requests failed more often than not: the few that were answered would prove little."""
        return self.answered > len(self.failures) and self.counts[choice] / self.answered >= rate


def rows_of(*tallies: Tally) -> list[str]:
    """The tools that any of them chose, commonest first, and then the two other outcomes."""
    counts = sum((tally.counts for tally in tallies), Counter[str]())
    return [*(choice for choice, _ in counts.most_common() if choice not in (NO_TOOL, INVALID)), NO_TOOL, INVALID]


def compare(before: Tally, after: Tally, expected: str = "") -> tuple[bool, str]:
    """Whether two trials differ by more than chance would explain, and a sentence that says so.

    Where one choice is `expected`, that alone is tested.
    """
    if not (before.answered and after.answered):
        return False, "There is nothing to compare: one of the trials has no answers."
    choice, p = clearest_difference(before.counts, after.counts, expected)
    if before.share(choice) == after.share(choice):
        return False, f"No difference: {choice} was {after.share(choice)} both times."
    figure = "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
    change = f"{choice} went from {before.share(choice)} to {after.share(choice)}"
    if p < SIGNIFICANT:
        return True, f"{change}. That is unlikely to be chance (Fisher's exact test, {figure})."
    return False, f"{change}. That could be chance (Fisher's exact test, {figure}). More samples would tell more."
