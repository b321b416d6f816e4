"""What some work would cost: from the suite's last report, or else from the shortest way through each task."""

import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from thinkchain_tui.claude.prices import priced
from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.request.history import History
from thinkchain_tui.lab.report.results import Results, RunResult
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.run.batching import TYPICAL_OUTPUT
from thinkchain_tui.lab.run.engine import Evaluation, Job
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.workbench.budget import NOTHING

TYPICAL_TURNS = 3
"""Of a simulated user."""
REPORTS_SEARCHED = 30


@dataclass(slots=True)
class Estimate:
    """A running total of the requests that some work will make, and their likely cost."""

    requests: int = 0
    usage: Usage = NOTHING
    in_batches: bool = False
    """Whether what is added next goes at the price of a batch."""
    is_from_report: bool = False

    def add(self, model: str, requests: int, prompt: int, output: int = TYPICAL_OUTPUT) -> "Estimate":
        self._add(model, requests, Usage(prompt, output))
        return self

    def add_runs(self, evaluation: Evaluation, times: int = 1, last: Results | None = None) -> "Estimate":
        """Adds the runs that it has yet to make. `last` is an earlier report of the same suite."""
        self.in_batches, setups = evaluation.in_batches, dict[str, int]()
        history = _History(last) if last else None
        self.is_from_report |= bool(history)
        for job in evaluation.pending:
            if history:
                self._add_as_before(evaluation, job, times, history)
            else:
                self._add_shortest(evaluation, job, times, setups)
        return self

    def _add(self, model: str, requests: int, each: Usage) -> None:
        if requests:  # each is priced alone, since a long prompt may have a higher rate
            self.requests += requests
            self.usage += _scaled(priced(each, model, batched=self.in_batches), requests)

    def _add_as_before(self, evaluation: Evaluation, job: Job, times: int, history: "_History") -> None:
        task, base_model = job.task, evaluation.base.settings.model
        (turns, shortest), (usage, calling_steps) = _length(task), history.mean_run(task.id)
        steps = turns + calling_steps if task.agent.runs_code else shortest
        model = task.under(job.variant, evaluation.base).settings.model
        if task.agent.brings_setup and "model" not in {*evaluation.flags, *job.variant.settings}:
            model = history.agents_model or model
        self._add(model, times * steps, _scaled(usage, 1 / steps))
        if history.beside.prompt:
            asked = max(len(task.statements) + (turns + 1 if task.dialogue.user else 0), 1)
            side_model = evaluation.user_model if task.dialogue.user else evaluation.judge_model
            self._add(side_model or base_model, times * asked, _scaled(history.beside, 1 / asked))

    def _add_shortest(self, evaluation: Evaluation, job: Job, times: int, setups: dict[str, int]) -> None:
        task, run = job.task, job.task.under(job.variant, evaluation.base)
        settings, base_model = run.settings, evaluation.base.settings.model
        key = digest(variant=job.variant.name, tools=task.tools, settings=task.settings)
        if key not in setups:
            setup = run.tools.loaded.offer().setup
            entries = [spec.entry for spec in setup.tools.values() if not spec.is_deferred]
            setups[key] = estimate_tokens([setup.system, entries], settings.model)
        turns, steps = _length(task)
        messages = History([*task.dialogue.opening, *task.dialogue.steps]).messages
        prompt = estimate_tokens(messages, settings.model) + TYPICAL_OUTPUT * (steps - 1) // 2
        self.add(settings.model, times * steps, setups[key] + prompt)
        self.add(settings.agent_model or settings.model, times * turns if settings.think_first else 0, prompt)
        self.add(evaluation.user_model or base_model, times * (turns + 1) if task.dialogue.user else 0, prompt)
        self.add(evaluation.judge_model or base_model, times * len(task.statements), 2 * prompt)


def last_report(store: ReportStore, suite: str) -> Results | None:
    """The suite's latest report that paid for runs of its own, if that is recent."""
    for report in (log.report for log in itertools.islice(store.logs(), REPORTS_SEARCHED)):
        is_paid = report.spent.prompt and not (report.header.regrades or report.header.selection.replay)
        if report.header.suite == suite and is_paid and _graded(report):
            return report
    return None


class _History:
    """What the runs of a report used."""

    def __init__(self, report: Results) -> None:
        by_task = defaultdict(list)
        for run in _graded(report):
            by_task[run.task].append(run)
        self._means = {task: _mean(runs) for task, runs in by_task.items()}
        self._overall = _mean(_graded(report))
        as_it_stood = (run for run in _graded(report) if run.variant == report.header.variants[0])
        self.agents_model = next((model for run in as_it_stood for model in run.evidence.models), "")
        own = sum((run.usage for run in report.results.values()), NOTHING)
        rest = Usage(max(report.spent.prompt - own.prompt, 0), max(report.spent.output - own.output, 0))
        self.beside = _scaled(rest, 1 / len(report.results))
        """The mean for a run of what others used: the judge, the simulated user and the thinking agent."""

    def mean_run(self, task: str) -> tuple[Usage, int]:
        """Its usage, and how many of its replies made calls. A task with no run is taken to be like the rest."""
        return self._means.get(task, self._overall)


def _graded(report: Results) -> list[RunResult]:
    return [run for run in report.results.values() if run.status != "error"]


def _mean(runs: Sequence[RunResult]) -> tuple[Usage, int]:
    usage = sum((run.usage for run in runs), NOTHING)
    calling_steps = sum(len({call.step for call in run.calls}) for run in runs)
    return _scaled(usage, 1 / len(runs)), round(calling_steps / len(runs))


def _scaled(usage: Usage, factor: float) -> Usage:
    counts = {name: round(count * factor) for name, count in dataclasses.asdict(usage).items() if name != "cost"}
    return Usage(**counts, cost=None if usage.cost is None else usage.cost * factor)


def _length(task: Task) -> tuple[int, int]:
    """How many turns and requests the shortest run of it is likely to take."""
    turns = TYPICAL_TURNS if task.dialogue.user else 1 + len(task.dialogue.later_turns)
    if not task.agent.runs_code:
        return turns, turns
    return turns, turns + (1 if task.expected is None else len(task.expected))
