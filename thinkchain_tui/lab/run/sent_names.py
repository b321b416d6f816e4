"""Checks the tools and parameters that tasks and variants name, against those that an agent's requests really held.

An agent may offer a tool in only some runs, and the verdict must not depend on which ends first. So a run with a name
that no request has held is stored as an error, and gets its own result back as soon as any request holds that name.
"""

import difflib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from thinkchain_tui.config.validation import suggestion
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.store import ReportLog
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import Variant

LIKE_A_TYPO = 0.85


@dataclass(frozen=True, slots=True)
class _Withheld:
    result: RunResult
    names: frozenset[str]
    """Those that it waits for."""


class SentNames:
    """Each `tool` and `tool.parameter` that a request has held, in any run of one report."""

    def __init__(self, log: ReportLog | None = None) -> None:
        self._log, self._withheld = log, list[_Withheld]()
        notes = (note for note in (log.notes if log else ()) if note.get("type") == "names")
        self._names: set[str] = {name for note in notes for name in note["names"]}

    def add(self, names: set[str]) -> list[RunResult]:
        """Takes those of one run. Returns the results of earlier runs that they set free."""
        if not (new := names - self._names):
            return []
        self._names |= new
        if self._log:
            self._log.write({"type": "names", "names": sorted(new)})
        freed = [each.result for each in self._withheld if each.names <= self._names]
        self._withheld = [each for each in self._withheld if not each.names <= self._names]
        return freed

    def faults(self, task: Task, variant: Variant, sent: set[str]) -> dict[str, str]:
        """By name, why it changed nothing in a run whose own requests held `sent`."""
        named = {*variant.descriptions, *variant.redefined, *variant.tools, *(task.tools.only or ())}
        faults = {name: _not_held(name, self._names) for name in sorted(named - self._names)}
        for name in sorted(set(task.forbidden) - self._names):  # an agent may rightly not offer a forbidden tool
            if meant := next(_meant(name, _tools_among(sent)), None):
                faults[name] = f"never lists {name}, which the agent does not offer. Did you mean {meant}?"
        return faults

    def withhold(self, result: RunResult, faults: dict[str, str]) -> RunResult:
        """Gives the error to store in its place."""
        self._withheld.append(_Withheld(result, frozenset(faults)))
        evidence = replace(result.evidence, has_ended=False)
        return replace(result, status="error", failures=tuple(faults.values())[:1], evidence=evidence)


def _not_held(name: str, names: set[str]) -> str:
    known = sorted(names) if "." in name else _tools_among(names)
    advice = suggestion(name, known) if known else "It sent no tools."
    return f"No request of the agent's held {name}, so it could not be changed. {advice}"


def _tools_among(names: set[str]) -> list[str]:
    return sorted(name for name in names if "." not in name)


def _meant(name: str, tools: Collection[str]) -> Iterator[str]:
    yield from (tool for tool in tools if tool.endswith(f"__{name}"))
    yield from difflib.get_close_matches(name, tools, n=1, cutoff=LIKE_A_TYPO)
