"""Running a case's calls against today's code, with no model."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from thinkchain_tui.core.journal.records import Json, Result
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.cases import FOLDER, Case, case_files, read_case
from thinkchain_tui.lab.formats.scrubbing import Scrubber
from thinkchain_tui.workbench.workbench import Workbench

CaseStatus = Literal["passed", "failed", "stale", "not run"]
RunCall = Callable[[str, Json], Awaitable[Result]]
GLYPHS: dict[CaseStatus, str] = {"passed": "✓", "failed": "✗", "stale": "!", "not run": "○"}


@dataclass(frozen=True, slots=True)
class Verdict:
    case: Case
    status: CaseStatus
    detail: str
    diff: str = ""
    seconds: float = 0.0
    results: tuple[str, ...] = ()
    """What each call returned, or was recorded as returning where it is not replayed."""


def find_cases(bench: Workbench, names: Sequence[str] = ()) -> list[Case]:
    """All of the project's cases, or those with the given names or paths."""
    known = {path.stem: path for path in case_files(bench.paths)}
    if not known and not names:
        raise UserError(f"There are no cases in {FOLDER}/. /pin NAME saves the last turn as one.")
    files = [known.get(name.removesuffix(".toml"), bench.paths.project / name) for name in names]
    for name, path in zip(names, files, strict=True):
        if not path.is_file():
            advice = f"The cases are {', '.join(known)}." if known else "/pin NAME makes one."
            raise UserError(f"There is no case called {name}. {advice}")
    return [read_case(path, bench.paths) for path in dict.fromkeys(files or known.values())]


async def replay(bench: Workbench, case: Case, run: RunCall | None = None) -> Verdict:
    """In order, and no further than the first mismatch, since later calls may depend on it."""
    if case.fault:
        return Verdict(case, "failed", case.fault)
    run = run or bench.side_run("app").call
    scrubber, started, results = Scrubber(bench), time.monotonic(), []

    def failure(detail: str, diff: str = "") -> Verdict:
        return Verdict(case, "failed", detail, diff, time.monotonic() - started)

    for number, call in enumerate(case.calls, 1):
        try:
            tool = bench.toolset.require(call.tool)
        except UserError as error:
            return failure(f"call {number}: {error}")
        if tool.stale:  # its last good version would pass in its place
            return failure(f"call {number}: {tool.name} does not load. {tool.stale}")
        if not call.replay:
            results.append(call.exact or "(no output)")
            continue
        result = await run(call.tool, scrubber.located(call.arguments))
        results.append(text := scrubber.scrubbed(text_of(result.content)))
        if result.status in ("denied", "timeout"):
            return failure(f"call {number}, {call.tool}, did not finish. {text}")
        if diff := call.mismatch(text, result.is_error):
            return failure(f"call {number}, {call.tool}, returned something else", diff)
    status, detail = _without_mismatch(bench, case)
    return Verdict(case, status, detail, "", time.monotonic() - started, tuple(results))


def staleness(redefined: Sequence[str]) -> str:
    return f"the definition of {', '.join(redefined)} has changed, so only test --live can tell if it is still chosen"


def _without_mismatch(bench: Workbench, case: Case) -> tuple[CaseStatus, str]:
    if redefined := case.redefined(bench.toolset.by_name):
        return "stale", staleness(redefined)
    if replayed := sum(call.replay for call in case.calls):
        return "passed", plural(replayed, "call")
    return "not run", "it has no call to replay, so only test --live checks it"


def totals(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    return ", ".join(f"{counts[status]} {status}" for status in GLYPHS if counts[status])
