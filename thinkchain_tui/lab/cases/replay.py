"""Replays a case's calls against today's code, with a script in the model's place."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from thinkchain_tui.config.files import faults_at
from thinkchain_tui.core.journal.records import Expense, Prompt
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.script import Script
from thinkchain_tui.lab.cases.case import FOLDER, Case
from thinkchain_tui.lab.cases.states import CaseState, StateCache, staleness
from thinkchain_tui.lab.formats.access_keys import require_trust
from thinkchain_tui.lab.graders.pinned import PinnedCall, SameResults
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import BASELINE, RunResult, TaskOutline
from thinkchain_tui.lab.report.sandbox_hints import refusals_among
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.engine import Evaluation, frozen
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.scrubbing import Scrubber
from thinkchain_tui.toolbox.mcp.sharing import shared_servers
from thinkchain_tui.toolbox.sandbox.sandbox import Sandbox
from thinkchain_tui.toolbox.toolset import Toolset
from thinkchain_tui.workbench.run import Run


@dataclass(frozen=True, slots=True)
class Replay:
    """A case, and the run that replayed it."""

    case: Case
    result: RunResult
    redefined: Sequence[str] = ()
    returned: Sequence[str] = ()
    """If it passed: what each call returned, or was recorded as returning where it is not replayed."""

    @property
    def outline(self) -> TaskOutline:
        return TaskOutline(self.result.task, one_line(self.case.prompt, 300), expected=tuple(self.case.tools))

    @property
    def state(self) -> CaseState:
        state = partial(CaseState, self.case.name, seconds=self.result.seconds)
        if self.result.status != "passed":
            first, *hints = self.result.failures
            detail, _, diff = first.partition("\n")
            return state(self.result.status, " ".join([detail, *hints]), diff)
        if self.redefined:
            return state("stale", staleness(self.redefined))
        if replayed := sum(call.replay for call in self.case.calls):
            hints = refusals_among(self.result.evidence.sandbox_hints)
            return state("passed", ". ".join([plural(replayed, "call"), *hints[:1]]))
        return state("not run", "it has no call to replay, so only test --live checks it")


def replay_report(replays: Sequence[Replay], *, strict: bool) -> Report:
    """A case with nothing to check is left out. If `strict`, a stale one fails."""
    checked = [each for each in replays if each.state.status != "not run"]
    report = Report.unsaved(FOLDER, (each.outline for each in checked))
    for each in checked:
        result = each.result
        if strict and each.state.status == "stale":
            result = replace(result, status="failed", failures=(each.state.detail,))
        report.results[result.key] = result
    return report


async def replay_all(run: Run, cases: Sequence[Case]) -> AsyncIterator[Replay]:
    """Each as it ends. The cache is saved after the last."""
    cache = StateCache(run.shared, run.tools.loaded)
    async with run.shared.toolbox.sandboxes.for_runs() as sandbox:
        for case in cases:
            done = await replay(run, case, sandbox)
            cache.note(done.case, done.state)
            yield done
    cache.save()


async def replay(run: Run, case: Case, sandbox: Sandbox | None = None) -> Replay:
    """The calls go in order, and no further than the first that fails. Their cost goes to the run's thread."""
    run, shared = await frozen(run), run.shared
    tools, scrubber, name = run.tools.loaded, Scrubber.for_cases(shared), shared.paths.short(case.path)
    case = case.named_as_in(tools)
    calls, obstacle = _runnable(case, tools)
    if refusal := case.fault or _refusal(run, case, list(calls.values())):
        return Replay(case, RunResult(name, BASELINE, repeat=1, status="failed", failures=(refusal,)))
    script = [{"name": call.tool, "input": scrubber.located(call.arguments)} for call in calls.values()]
    task = Task(
        name,
        Dialogue([Prompt(case.prompt)]),
        agent=Script(script),
        graders=[SameResults(calls, scrubber.scrubbed)],
        workspace=shared.paths.project,
        expected=tuple(case.tools),
    )
    evaluation = Evaluation(run, [task], sandbox=sandbox or shared.toolbox.sandboxes.for_runs(), access=case.access)
    try:
        await evaluation.run()
    finally:
        run.thread.save(Expense(evaluation.spent))
    (job,) = evaluation.jobs
    assert job.result and job.run
    if job.result.status != "passed":
        return Replay(case, job.result)
    if obstacle:
        return Replay(case, replace(job.result, status="failed", failures=(obstacle,)))
    made = (scrubber.scrubbed(call.result) for call in job.run.saved.calls)
    returned = [next(made) if call.replay else call.exact or "(no output)" for call in case.calls]
    return Replay(case, job.result, redefined=case.redefined(tools), returned=returned)


def _refusal(run: Run, case: Case, calls: Sequence[PinnedCall]) -> str:
    """Why the sandbox cannot hold these calls, if it cannot."""
    shared, tools = run.shared, run.tools.loaded.by_name
    try:
        with faults_at(shared.paths.short(case.path)):
            require_trust(case.access, is_trusted=shared.consents.trusted)
            shared_servers((tools[call.tool] for call in calls), case.access, shared.servers)
    except UserError as error:
        return str(error)
    return ""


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
