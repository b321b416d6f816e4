"""Replays a case's calls against today's code, with a script in the model's place."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from thinkchain_tui.config.files import faults_at
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases.case import FOLDER, Case, case_files, read_case
from thinkchain_tui.lab.cases.scrubbing import Scrubber
from thinkchain_tui.lab.graders.pinned import PinnedCall, SameResults
from thinkchain_tui.toolbox.sandbox.sandbox import Sandbox
from thinkchain_tui.toolbox.toolset import Toolset
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.workbench import Workbench

CaseStatus = Literal["passed", "failed", "stale", "not run"]
GLYPHS: dict[CaseStatus, str] = {"passed": "✓", "failed": "✗", "stale": "!", "not run": "○"}


@dataclass(frozen=True, slots=True)
class Verdict:
    """How one case came out."""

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


async def replay(bench: Workbench, case: Case, sandbox: Sandbox | None = None, run: Run | None = None) -> Verdict:
    """The calls go in order, and no further than the first that fails."""
    from thinkchain_tui.lab.agents.script import Script
    from thinkchain_tui.lab.formats.access_keys import require_trust
    from thinkchain_tui.lab.run.dialogue import Dialogue
    from thinkchain_tui.lab.run.engine import Evaluation, frozen  # a launch draws verdicts, and needs no engine
    from thinkchain_tui.lab.run.sharing import shared_servers
    from thinkchain_tui.lab.run.tasks import Task

    if case.fault:
        return Verdict(case, "failed", case.fault)
    run, scrubber = await frozen(run or bench.side_run("app")), Scrubber(bench)
    tools = run.tools.loaded
    calls, obstacle = _runnable(case, tools)
    script = [{"name": call.tool, "input": scrubber.located(call.arguments)} for call in calls.values()]
    task = Task(
        case.name,
        Dialogue([Prompt(case.prompt)]),
        agent=Script(script),
        graders=[SameResults(calls, scrubber.scrubbed)],
        workspace=bench.paths.project,
        expected=tuple(case.tools),
    )
    evaluation = Evaluation(run, [task], sandbox=sandbox or run.shared.toolbox.sandboxes.for_runs(), access=case.access)
    (job,) = evaluation.jobs
    try:
        with faults_at(bench.paths.short(case.path)):
            require_trust(case.access, is_trusted=bench.shared.consents.trusted)
            shared_servers((tools.by_name[call.tool] for call in calls.values()), case.access, bench.shared.servers)
    except UserError as error:
        return Verdict(case, "failed", str(error))
    try:
        await evaluation.run()
    finally:
        bench.conversation.charge(evaluation.budget.spent)
    assert job.result and job.run
    if failure := next(iter(job.result.failures), obstacle):
        detail, _, diff = failure.partition("\n") if job.result.failures else (failure, "", "")
        detail = " ".join([detail, *job.result.failures[1:]])
        return Verdict(case, "failed", detail, diff, job.result.seconds)
    returned = (scrubber.scrubbed(call.result) for call in job.run.saved.calls)
    results = tuple(next(returned) if call.replay else call.exact or "(no output)" for call in case.calls)
    return Verdict(case, *_without_mismatch(case, tools), "", job.result.seconds, results)


def _runnable(case: Case, tools: Toolset) -> tuple[dict[int, PinnedCall], str]:
    """By number, the calls to replay before the first whose tool is missing or broken, and what is wrong with that."""
    calls: dict[int, PinnedCall] = {}
    for number, call in enumerate(case.calls, 1):
        try:
            if stale := tools.require(call.tool).stale:  # its last good version would pass in its place
                return calls, f"call {number}: {call.tool} does not load. {stale}"
        except UserError as error:
            return calls, f"call {number}: {error}"
        if call.replay:
            calls[number] = call
    return calls, ""


def staleness(redefined: Sequence[str]) -> str:
    return f"the definition of {', '.join(redefined)} has changed, so only test --live can tell if it is still chosen"


def _without_mismatch(case: Case, tools: Toolset) -> tuple[CaseStatus, str]:
    if redefined := case.redefined(tools):
        return "stale", staleness(redefined)
    if replayed := sum(call.replay for call in case.calls):
        return "passed", plural(replayed, "call")
    return "not run", "it has no call to replay, so only test --live checks it"


def totals(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    return ", ".join(f"{counts[status]} {status}" for status in GLYPHS if counts[status])
