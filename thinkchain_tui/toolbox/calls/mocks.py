"""The rule for which calls of a run reach their tool, and what the others get in its place."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.toolbox.calls.call_patterns import CallPattern
from thinkchain_tui.toolbox.tool import Outcome

NO_MOCK = "Not run: this tool is mocked, and no mock matches these arguments."


@dataclass(frozen=True, slots=True)
class MockResult:
    """Answers the calls that match, in the tool's place."""

    pattern: CallPattern
    result: str
    is_error: bool = False
    real: bool = False
    """The calls that match go to the tool instead."""


def intercept(mocks: Sequence[MockResult], never: Collection[str], tool: ToolSpec, arguments: Json) -> Outcome | None:
    """What a call gets in its tool's place, or None if the tool is to run. The first mock that matches decides."""
    if tool.name in never:
        return Outcome.saying("denied", f"Not run: this task lists {tool.name} under never.")
    own = [mock for mock in mocks if mock.pattern.tool == tool.name]
    for mock in own:
        if not mock.pattern.mismatches(arguments, tool):
            return None if mock.real else Outcome.saying("error" if mock.is_error else "ok", mock.result)
    # The model reads this, so it must not tell which arguments would have matched.
    return Outcome.saying("error", NO_MOCK) if own else None


def may_run(mocks: Sequence[MockResult], never: Collection[str], name: str) -> bool:
    """Whether `intercept` could let any call of this tool through."""
    own = [mock for mock in mocks if mock.pattern.tool == name]
    return name not in never and (not own or any(mock.real for mock in own))
