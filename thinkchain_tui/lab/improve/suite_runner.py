"""Runs one suite's tasks, as they stand and under changes. Every run is stored, so none is paid for twice."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from thinkchain_tui.core.digests import digest
from thinkchain_tui.core.journal.records import ToolSpec
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.core.transcript.steps import Consultation
from thinkchain_tui.lab.evals.revisiting import conversation_of
from thinkchain_tui.lab.graders.saved_run import steps_in
from thinkchain_tui.lab.improve.changes import Changes
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.inputs import fingerprint
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.run.variants import Variant

Runs = dict[str, list[RunResult]]
"""By task."""


@dataclass(slots=True)
class SuiteRunner:
    plan: Evaluation
    store: ReportStore
    on_start: Callable[[Evaluation], None] = lambda evaluation: None
    baseline: Runs = field(default_factory=dict)
    """Of the tasks that have run as they stand."""
    agent_prompts: set[str] = field(default_factory=set)
    """Each system prompt that an agent has sent in those runs."""
    _setups: dict[str, Setup] = field(default_factory=dict)
    _on_the_wire: dict[str, Setup] = field(default_factory=dict)

    def evaluation(self, tasks: Sequence[Task], variant: Variant | None = None) -> Evaluation:
        return replace(self.plan, tasks=tasks, variants=[variant or Variant()])

    def sent(self, task: Task) -> Setup:
        """What the task tells the model today, without the definitions that it brings itself.

        Of an agent, that is known only once the task has run as it stands.
        """
        if task.agent.brings_setup:
            return self._on_the_wire.get(task.id, Setup())
        if (key := digest(tools=task.tools, settings=task.settings)) not in self._setups:
            run = task.under(Variant(), self.plan.base)
            tools = (tool for tool in run.tools.loaded.switched_on if tool.name not in task.tools.definitions)
            self._setups[key] = Setup(run.settings.system_prompt, {tool.name: tool.spec for tool in tools})
        return self._setups[key]

    async def as_they_stand(self, tasks: Sequence[Task], *, keeps_journals: bool = False) -> Runs:
        if new := [task for task in tasks if task.id not in self.baseline]:
            of_agents = [task for task in new if task.agent.brings_setup]
            self.baseline |= await self._run(self.evaluation(new), keeps_journals=keeps_journals or bool(of_agents))
            for task in of_agents:
                self._on_the_wire[task.id] = await asyncio.to_thread(self._read_setup, self.baseline[task.id])
        return {task.id: self.baseline[task.id] for task in tasks}

    async def reached_by(self, changes: Changes) -> list[Task]:
        """The tasks that would get any of them, and those of an agent that could not show whether they would."""
        tasks = self.plan.tasks
        of_agents = await self.as_they_stand([task for task in tasks if task.agent.brings_setup])
        unknown = {task for task, runs in of_agents.items() if all(run.status == "error" for run in runs)}
        return [task for task in tasks if task.id in unknown or changes.within(self.sent(task))]

    async def under(self, tasks: Sequence[Task], changes: Changes, *, keeps_journals: bool = False) -> Runs:
        """Each task gets the changes that writing them would give it. One that gets none keeps its baseline."""
        groups: defaultdict[tuple[str, ...], list[Task]] = defaultdict(list)
        for task in tasks:
            groups[tuple(changes.within(self.sent(task)).subjects)].append(task)
        runs = {task.id: self.baseline[task.id] for task in groups.pop((), [])}
        for group in groups.values():
            variant = changes.within(self.sent(group[0])).variant()
            runs |= await self._run(self.evaluation(group, variant), keeps_journals=keeps_journals)
        return runs

    def _read_setup(self, runs: Sequence[RunResult]) -> Setup:
        """The main conversation's system prompt, and the tools of all the agent's conversations."""
        system, tools = "", dict[str, ToolSpec]()
        for run in (run for run in runs if run.status != "error"):
            conversation = conversation_of(self.plan.base.shared, run)
            items = conversation.transcript.items
            for thread in (items, *(each.items for each in items if isinstance(each, Consultation))):
                setup = Setup()
                for reply in filter(None, (step.reply for step in steps_in(thread))):
                    setup = setup.after(reply.change)
                    tools |= setup.tools
                    self.agent_prompts.add(setup.system)
            system = conversation.history.current.system
        return Setup(system, tools)

    async def _run(self, evaluation: Evaluation, *, keeps_journals: bool) -> Runs:
        self.on_start(evaluation)
        log = self.store.for_work(await asyncio.to_thread(fingerprint, evaluation), evaluation.report.header)
        evaluation.keeps_journals = keeps_journals
        evaluation.write_to(log)
        await evaluation.run()
        (variant,) = evaluation.variants
        return {task.id: log.report.runs_of(task.id, variant.name) for task in evaluation.tasks}
