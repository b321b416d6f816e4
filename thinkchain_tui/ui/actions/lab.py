"""Retry, trials and pin. Each leads on to the others, for the same step, so the lab's loop is a key at a time."""

from functools import partial

from thinkchain_tui.commands.lab import pin_turn, trial_blocks
from thinkchain_tui.core.transcript.steps import Step
from thinkchain_tui.lab import pinning
from thinkchain_tui.lab.retry import retry
from thinkchain_tui.lab.sampling import DEFAULT_SAMPLES
from thinkchain_tui.lab.steps import find_step
from thinkchain_tui.lab.trials import StepTrial, parse_request
from thinkchain_tui.ui.actions import Handler, attempt, dispatch
from thinkchain_tui.ui.screens.lab.retry import KEEP_OLD, RetryScreen
from thinkchain_tui.ui.screens.lab.trials import TrialsScreen
from thinkchain_tui.ui.screens.main import MainScreen
from thinkchain_tui.ui.screens.picker import Picker
from thinkchain_tui.ui.screens.questions import TextDialog
from thinkchain_tui.ui.widgets.choices import Choice


async def retry_step(screen: MainScreen, argument: str) -> None:
    await experiment(screen, "retry", _step(screen, argument))


async def trials(screen: MainScreen, argument: str) -> None:
    count, step = parse_request(argument)
    await experiment(screen, "trials", _step(screen, step), count)


async def pin(screen: MainScreen, name: str) -> None:
    await _pin(screen, _step(screen, ""), name)


def _step(screen: MainScreen, number: str) -> Step:
    screen.bench.conversation.require_idle()
    return (None if number else screen.selected_step) or find_step(screen.bench, number)


async def experiment(screen: MainScreen, action: str | None, step: Step, count: int = DEFAULT_SAMPLES) -> None:
    bench = screen.bench

    def edit() -> None:
        screen.run_worker(attempt(screen, partial(_edit, screen)))

    while action in ("retry", "trials"):
        if action == "trials":
            trial = await StepTrial.agreed(bench, step, count)
            action = await TrialsScreen(trial, trial.start(), edit).ask(screen.app)
            screen.note(trial_blocks(trial))
            continue
        retried = await retry(bench, step)
        action = await RetryScreen(retried, edit).ask(screen.app)
        if action == KEEP_OLD or (retried.task.done() and not retried.new.choice):
            await retried.keep_old()
        elif retried.new.steps:
            step = retried.new.steps[0]
    if action == "pin":
        await _pin(screen, step, "")


async def _pin(screen: MainScreen, step: Step, name: str) -> None:
    bench = screen.bench
    turn = bench.conversation.transcript.turns[step.turn - 1]
    if not name:
        about = "A name for the case. The turn's calls and results are written to tool_cases/NAME.toml."
        suggestion, check = pinning.suggested_name(bench, turn), partial(pinning.case_path, bench)
        name = await TextDialog(f"Pin turn {turn.number}", about, suggestion, accept=check).ask(screen.app) or ""
    if name:
        screen.note(await pin_turn(bench, turn, name))


async def _edit(screen: MainScreen) -> None:
    """Always from a list: the tool to mend is often the one that was not called."""
    tools = (tool for tool in screen.bench.toolset.by_name.values() if tool.path)
    choices = [Choice(tool.name, tool.name, tool.spec.description, tool.source) for tool in tools]
    if name := await Picker("Edit which tool?", choices).ask(screen.app):
        await dispatch(screen, "edit", str(name))


HANDLERS: dict[str, Handler] = {"retry": retry_step, "trials": trials, "pin": pin}
