"""Searches the training tasks for better wording, one rewrite at a time. It is never given a held-out task."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.config.redaction import REDACTED
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.improve.assignment import Assignment, Finding, Proposal
from thinkchain_tui.lab.improve.changes import THE_PROMPT, Changes
from thinkchain_tui.lab.improve.failures import Failures, Seen, failures_by_tool, first_runs
from thinkchain_tui.lab.improve.options import SYSTEM_PROMPT, ImproveOptions
from thinkchain_tui.lab.improve.suite_runner import Runs
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.run.tasks import Task

PASSES_SHOWN = 2
"""For each tool, so that the writer knows what must keep working."""


@dataclass(slots=True)
class Candidate:
    """One rewrite, and what became of it."""

    round: int
    subject: str
    """The tool whose failures it is for, or the system prompt."""
    before: Setup
    changes: Changes = field(default_factory=Changes)
    diagnosis: str = ""
    status: Literal["writing", "trying", "kept", "rejected"] = "writing"
    reason: str = ""
    """Why it was rejected."""
    won: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return ", ".join(self.changes.subjects) or self.subject

    def reject(self, reason: str) -> None:
        self.status, self.reason = "rejected", reason


@dataclass(slots=True)
class Search:
    tasks: Sequence[Task]
    options: ImproveOptions
    model: str
    evaluate: Callable[[Sequence[Task], Changes], Awaitable[Runs]]
    write: Callable[[Assignment], Awaitable[Proposal]]
    discard: Callable[[Runs], None] = lambda runs: None
    """Takes the runs that no writer will read."""
    candidates: list[Candidate] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    runs: Runs = field(default_factory=dict)
    """The latest of each task, under the changes that were kept."""
    original: Setup = field(default_factory=Setup)
    present: Setup = field(default_factory=Setup)
    _sent: Mapping[str, Setup] = field(default_factory=dict)
    _past_words: set[str] = field(default_factory=set)
    """The subjects whose failures the writer has said that no wording can fix."""

    @property
    def changes(self) -> Changes:
        """Those that were kept."""
        return Changes.between(self.original, self.present)

    @property
    def failures(self) -> dict[str, Failures]:
        return failures_by_tool(first_runs(self.tasks, self.runs, "failed"))

    async def run(self, baseline: Runs, sent: Mapping[str, Setup], on_decided: Callable[[Candidate], None]) -> None:
        """`sent` is what each task tells the model today."""
        self.runs, self._sent = baseline, sent
        tools = {name: spec for setup in sent.values() for name, spec in setup.tools.items() if spec.input_schema}
        self.original = self.present = Setup(next((each.system for each in sent.values() if each.system), ""), tools)
        for number in range(1, self.options.rounds + 1):
            done = set(self._past_words)
            while subject := self._next(done):
                self.candidates.append(candidate := Candidate(number, subject, self.present))
                await self._improve(candidate)
                done.update([subject, *(candidate.changes.subjects if candidate.status == "kept" else ())])
                on_decided(candidate)

    def _next(self, done: set[str]) -> str | None:
        """The tool that loses most, and after the tools the system prompt, for whatever still fails."""
        weights = {name: each.weight for name, each in self.failures.items() if self._may_change(name)}
        if SYSTEM_PROMPT in self.options.parts and first_runs(self.tasks, self.runs, "failed"):
            weights[THE_PROMPT] = 0
        return max((name for name in weights if name not in done), key=weights.__getitem__, default=None)

    def _may_change(self, tool: str) -> bool:
        return tool in self.present.tools and self.options.may_change(tool)

    async def _improve(self, candidate: Candidate) -> None:
        proposal = await self.write(self._assignment(candidate))
        self.findings = list({finding.place: finding for finding in (*self.findings, *proposal.findings)}.values())
        candidate.diagnosis, candidate.changes = proposal.diagnosis, Changes.between(self.present, proposal.setup)
        if proposal.is_past_words:
            self._past_words.add(candidate.subject)
        if reason := proposal.fault or self._objection(proposal.setup):
            return candidate.reject(reason)
        candidate.status = "trying"
        total, runs = Changes.between(self.original, proposal.setup), Runs()
        near, far = self._affected(candidate.changes)
        for tasks, reason in ((near, "it gains nothing on its own tasks"), (far, "it loses as much elsewhere")):
            runs |= await self.evaluate(tasks, total)
            if self._gain(candidate, runs) <= 0:
                self.discard(runs)
                return candidate.reject(reason)
        self.present, self.runs, candidate.status = proposal.setup, self.runs | runs, "kept"
        return None

    def _assignment(self, candidate: Candidate) -> Assignment:
        subject, failed = candidate.subject, first_runs(self.tasks, self.runs, "failed")
        failing = {seen.task.id for seen in failed}
        passed = [seen for seen in first_runs(self.tasks, self.runs, "passed") if seen.task.id not in failing]
        tools: list[str] = []
        if subject == THE_PROMPT:
            passes = passed[: 2 * PASSES_SHOWN]
        else:
            own = self.failures[subject]
            failed = own.all
            tools = [subject, *(name for name in own.related if name in self.present.tools and name != subject)]
            passes = [seen for tool in tools for seen in _that_call(tool, passed)[:PASSES_SHOWN]]
        earlier = (each for each in self.candidates if each.subject == subject and each.status == "rejected")
        return Assignment(
            round=candidate.round,
            subject=subject,
            setup=self.present,
            tools=tools,
            failures=failed,
            passes=list({seen.task.id: seen for seen in passes}.values()),
            rejected=[self._account_of(each) for each in earlier if each.changes],
        )

    def _account_of(self, candidate: Candidate) -> dict[str, object]:
        return {
            "texts": {label: new for label, (_, new) in candidate.changes.texts.items()},
            "rejected_because": candidate.reason,
            "requests_that_it_broke": [one_line(task.prompt, 500) for task in self.tasks if task.id in candidate.lost],
        }

    def _objection(self, setup: Setup) -> str:
        """Why a rewrite is not worth running, or nothing."""
        if setup == self.present:
            return "it changes nothing"
        total, most = Changes.between(self.original, setup), self.options.allowance
        texts = {change.tool: list(change.texts.values()) for change in total.tools}
        texts |= {THE_PROMPT: [total.system_prompt]} if total.system_prompt else {}
        for name, pairs in texts.items():
            if any(REDACTED in new and REDACTED not in old for old, new in pairs):
                return f"it would write {REDACTED} over a secret in {name}"
            added = sum(estimate_tokens(new, self.model) - estimate_tokens(old, self.model) for old, new in pairs)
            if added > most:
                return f"it adds about {added} tokens to {name}, and may add {most}"
        return ""

    def _affected(self, changes: Changes) -> tuple[list[Task], list[Task]]:
        """The tasks on which it should gain, and the others that it reaches, which can only show a cost."""
        names = {change.tool for change in changes.tools}
        near, far = list[Task](), list[Task]()
        for task in self.tasks:
            runs = self.runs[task.id]
            if changes.system_prompt:
                (near if _rate(runs) < 1 else far).append(task)
            elif names & self._sent[task.id].tools.keys():
                involved = task.named.union(call.name for run in runs for call in run.calls)
                (near if names & involved else far).append(task)
        return near, far

    def _gain(self, candidate: Candidate, runs: Runs) -> float:
        """In tasks, over all that it has been tried on. Notes which it won and lost."""
        graded = (task for task in runs if any(run.status != "error" for run in self.runs[task]))
        moves = {task: _rate(runs[task]) - _rate(self.runs[task]) for task in graded}
        candidate.won = [task for task in moves if moves[task] > 0]
        candidate.lost = [task for task in moves if moves[task] < 0]
        return round(sum(moves.values()), 6)


def _that_call(tool: str, runs: Sequence[Seen]) -> list[Seen]:
    return [seen for seen in runs if any(call.name == tool for call in seen.run.calls)]


def _rate(runs: Sequence[RunResult]) -> float:
    """Of the runs that were graded. A task that a rewrite leaves with none, as by a refused request, counts as lost."""
    graded = [run for run in runs if run.status != "error"]
    return sum(run.status == "passed" for run in graded) / len(graded) if graded else 0.0
