"""How each case stands, in the words that `test` and the tool browser show, and a cache of that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from thinkchain_tui.config.files import read_cache, write_cache
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.lab.cases.case import Case
from thinkchain_tui.toolbox.toolset import Toolset
from thinkchain_tui.workbench.shared import Shared

CaseStatus = Literal["passed", "failed", "error", "stale", "not run"]
GLYPHS: dict[CaseStatus, str] = {"passed": "✓", "failed": "✗", "error": "✗", "stale": "!", "not run": "○"}
LONGEST_CACHED_DIFF = 4000


@dataclass(frozen=True, slots=True)
class CaseState:
    """One case's line in a list. Whether a command passes is for its `Report` to say."""

    name: str
    status: CaseStatus
    detail: str
    diff: str = ""
    seconds: float = 0.0

    @property
    def line(self) -> str:
        return f"{GLYPHS[self.status]} {self.name} {self.status}: {self.detail}"


def staleness(redefined: Sequence[str]) -> str:
    return f"the definition of {', '.join(redefined)} has changed, so only test --live can tell if it is still chosen"


def totals(states: Sequence[CaseState]) -> str:
    counts = Counter(state.status for state in states)
    found = ((status, counts[status]) for status in GLYPHS if counts[status])
    return ", ".join(plural(count, status) if status == "error" else f"{count} {status}" for status, count in found)


class StateCache:
    """Each case's latest state, which stands for as long as the case, its tools and their variables do not change."""

    def __init__(self, shared: Shared, tools: Toolset) -> None:
        self._path = shared.paths.cache / "verdicts" / f"{shared.paths.conversations.name}.json"
        self._tools = tools.by_name
        self._variables = shared.environment.digest
        self._noted = read_cache(self._path)

    def recall(self, case: Case) -> CaseState | None:
        match self._noted.get(case.name):
            case [mark, status, str(detail), str(diff)] if status in list(GLYPHS) and mark == self._mark(case):
                return CaseState(case.name, status, detail, diff)
        return None

    def note(self, case: Case, state: CaseState) -> None:
        self._noted[case.name] = [self._mark(case), state.status, state.detail, state.diff[:LONGEST_CACHED_DIFF]]

    def save(self) -> None:
        write_cache(self._path, self._noted)

    def _mark(self, case: Case) -> str:
        tools = [tool and (tool.version, tool.spec) for tool in map(self._tools.get, case.tools)]
        return digest(case=case, tools=tools, variables=self._variables)
