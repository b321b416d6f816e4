"""Checks that the model still makes a case's choices."""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from thinkchain_tui.core.journal.records import Json, Options, Prompt, Record, Reply, Result, SetupChange
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.first_choice import choice_task
from thinkchain_tui.lab.cases.case import FOLDER
from thinkchain_tui.lab.cases.replay import Replay
from thinkchain_tui.lab.cases.states import CaseState
from thinkchain_tui.lab.graders.choice import choice_of
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.scrubbing import Scrubber
from thinkchain_tui.lab.trials.tally import Tally
from thinkchain_tui.workbench.prompts import written_prompt
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.shared import Shared


class LiveCheck:
    """A trial for each step of some cases, which sees the pinned calls before it and their replayed results.

    A case whose replay did not pass is not sampled, and fails the report. `rate` overrides each case's own.
    """

    def __init__(self, run: Run, replays: Sequence[Replay], *, samples: int, rate: float | None) -> None:
        change = Setup().change_to(run.tools.loaded.offer().setup)
        self.sampled = [each for each in replays if each.result.status == "passed"]
        self._steps: dict[Path, list[Evaluation]] = {}
        for each in self.sampled:
            tasks = _tasks(run.shared, each, change, pass_rate=each.case.pass_rate if rate is None else rate)
            self._steps[each.case.path] = [Evaluation(run, [task], repeats=samples) for task in tasks]
        broken = [each for each in replays if each.result.status != "passed"]
        outlines = [replace(each.outline, pass_rate=1.0) for each in broken]
        outlines += [task.outline() for evaluation in self.evaluations for task in evaluation.tasks]
        self.report = Report.unsaved(FOLDER, outlines, repeats=samples)
        self.report.results |= {each.result.key: each.result for each in broken}

    @property
    def evaluations(self) -> list[Evaluation]:
        return [evaluation for steps in self._steps.values() for evaluation in steps]

    async def check(self, replayed: Replay) -> CaseState:
        """Adds that case's samples to the report."""
        steps, started = self._steps[replayed.case.path], time.monotonic()
        said, has_stopped = [], False
        for number, evaluation in enumerate(steps, 1):
            try:
                await evaluation.run()
            except UserError as error:
                said.append(f"step {number}: {error}".removesuffix("."))
                has_stopped = True
                break
            finally:
                self.report.results |= evaluation.report.results
                self.report.spent += evaluation.spent
            tally, (task,) = Tally(evaluation.report.runs), evaluation.tasks
            said.append(f"step {number}: {tally.summary(choice_of(task.expected or ()))}")
        return CaseState(
            name=replayed.case.name,
            status="passed" if not has_stopped and all(each.report.passed for each in steps) else "failed",
            detail=f"{'; '.join(said)}; needs {steps[0].tasks[0].labels.pass_rate:.0%}",
            seconds=replayed.result.seconds + time.monotonic() - started,
        )


def _tasks(shared: Shared, replayed: Replay, change: SetupChange, *, pass_rate: float) -> Iterator[Task]:
    case, located = replayed.case, Scrubber.for_cases(shared).located
    names = (f"{replayed.result.task}, step {number}" for number in itertools.count(1))
    changes = itertools.chain([change], itertools.repeat(SetupChange()))  # the first reply defines the tools

    def reply(content: list[Json]) -> Reply:
        return Reply(Options("", 0), tuple(content), "end_turn", 0, 0, change=next(changes))

    opening: list[Record] = []
    for asked, said in case.earlier:
        opening += [Prompt(located(asked)), reply([text_block(located(said))])]
    opening.append(written_prompt(shared, located(case.prompt)))
    if not case.calls:
        yield choice_task(next(names), (), Dialogue(opening), pass_rate=pass_rate)
    steps: list[Record] = []
    for _, group in itertools.groupby(enumerate(case.calls), lambda numbered: numbered[1].step):
        calls = {f"toolu_case{index:04}": (call, replayed.returned[index]) for index, call in group}
        expected = tuple(call.tool for call, _ in calls.values())
        yield choice_task(next(names), expected, Dialogue(opening, tuple(steps)), pass_rate=pass_rate)
        uses = [
            {"type": "tool_use", "id": call_id, "name": call.tool, "input": located(call.arguments)}
            for call_id, (call, _) in calls.items()
        ]
        steps.append(reply(uses))
        for call_id, (call, text) in calls.items():
            content = (text_block(located(text).strip() or "(no output)"),)
            steps.append(Result(call_id, call.tool, "error" if call.error else "ok", content, 0, 0))
