"""The lab's commands: /retry, /trials, /pin, /test and /check."""

import asyncio
import json
from functools import partial

from thinkchain_tui import toolkit
from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.commands.arguments import misuse, without_max_cost
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.config.files import read_text
from thinkchain_tui.config.redaction import REDACTED
from thinkchain_tui.core.display.blocks import heading, hint, styled, warning_blocks
from thinkchain_tui.core.events import CasesChanged
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Step
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases import pinning
from thinkchain_tui.lab.cases.case import find_cases
from thinkchain_tui.lab.cases.replay import replay_all
from thinkchain_tui.lab.cases.states import CaseState, totals
from thinkchain_tui.lab.differences import difference_blocks
from thinkchain_tui.lab.lint.report import lint_report
from thinkchain_tui.lab.recorded_turn import RecordedTurn
from thinkchain_tui.lab.retry import Attempt, Retry, retry
from thinkchain_tui.lab.run.tasks import DEFAULT_SAMPLES
from thinkchain_tui.lab.steps import find_step
from thinkchain_tui.lab.trials.samples import report_of
from thinkchain_tui.lab.trials.step_trial import StepTrial, differences_between, parse_request
from thinkchain_tui.lab.trials.tally import Tally, arguments_of, compare, rows_of
from thinkchain_tui.workbench.budget import Cap

AGENTS_CODE = "A case runs the tools themselves, so the project must list them: /init does. /task needs no list."
KEEP_OLD = "keep old"
_STYLES = {"passed": "success", "failed": "error", "error": "error", "stale": "warning", "not run": "muted"}


async def retry_step(front: FrontEnd, argument: str) -> None:
    await experiment(front, "retry", _step(front, argument))


async def trials(front: FrontEnd, argument: str) -> None:
    argument, max_cost = without_max_cost(argument)
    count, step = parse_request(argument)
    await experiment(front, "trials", _step(front, step), count=count, max_cost=max_cost)


def _step(front: FrontEnd, number: str) -> Step:
    front.bench.conversation.require_idle()
    return (None if number else front.selection.step) or find_step(front.bench, number)


async def experiment(
    front: FrontEnd, action: str | None, step: Step, *, count: int = DEFAULT_SAMPLES, max_cost: Cap | None = None
) -> None:
    """Retry, trials and pin each lead on to the others for the same step, so the lab's loop is a key at a time."""
    while action in ("retry", "trials"):
        if action == "trials":
            trial = await StepTrial.agreed(front.bench, step, count, max_cost=max_cost)
            action = await front.watch(trial, trial.start())
            front.show(trial_blocks(trial))
            continue
        retried = await retry(front.bench, step)
        action = await front.watch(retried, retried.task)
        if not front.has_screen:
            front.show(_retry_blocks(retried))
        if action == KEEP_OLD or (retried.task.done() and not retried.new.choice):
            await retried.keep_old()
        elif retried.new.steps:
            step = retried.new.steps[0]
    if action == "pin":
        front.show(await _pin(front, step, ""))


def _retry_blocks(retried: Retry) -> list[Json]:
    if not retried.new.choice:
        return [hint("The retry gave no answer, so the old attempt stands.")]
    old, new = _facts(retried.old), _facts(retried.new)
    return [
        heading(f"Step {retried.new.first_step}, asked again"),
        *difference_blocks(retried.differences),
        toolkit.table(("", "Before", "Now"), [(label, old[label], new[label]) for label in new]),
        *warning_blocks(retried.bench.launch.notes.caveat),
        hint("The new attempt is kept. /branches goes back to the old one."),
    ]


def trial_blocks(trial: StepTrial) -> list[Json]:
    report = trial.evaluation.report
    shown = {"Before": report_of(trial.earlier[-1]), "Now": report} if trial.earlier else {"Chosen": report}
    tallies = [Tally(each.runs) for each in shown.values()]
    rows = [[row, *(f"{each.share(row)} ({each.interval(row)})" for each in tallies)] for row in rows_of(*tallies)]
    if any(tally.failures for tally in tallies):
        rows.append(["failed requests, not counted", *(str(len(tally.failures)) for tally in tallies)])
    stopped = "" if report.is_complete else f", stopped after {len(report.results)} of {report.planned}"
    blocks = [heading(f"Trial of step {trial.step.number}{stopped}"), toolkit.table(("Choice", *shown), rows)]
    if given := [[".".join(key), *(each.values(*key) for each in tallies)] for key in arguments_of(*tallies)]:
        blocks.append(toolkit.table(("Argument", *shown), given))
    if trial.earlier:
        blocks += difference_blocks(differences_between(trial.earlier[-1], trial.record))
        blocks.append(toolkit.text(compare(tallies[0], tallies[1])[1]))
    spent = figures.dollars(report.spent.cost)
    note = hint(f"{trial.options.model} · {summary(trial.options)} · {spent} · 95% intervals in brackets")
    return [
        *blocks,
        *warning_blocks(*dict.fromkeys(tallies[-1].failures), trial.caveat),
        *(warning_blocks(trial.bench.launch.notes.caveat) or [note]),
    ]


async def pin(front: FrontEnd, name: str) -> list[Json]:
    return await _pin(front, _step(front, ""), name)


async def _pin(front: FrontEnd, step: Step, name: str) -> list[Json]:
    bench = front.bench
    bench.conversation.require_idle()
    turn = RecordedTurn.of(bench, bench.conversation.transcript.turns[step.turn - 1])
    if not name:
        about = "A name for the case. The turn's calls and results are written to tool_cases/NAME.toml."
        suggestion, check = pinning.suggested_name(bench.paths, turn), partial(pinning.case_path, bench.paths)
        if not (name := await front.ask(f"Pin turn {turn.number}", about, suggestion, check) or ""):
            return []
    await pinning.pin(bench.shared, turn, path := pinning.case_path(bench.paths, name))
    redacted = "A secret was left out. If a call's arguments held it, edit them, or that call will fail."
    tools, called = bench.toolset.by_name, {call.tool for call in turn.calls}
    lacks_code = bench.is_watched and any(not tools[name].version for name in called & tools.keys())
    return [
        styled(f"Pinned as {bench.paths.short(path)}", "success"),
        *warning_blocks(redacted if REDACTED in read_text(path) else ""),
        *warning_blocks(AGENTS_CODE if lacks_code else ""),
        hint("/test replays it, as does `thinkchain-tui test`, with no key."),
    ]


async def test(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    await bench.tools.current()
    cases, states = find_cases(bench.paths, argument.split()), []

    async def replay() -> None:
        async for each in replay_all(bench.side_run("app"), cases):
            states.append(each.state)  # one by one, so that a run that is stopped keeps them
        bench.emit(CasesChanged())

    await asyncio.shield(bench.conversation.start("testing", replay))
    stopped = f"stopped after {len(states)} of {len(cases)}" if len(states) < len(cases) else totals(states)
    return [heading(f"Cases: {stopped}"), *(block for state in states for block in _case_blocks(state))]


async def check(front: FrontEnd, argument: str) -> list[Json]:
    bench = front.bench
    if argument.lower() not in ("", "count"):
        raise misuse("check")
    await bench.tools.current()
    if not bench.toolset.switched_on and not bench.toolset.faults:
        raise UserError("No tool is switched on.")
    report = await lint_report(bench.shared, bench.toolset, count=bool(argument))
    about, source = (
        ("", "Counted by the API.") if argument else ("~", "~ marks an estimate. /check count asks the API.")
    )
    on = [tool for tool in report.tools if tool.state != "off"]
    rows = [(tool.name, f"{about}{tool.tokens}{tool.state and ' (deferred)'}") for tool in on]
    return [
        heading(
            f"{figures.plural(len(on), 'tool')} on: {about}{report.tokens_in_every_request} tokens in every request"
        ),
        toolkit.table(("Tool", "Tokens"), rows),
        hint(source),
        *(warning_blocks("\n".join(report.findings)) or [styled("No findings.", "success")]),
    ]


def _facts(attempt: Attempt) -> dict[str, str]:
    calls = attempt.calls
    thought = "\n".join(thought.text for step in attempt.steps[:1] for thought in step.thoughts)
    return {
        "Thinking": one_line(thought, 120),
        "Choice": attempt.choice,
        "Arguments": one_line(json.dumps(calls[0].arguments, ensure_ascii=False), 120) if calls else "",
        "Result": one_line(text_of(calls[0].result.content), 120) if calls and calls[0].result else "",
        "Steps": str(len(attempt.steps)),
        "Tokens": f"{figures.tokens(attempt.usage.prompt)} in, {figures.tokens(attempt.usage.output)} out",
        "Time": figures.duration(attempt.seconds),
    }


def _case_blocks(state: CaseState) -> list[Json]:
    diff = [{"type": "diff", "text": state.diff}] if state.diff else []
    return [styled(state.line, _STYLES[state.status]), *diff]
