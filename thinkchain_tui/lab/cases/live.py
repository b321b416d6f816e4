"""Checks that the model still makes a case's choices."""

import dataclasses
import itertools
import time
from collections.abc import Iterator

from thinkchain_tui.core.journal.records import Json, Options, Prompt, Record, Reply, Result, SetupChange
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.first_choice import choice_task
from thinkchain_tui.lab.cases.replay import Verdict
from thinkchain_tui.lab.cases.scrubbing import Scrubber
from thinkchain_tui.lab.graders.choice import choice_of
from thinkchain_tui.lab.run.dialogue import Dialogue
from thinkchain_tui.lab.run.engine import Evaluation
from thinkchain_tui.lab.run.tasks import Task
from thinkchain_tui.lab.trials.tally import Tally, samples_in
from thinkchain_tui.workbench.prompts import written_prompt
from thinkchain_tui.workbench.run import Run
from thinkchain_tui.workbench.workbench import Workbench


def steps_of(bench: Workbench, run: Run, replayed: Verdict, samples: int) -> list[Evaluation]:
    """A trial for each step, which sees the pinned calls of the steps before it and their replayed results."""
    change = Setup().change_to(run.tools.loaded.offer().setup)
    return [Evaluation(run, [task], repeats=samples) for task in _tasks(bench, replayed, change)]


async def check_live(replayed: Verdict, steps: list[Evaluation], rate: float | None) -> Verdict:
    """`rate` overrides the case's own."""
    rate = replayed.case.pass_rate if rate is None else rate
    started, passed, reports = time.monotonic(), True, []
    for number, step in enumerate(steps, 1):
        try:
            await step.run()
        except UserError as error:
            passed = False
            reports.append(f"step {number}: {error}".removesuffix("."))
            break
        tally, choice = Tally(samples_in(step.jobs)), choice_of(step.tasks[0].expected or ())
        passed &= tally.reaches(choice, rate)
        reports.append(f"step {number}: {tally.summary(choice)}")
    detail = f"{'; '.join(reports)}; needs {rate:.0%}"
    seconds = replayed.seconds + time.monotonic() - started
    return dataclasses.replace(replayed, status="passed" if passed else "failed", detail=detail, seconds=seconds)


def _tasks(bench: Workbench, replayed: Verdict, change: SetupChange) -> Iterator[Task]:
    case, located = replayed.case, Scrubber(bench).located
    changes = itertools.chain([change], itertools.repeat(SetupChange()))  # the first reply defines the tools

    def reply(content: list[Json]) -> Reply:
        return Reply(Options("", 0), tuple(content), "end_turn", 0, 0, change=next(changes))

    opening: list[Record] = []
    for asked, said in case.earlier:
        opening += [Prompt(located(asked)), reply([text_block(located(said))])]
    opening.append(written_prompt(bench.shared, located(case.prompt)))
    if not case.calls:
        yield choice_task(case.name, (), Dialogue(opening))
    steps: list[Record] = []
    for _, group in itertools.groupby(enumerate(case.calls), lambda numbered: numbered[1].step):
        calls = {f"toolu_case{index:04}": (call, replayed.results[index]) for index, call in group}
        yield choice_task(case.name, tuple(call.tool for call, _ in calls.values()), Dialogue(opening, tuple(steps)))
        uses = [
            {"type": "tool_use", "id": call_id, "name": call.tool, "input": located(call.arguments)}
            for call_id, (call, _) in calls.items()
        ]
        steps.append(reply(uses))
        for call_id, (call, text) in calls.items():
            content = (text_block(located(text).strip() or "(no output)"),)
            steps.append(Result(call_id, call.tool, "error" if call.error else "ok", content, 0, 0))
