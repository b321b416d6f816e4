"""The grader of a trial, which looks at the model's first choice of tools."""

from collections.abc import Iterable
from dataclasses import dataclass

from thinkchain_tui.lab.graders.saved_run import GradingError, SavedRun

NO_TOOL, INVALID = "no tool", "invalid arguments"
DECLINED, CUT_SHORT, NO_CHOICE = "declined to answer", "cut short", "no choice"
"""Choices. Each holds a space, which no tool's name can."""
WHOLE_REPLIES = ("tool_use", "end_turn", "stop_sequence", "pause_turn")
BROKEN_OFF = {"refusal": DECLINED, "max_tokens": CUT_SHORT, "model_context_window_exceeded": CUT_SHORT}
"""By stop reason. These are the model's doing, so they count; and they are not the choice of no tool."""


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
    """The choice, and what was wrong with it if anything was. Raises GradingError if it cannot be told."""
    if run.stop_reason == "schema_enforcement_failed":
        return INVALID, "The model could not fit the schema."
    if run.stop_reason in BROKEN_OFF:
        return BROKEN_OFF[run.stop_reason], f"The reply stopped with {run.stop_reason}."
    if run.stop_reason not in WHOLE_REPLIES:
        raise GradingError(f"The reply stopped with {run.stop_reason}.")
    if run.evidence.unfinished:
        return NO_CHOICE, f"After {len(run.steps)} thoughts the model had still chosen nothing."
    fault = next((call.fault for call in run.calls if call.fault), "")
    return INVALID if fault else choice_of(call.name for call in run.calls), fault
