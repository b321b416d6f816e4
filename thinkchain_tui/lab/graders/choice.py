"""The grader of a trial, which looks at the model's first choice of tools."""

from collections.abc import Iterable
from dataclasses import dataclass

from thinkchain_tui.lab.graders.saved_run import GradingError, SavedRun

NO_TOOL, INVALID = "no tool", "invalid arguments"
"""Choices. Each holds a space, which no tool's name can."""
WHOLE_REPLIES = ("tool_use", "end_turn", "stop_sequence")


@dataclass(frozen=True, slots=True)
class Chooses:
    """Fails a run that chose otherwise. With nothing expected, any choice passes."""

    expected: str = ""

    def failures(self, run: SavedRun) -> list[str]:
        choice, _ = choice_in(run)
        return [f"It chose {choice}, expected {self.expected}"] if self.expected not in ("", choice) else []


def choice_of(names: Iterable[str]) -> str:
    return " + ".join(sorted(set(names))) or NO_TOOL


def choice_in(run: SavedRun) -> tuple[str, str]:
    """The choice, and why it is invalid if it is. Raises GradingError if the reply made none."""
    if run.stop_reason == "schema_enforcement_failed":
        return INVALID, "The model could not fit the schema."
    if run.stop_reason not in WHOLE_REPLIES:
        raise GradingError(f"The reply stopped with {run.stop_reason}.")
    if run.evidence.unfinished:
        raise GradingError(f"After {len(run.steps)} thoughts the model had still chosen nothing.")
    fault = next((call.fault for call in run.calls if call.fault), "")
    return INVALID if fault else choice_of(call.name for call in run.calls), fault
