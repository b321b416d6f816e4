"""Checking that the model still makes a case's choices."""

import dataclasses
import itertools
import time
from collections.abc import Iterator

from thinkchain_tui.core.journal.records import Json, Options, Prompt, Record, Reply, Result
from thinkchain_tui.core.request.blocks import text_block
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.scrubbing import Scrubber
from thinkchain_tui.lab.probes import Probe, prompt_from_file
from thinkchain_tui.lab.replay import Verdict
from thinkchain_tui.lab.samples import Tally
from thinkchain_tui.lab.spending import Purse
from thinkchain_tui.workbench.workbench import Workbench


def probes_of(bench: Workbench, replayed: Verdict) -> Iterator[Probe]:
    """One for each step, which sees the pinned calls of the steps before it and their replayed results."""
    case, located = replayed.case, Scrubber(bench).located
    opening: list[Record] = []
    for asked, said in case.earlier:
        opening += [Prompt(located(asked)), _reply([text_block(located(said))])]
    opening.append(prompt_from_file(bench, located(case.prompt)))
    if not case.calls:
        yield Probe((), tuple(opening))
    steps: list[Record] = []
    for _, group in itertools.groupby(enumerate(case.calls), lambda numbered: numbered[1].step):
        calls = {f"toolu_case{index:04}": (call, replayed.results[index]) for index, call in group}
        yield Probe(tuple(call.tool for call, _ in calls.values()), tuple(opening), tuple(steps))
        uses = [
            {"type": "tool_use", "id": call_id, "name": call.tool, "input": located(call.arguments)}
            for call_id, (call, _) in calls.items()
        ]
        steps.append(_reply(uses))
        for call_id, (call, text) in calls.items():
            content = (text_block(located(text).strip() or "(no output)"),)
            steps.append(Result(call_id, call.tool, "error" if call.error else "ok", content, 0, 0))


async def check_live(bench: Workbench, replayed: Verdict, purse: Purse, samples: int, rate: float | None) -> Verdict:
    """`rate` overrides the case's own."""
    rate = replayed.case.pass_rate if rate is None else rate
    started, passed, reports = time.monotonic(), True, []
    for number, probe in enumerate(probes_of(bench, replayed), 1):
        sampler = await probe.sampler(bench, purse, samples)
        try:
            await sampler.run()
        except UserError as error:
            passed = False
            reports.append(f"step {number}: {error}".removesuffix("."))
            break
        tally = Tally(sampler.samples)
        passed &= tally.reaches(probe.choice, rate)
        reports.append(f"step {number}: {tally.summary(probe.choice)}")
    detail = f"{'; '.join(reports)}; needs {rate:.0%}"
    seconds = replayed.seconds + time.monotonic() - started
    return dataclasses.replace(replayed, status="passed" if passed else "failed", detail=detail, seconds=seconds)


def _reply(content: list[Json]) -> Reply:
    return Reply(Options("", 0), tuple(content), "end_turn", 0, 0)
