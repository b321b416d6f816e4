"""One whole `improve`: split the suite, search the training tasks, and prove the result on the held-out ones.

Every evaluation and every rewrite is stored as it is made. A search that goes on after a stop takes the same steps
again, and finds each of them done until it reaches the place where it was.
"""

import asyncio
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from thinkchain_tui.config.files import parse_toml, read_text
from thinkchain_tui.config.spelling import value_in
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Json, Usage
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.agreement import what_runs
from thinkchain_tui.lab.evals.planning import JOBS, Plan, plan, unattended_run
from thinkchain_tui.lab.evals.split import Split, split
from thinkchain_tui.lab.formats.prompt_files import read_prompts
from thinkchain_tui.lab.formats.suites import Suite, read_suite
from thinkchain_tui.lab.improve import writer
from thinkchain_tui.lab.improve.changes import Change, as_variant
from thinkchain_tui.lab.improve.failures import Overlap, overlaps
from thinkchain_tui.lab.improve.proof import HoldoutLog, Proof, too_few
from thinkchain_tui.lab.improve.rewrites import Rewrites
from thinkchain_tui.lab.improve.search import TOOLS_A_ROUND, Candidate, Runs, Search
from thinkchain_tui.lab.report.comparison import Verdict
from thinkchain_tui.lab.report.results import RunResult, Selection
from thinkchain_tui.lab.report.store import ReportStore, claimed
from thinkchain_tui.lab.run.engine import Evaluation, Job
from thinkchain_tui.lab.run.estimate import Estimate, last_report
from thinkchain_tui.lab.run.inputs import fingerprint
from thinkchain_tui.lab.run.spending import ask_to_spend, carry_over, save_cap
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import Variant
from thinkchain_tui.lab.side_models import SideModel
from thinkchain_tui.workbench.budget import Budget, Cap, OverBudget
from thinkchain_tui.workbench.workbench import Workbench

ROUNDS, ALLOWANCE = 2, 150
BRIEF_TOKENS = 1500
REWRITES = "rewrites"


@dataclass(frozen=True, slots=True)
class Wishes:
    """What the user asked of a search."""

    tools: tuple[str, ...] = ()
    writer_model: str = ""
    rounds: int = ROUNDS
    allowance: int = ALLOWANCE
    max_cost: Cap | None = None
    jobs: int = JOBS
    selection: Selection = field(default_factory=Selection)
    goes_on: bool = False


class Improvement:
    def __init__(self, bench: Workbench, planned: Plan, tasks: Split, wishes: Wishes) -> None:
        self.plan, self.tasks, self.wishes = planned, tasks, wishes
        self.budget = (base := planned.evaluation.base).budget
        self.stage, self.evaluation = "Not begun", planned.evaluation
        """What it is doing, and the evaluation that it is making or has last made."""
        self.proof: Proof | None = None
        self.notes = [*planned.header.notes, *filter(None, [too_few(tasks.held_out)])]
        self._bench, self._tools = bench, base.tools.loaded.by_name
        search = digest(
            evaluation=planned.header.fingerprint,
            tools=wishes.tools,
            allowance=wishes.allowance,
            writer_model=wishes.writer_model,
            judge_model=wishes.selection.judge_model,
            user_model=wishes.selection.user_model,
        )
        self._store = ReportStore(bench.paths, f"searches/{search}")
        self._base = base
        self._holdout = HoldoutLog(self._store.folder.with_name("held-out.jsonl"), tasks.held_out)
        self._writer = SideModel(replace(base, budget=Budget(parent=self.budget)), wishes.writer_model, effort="medium")
        specs = {name: tool.spec for name, tool in self._tools.items() if tool.spec.input_schema}
        self.search = Search(
            tasks.training,
            specs,
            self._evaluate,
            self._write,
            self._source_of,
            base.settings.model,
            wishes.allowance,
            wishes.tools,
        )

    @classmethod
    async def planned(cls, bench: Workbench, path: Path, wishes: Wishes) -> "Improvement":
        """Raises UserError for any fault that can be found before the first request."""
        base, suite = await unattended_run(bench.shared, wishes.max_cost), _read(bench, path)
        for name in wishes.tools:
            base.tools.loaded.require(name)
        tasks = split(suite.tasks)
        if not tasks.training or not tasks.held_out:
            raise UserError(
                f'{suite.name} needs tasks both to search on and to hold out. Add more, or mark some split = "test".'
            )
        self = cls(
            bench, await plan(base, replace(suite, variants=[Variant()]), wishes.selection, wishes.jobs), tasks, wishes
        )
        if tasks.leaked:
            self.notes.append(
                f"{plural(tasks.leaked, 'task')} with the prompt of a held-out one took no part in the search."
            )
        if suite.variants[1:]:
            self.notes.append("The suite's variants take no part: the search starts from the project as it stands.")
        if wishes.goes_on and not self._store.folder.is_dir():
            raise UserError("No search of this suite, these tools and these settings was begun. Leave out --continue.")
        return self

    async def can_go_on(self) -> bool:
        """Whether --continue would find this search. It does not once the tools or the suite have changed."""
        try:
            again = await self.planned(self._bench, self.path, replace(self.wishes, goes_on=True))
        except UserError:
            return False
        is_broken = any(tool.stale for tool in again._tools.values())  # only this process has its last good version
        return again._store.folder == self._store.folder and not is_broken

    @property
    def path(self) -> Path:
        """Of the suite or the prompt file."""
        return self._bench.paths.project / Path(self.plan.header.suite).expanduser()

    @property
    def spent(self) -> Usage:
        return self.budget.spent

    @property
    def jobs(self) -> list[Job]:
        return self.evaluation.jobs

    @property
    def note(self) -> str:
        return self.evaluation.note or self.stage

    @property
    def changes(self) -> list[Change]:
        return list(self.search.changes.values())

    @property
    def verdict(self) -> Verdict:
        return self.proof.verdict if self.proof else "inconclusive"

    @property
    def overlaps(self) -> list[Overlap]:
        return overlaps(self.search.failures)

    async def agree(self, again: str = "the same command with --continue") -> None:
        """Ask the one question. Its estimate supposes that each tool tried is worth one run of the training tasks."""
        tools = len(self.wishes.tools) or min(len(self._tools_named()), TOOLS_A_ROUND)
        rewrites, cost = tools * self.wishes.rounds, Estimate()
        last = await asyncio.to_thread(last_report, ReportStore(self._bench.paths), self.plan.header.suite)
        proof = cost.add_runs(self._of(self.tasks.held_out, Variant()), times=2, last=last).usage
        cost.add_runs(self._of(self.tasks.training, Variant()), times=1 + rewrites, last=last)
        cost.in_batches = False
        cost.add(self._writer.name, rewrites, BRIEF_TOKENS)
        counts = f"{plural(len(self.tasks.training), 'task')} and prove them on {len(self.tasks.held_out)} others"
        used = "" if self.wishes.goes_on else self._holdout.warning()
        warning = " ".join(filter(None, [too_few(self.tasks.held_out), used, what_runs([self.plan])]))
        if self.wishes.goes_on:
            logs = [self._store.for_work(name, afresh=False) for name in self._store.ids() if name != REWRITES]
            carry_over(self.budget, logs)
        purpose = f"Try up to {plural(rewrites, 'rewrite')} on {counts}"
        await ask_to_spend(self._base, purpose, cost, warning=warning, again=again, may_be_done=self.wishes.goes_on)
        self.budget.held_back = proof

    async def run(self, on_decided: Callable[[Candidate], None] = lambda candidate: None) -> None:
        assert self.plan.evaluation.sandbox
        async with self.plan.evaluation.sandbox:  # every attempt starts from the same copy of the project
            await self._run(on_decided)

    async def _run(self, on_decided: Callable[[Candidate], None]) -> None:
        with claimed(self._store.folder):
            if not self.wishes.goes_on:
                shutil.rmtree(self._store.folder, ignore_errors=True)
            self._rewrites = Rewrites(self._store.folder / f"{REWRITES}.jsonl")
            self._writer_log = self._store.for_work("writer", afresh=False)
            save_cap(self.budget, self._writer_log)
            try:
                await self.search.run(self.wishes.rounds, on_decided)
            except OverBudget as error:
                if not self.changes:
                    raise OverBudget(f"The search ended before a rewrite was kept. {error}") from None
                self.notes.append("The search ended early, to leave enough under the cap for the proof.")
            finally:
                for candidate in (each for each in self.search.candidates if each.status in ("writing", "trying")):
                    candidate.reject("the search was stopped")
            if self.changes:
                await self._prove()
        self.stage = "Done"

    async def _prove(self) -> None:
        held_out, winner = self.tasks.held_out, as_variant("improved", self.changes)
        name = f"{self._rewrites.search_id}-{fingerprint(self._of(held_out, winner))}"
        self.notes += filter(None, [self._holdout.warning(name)])
        self._holdout.open(name)
        self.budget.held_back = Usage()
        self.proof = Proof.of(await self._evaluate(held_out, Variant()), await self._evaluate(held_out, winner))

    def _of(self, tasks: Sequence[Task], variant: Variant) -> Evaluation:
        return replace(self.plan.evaluation, base=self._base, tasks=tasks, variants=[variant])

    async def _evaluate(self, tasks: Sequence[Task], variant: Variant) -> Runs:
        self.evaluation = evaluation = self._of(tasks, variant)
        what = "the project as it stands" if not variant.descriptions else "the rewrite"
        self.stage = (
            f"Trying {what} on {plural(len(tasks), 'held-out task' if tasks is self.tasks.held_out else 'task')}"
        )
        evaluation.write_to(self._store.for_work(fingerprint(evaluation), afresh=False), keeps_journals=False)
        await evaluation.run()
        runs: Runs = {task.id: [] for task in tasks}
        for job in evaluation.jobs:
            runs[job.task.id] += [job.result] if job.result else []
        if tasks is self.tasks.training and not variant.descriptions:
            self._note_errors([run for each in runs.values() for run in each])
        return runs

    def _note_errors(self, runs: Sequence[RunResult]) -> None:
        """The search passes over a run that could not be graded, so the user must hear of it."""
        if errors := [run for run in runs if run.status == "error"]:
            first = f"Task {errors[0].task}: {errors[0].failures[0]}"
            if len(errors) == len(runs):
                raise UserError(f"No training task could be graded. {first}")
            self.notes.append(f"{plural(len(errors), 'training run')} ended in an error, and took no part. {first}")

    async def _write(self, brief: str, schema: Json) -> Json | None:
        """A writer that cannot be reached ends the search. One that declines or babbles costs that candidate."""
        self.stage = f"Asking {self._writer.name} for a rewrite"
        key = digest(system=writer.SYSTEM, brief=brief)
        if saved := self._rewrites.saved[key]:
            return saved.pop(0)
        try:
            reply = await self._writer.ask_for(writer.SYSTEM, brief, schema)
        except (OverBudget, ModelError):
            raise
        except UserError:
            reply = None
        self._writer_log.add(None, self._writer.run.budget.spent)
        self._rewrites.add(key, reply)
        return reply

    def _tools_named(self) -> set[str]:
        return {name for task in self.tasks.training for name in task.named} or set(self.search.specs)

    def _source_of(self, name: str) -> str:
        return str(self._base.shared.redacted(writer.code_of(self._tools[name])))


def _read(bench: Workbench, path: Path) -> Suite:
    """A suite, or a prompt file as one."""
    document = parse_toml(read_text(path), bench.paths.short(path))
    if not isinstance(value_in(document, "prompt"), list | dict):
        return read_suite(bench.shared, path)
    prompts = read_prompts(bench.shared, path)
    return Suite(bench.paths.short(path), prompts.tasks, [Variant()], prompts.samples)
