"""Searches the training tasks for better descriptions, one tool at a time. It is never given a held-out task."""

import itertools
import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.lab.improve import writer
from thinkchain_tui.lab.improve.changes import Change, as_variant, texts_of
from thinkchain_tui.lab.improve.failures import Failures, failures_by_tool
from thinkchain_tui.lab.improve.screening import objection
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import Variant

TOOLS_A_ROUND = 12
TOKENS_A_WORD = 6
"""Twice the real figure, since half of the allowance is left for the needs that follow the description."""

Runs = dict[str, list[RunResult]]
"""By task."""


@dataclass(slots=True)
class Candidate:
    round: int
    before: ToolSpec
    after: ToolSpec | None = None
    status: Literal["writing", "trying", "kept", "rejected"] = "writing"
    reason: str = ""
    """Why it was rejected."""
    won: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    gain: float = 0.0
    """In tasks."""
    runs: Runs = field(default_factory=dict)

    def reject(self, reason: str) -> None:
        self.status, self.reason, self.runs = "rejected", reason, {}


@dataclass(slots=True)
class Search:
    tasks: Sequence[Task]
    specs: dict[str, ToolSpec]
    """The definitions as the project has them."""
    evaluate: Callable[[Sequence[Task], Variant], Awaitable[Runs]]
    write: Callable[[str, Json], Awaitable[Json | None]]
    source_of: Callable[[str], str]
    model: str
    allowance: int
    """How many tokens a definition may grow by."""
    only: Collection[str] = ()
    candidates: list[Candidate] = field(default_factory=list)
    changes: dict[str, Change] = field(default_factory=dict)
    """Those that were kept, by tool."""
    runs: Runs = field(default_factory=dict)
    """The latest of each task, under the changes that were kept."""

    @property
    def failures(self) -> dict[str, Failures]:
        return failures_by_tool(self.tasks, self.runs)

    async def run(self, rounds: int, on_decided: Callable[[Candidate], None]) -> None:
        self.runs = await self.evaluate(self.tasks, Variant())
        for number in range(1, rounds + 1):
            done: list[str] = []
            while len(done) < TOOLS_A_ROUND and (name := self._worst(done)):
                done.append(name)
                first = len(self.candidates)
                await self._improve(name, number)
                for candidate in self.candidates[first:]:
                    on_decided(candidate)

    def _worst(self, done: Collection[str]) -> str | None:
        """The tool that loses most. Each earlier round that went to it counts against it, so others get their turn."""
        turns = {(each.before.name, each.round) for each in self.candidates}
        weights = {
            name: failures.weight / (1 + sum(tool == name for tool, _ in turns)) ** 2
            for name, failures in self.failures.items()
            if name in self.specs and name not in done and (not self.only or name in self.only)
        }
        return max(weights, key=weights.__getitem__, default=None)

    async def _improve(self, name: str, number: int) -> None:
        present = self._present(name)
        self.candidates.append(first := Candidate(number, present))
        rewrite = writer.Rewrite.of(await self.write(self._brief(present), writer.reply_schema(present)))
        if rewrite is None:
            return first.reject("the writer's reply held no description")
        first.after, hopefuls = rewrite.applied_to(present, self._fits), [first]
        extended = rewrite.after(self.specs[name].description)
        if extended and not self._objection(longer := extended.applied_to(present, self._fits)):
            self.candidates.append(second := Candidate(number, present, longer))
            hopefuls.append(second)
        near, far = self._affected(name)
        for candidate in hopefuls:
            assert candidate.after
            if reason := self._objection(candidate.after):
                candidate.reject(reason)
            elif not await self._gains(candidate, near):
                candidate.reject("it gains nothing on the tool's own tasks")
        return await self._keep_best([each for each in hopefuls if each.status == "trying"], far)

    async def _keep_best(self, hopefuls: list[Candidate], far: Sequence[Task]) -> None:
        """The other tasks can only show a cost, so one that cannot beat the best so far is not tried on them."""
        best: Candidate | None = None
        for candidate in sorted(hopefuls, key=lambda each: -each.gain):
            if best and candidate.gain <= best.gain:
                continue
            if not await self._gains(candidate, far):
                candidate.reject("it loses as much elsewhere as it wins")
            elif not best or candidate.gain > best.gain:
                best = candidate
        for candidate in (each for each in hopefuls if each.status == "trying" and each is not best):
            candidate.reject("another did as well or better")
        if best and best.after:
            self.changes[best.after.name] = Change(self.specs[best.after.name], best.after)
            self.runs, best.status, best.runs = self.runs | best.runs, "kept", {}

    async def _gains(self, candidate: Candidate, tasks: Sequence[Task]) -> bool:
        """Try it on more tasks, and say whether it is ahead over all that it has been tried on."""
        assert candidate.after
        candidate.status, name = "trying", candidate.after.name
        variant = as_variant("candidate", (self.changes | {name: Change(self.specs[name], candidate.after)}).values())
        candidate.runs |= await self.evaluate(tasks, variant) if tasks else {}
        graded = (task for task in candidate.runs if any(run.status != "error" for run in self.runs[task]))
        moves = {task: _rate(candidate.runs[task]) - _rate(self.runs[task]) for task in graded}
        candidate.won, candidate.lost = ([task for task in moves if moves[task] * sign > 0] for sign in (1, -1))
        candidate.gain = round(sum(moves.values()), 6)
        return candidate.gain > 0

    def _affected(self, name: str) -> tuple[list[Task], list[Task]]:
        """The tasks that expect or called the tool, and the others that are offered it. The rest cannot change."""
        offered = [task for task in self.tasks if task.tools.only is None or name in task.tools.only]
        called = {
            run.task for run in itertools.chain(*self.runs.values()) if any(call.name == name for call in run.calls)
        }
        near = {task.id for task in offered if name in task.named or task.id in called}
        return [task for task in offered if task.id in near], [task for task in offered if task.id not in near]

    def _present(self, name: str) -> ToolSpec:
        return self.changes[name].after if name in self.changes else self.specs[name]

    def _brief(self, spec: ToolSpec) -> str:
        failures, own = self.failures[spec.name], _words(spec)
        alike = sorted(self.specs, key=lambda name: -len(own & _words(self.specs[name])))
        rivals = [
            self._present(name)
            for name in dict.fromkeys([*failures.rivals, *alike])
            if name in self.specs and name != spec.name
        ]
        earlier = {each.round: each for each in reversed(self.candidates) if each.before == spec and each.after}
        tried = [f"{each.after.description} ({each.reason})" for each in earlier.values() if each.after]
        words = max(self.allowance // TOKENS_A_WORD, len(self.specs[spec.name].description.split()))
        return writer.brief(spec, self.source_of(spec.name), rivals, failures, tried, words)

    def _added_tokens(self, spec: ToolSpec) -> int:
        old, new = (
            estimate_tokens(" ".join(texts_of(each).values()), self.model) for each in (self.specs[spec.name], spec)
        )
        return new - old

    def _fits(self, spec: ToolSpec) -> bool:
        return self._added_tokens(spec) <= self.allowance

    def _objection(self, spec: ToolSpec) -> str:
        if not self._fits(spec):
            return f"it adds about {self._added_tokens(spec)} tokens, and may add {self.allowance}"
        return objection(self._present(spec.name), spec, (task.prompt for task in self.tasks))


def _rate(runs: Sequence[RunResult]) -> float:
    """Of the runs that were graded. A task that a rewrite leaves with none, as by a refused request, counts as lost."""
    graded = [run for run in runs if run.status != "error"]
    return sum(run.status == "passed" for run in graded) / len(graded) if graded else 0.0


def _words(spec: ToolSpec) -> set[str]:
    return set(re.findall(r"\w{4,}", spec.description.casefold()))
