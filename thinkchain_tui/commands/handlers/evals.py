"""Commands that run a suite, go back to its reports, and add a task to it: /eval, /report, /reports and /task."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.commands.arguments import misuse, without_flags, without_max_cost, without_option
from thinkchain_tui.commands.dispatch import perform
from thinkchain_tui.commands.front_end import Choice, FrontEnd
from thinkchain_tui.core.display.blocks import hint, styled, warning_blocks
from thinkchain_tui.core.events import Alert
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import age, dollars, plural
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals import opening, recording
from thinkchain_tui.lab.evals.folder import FOLDER, suite_files
from thinkchain_tui.lab.evals.planning import JOBS, find_suites
from thinkchain_tui.lab.evals.review import Review
from thinkchain_tui.lab.evals.revisiting import pair_up
from thinkchain_tui.lab.recorded_turn import RecordedTurn
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import RunResult, Selection
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.lab.report.summary import in_brief
from thinkchain_tui.lab.report.text import listing, report_blocks
from thinkchain_tui.lab.run.engine import MOST_AT_ONCE
from thinkchain_tui.lab.steps import last_turn
from thinkchain_tui.workbench.reopening.identity import PREFIX
from thinkchain_tui.workbench.workbench import Workbench

LISTED = 30
AGAIN: dict[str, Callable[[Review], Awaitable[Review]]] = {
    "report.failures": Review.failures_again,
    "report.all": Review.all_again,
    "lab.continue": Review.continued,
}
FLAGS = {"--failed": Review.failures_again, "--continue": Review.continued}
NO_REPORT = "This folder has no report yet. /eval makes one."


async def evaluate(front: FrontEnd, argument: str) -> None:
    argument, jobs = _without_jobs(argument)
    argument, max_cost = without_max_cost(argument)
    bench, (name, flags) = front.bench, without_flags(argument)
    if len(flags) > 1 or not flags <= FLAGS.keys():
        raise misuse("eval")
    bench.conversation.require_idle()
    if flags:
        suite = bench.paths.short(find_suites(bench.paths, [name])[0]) if name else ""
        latest = Review(bench, await asyncio.to_thread(_latest, bench, suite), jobs=jobs, max_cost=max_cost)
        await browse(front, await FLAGS[flags.pop()](latest))
    elif path := await chosen_suite(front, name, "Run which suite?", "/eval SUITE runs one."):
        await browse(front, await Review.begun(bench, path, Selection(), jobs=jobs, max_cost=max_cost))


def _without_jobs(argument: str) -> tuple[str, int]:
    """The rest of the argument, and how many runs to make at once."""
    rest, count = without_option(argument, "--jobs")
    if count is None:
        return argument, JOBS
    if not (count.isdecimal() and len(count) < 10 and 1 <= int(count) <= MOST_AT_ONCE):
        raise UserError(f"--jobs takes the number of runs to make at once, from 1 to {MOST_AT_ONCE}.")
    return rest, int(count)


async def chosen_suite(front: FrontEnd, name: str, title: str, advice: str) -> Path | None:
    """The suite that was named, else the only one, else one picked from a list."""
    paths = front.bench.paths
    if not name and not suite_files(paths):
        raise UserError(f"There is no suite in {FOLDER}/ yet. /task makes a task of a turn, and begins one.")
    first, *others = found = find_suites(paths, [name] if name else [])
    if not others:
        return first
    choices = [Choice(path, path.stem, paths.short(path)) for path in found]
    names = toolkit.text(f"The suites are {', '.join(path.stem for path in found)}.")
    picked = await front.pick(title, choices, [names, hint(advice)])
    return picked if isinstance(picked, Path) else None


async def report(front: FrontEnd, argument: str) -> None:
    bench, store = front.bench, ReportStore(front.bench.paths)
    match argument.split():
        case [] if found := await asyncio.to_thread(opening.origin, bench):
            review = Review(bench, found[0], selected=found[1])
        case []:
            review = Review(bench, await asyncio.to_thread(_latest, bench))
        case [name] if name.startswith(PREFIX):
            return await _open_run(front, *await asyncio.to_thread(opening.find_run, bench, name))
        case [name]:
            review = Review(bench, (await asyncio.to_thread(store.open, name)).report)
        case [name, other]:
            review = Review(bench, (await asyncio.to_thread(store.open, name)).report)
            review.earlier = _comparable(review, await asyncio.to_thread(store.earlier, other))
        case _:
            raise misuse("report")
    return await browse(front, review)


async def reports(front: FrontEnd, argument: str) -> None:
    if chosen := await _pick_report(front, "Reports"):
        await browse(front, Review(front.bench, chosen))


async def browse(front: FrontEnd, review: Review) -> None:
    """Show a report, and do what the user asks of it, until they leave it."""
    while True:
        action = await front.watch(review, review.task)
        if review.task or not front.has_screen:
            front.show(_note(review) if front.has_screen else _as_text(review))
            review.task = None
        try:
            if not action or not (following := await _follow(front, review, action)):
                return
            review = following
        except UserError as error:  # the report stays open
            front.bench.emit(Alert("error", str(error)))
            front.show([styled(f"✗ {error}", "error")])  # where it outlasts the toast


async def _follow(front: FrontEnd, review: Review, action: str) -> Review | None:
    """Do what the user asked for. Returns the report to show next, if any."""
    if action in AGAIN:
        return await AGAIN[action](review)
    if action == "report.compare":
        if other := await _pick_report(front, "Compare with which report?", besides=review.report):
            review.earlier = _comparable(review, [other])
    elif action == "report":
        chosen = await _pick_report(front, "Reports")
        return Review(front.bench, chosen) if chosen else review
    elif action == "improve":
        await perform(front, "improve", review.report.header.suite)
        return None  # what came of it is in the transcript, which the report would hide
    elif review.selected:
        await _open_run(front, review.report, review.report.results[review.selected])
        return None
    return review


async def _open_run(front: FrontEnd, report: Report, run: RunResult) -> None:
    previous = front.bench.conversation
    await opening.open_run(front.bench, report, run)
    front.show_branch()
    is_left = previous is not front.bench.conversation and previous.tree.entries
    way_back = f" /resume {previous.journal.id} goes to the conversation before." if is_left else ""
    failures = [styled(f"✗ {failure}", "error") for failure in run.failures]
    note = [toolkit.text(front.bench.reopened.note)] if front.bench.reopened else []
    front.show([*failures, *note, hint(f"/retry asks a step again. /report goes back to the report.{way_back}")])


async def add_task(front: FrontEnd, name: str) -> list[Json]:
    bench, step = front.bench, front.selection.step
    bench.conversation.require_idle()
    turn = RecordedTurn.of(bench, bench.conversation.transcript.turns[step.turn - 1] if step else last_turn(bench))
    if not name:
        known = [path.stem for path in suite_files(bench.paths)]
        if known[1:] and not front.has_screen:
            raise UserError(f"Name the suite, as in /task {known[0]}. The suites are {', '.join(known)}.")
        about = f"The suite that gets it, as {FOLDER}/NAME.toml." + (f" There is {', '.join(known)}." if known else "")
        title, check = f"Make a task of turn {turn.number}", partial(recording.suite_path, bench.paths)
        if not (name := await front.ask(title, about, known[0] if known else "tasks", check) or ""):
            return []
    await bench.tools.current()
    recorded = recording.add_task(bench.shared, turn, path := recording.suite_path(bench.paths, name))
    return [
        styled(f"Added {recorded.id} to {bench.paths.short(path)}", "success"),
        toolkit.code(recorded.text.rstrip(), "toml"),
        *warning_blocks(*recorded.warnings),
        hint(f"It expects what the model did here, so edit it where that was wrong. /eval {path.stem} runs it."),
    ]


def _latest(bench: Workbench, suite: str = "") -> Report:
    stored = (log.report for log in ReportStore(bench.paths).logs())
    if found := next((each for each in stored if suite in ("", each.header.suite)), None):
        return found
    raise UserError(f"{suite} has no report yet. /eval makes one." if suite else NO_REPORT)


def _comparable(review: Review, others: list[Report]) -> Report:
    try:
        return pair_up([review.report], others, lambda event: None)[review.report.header.suite]
    except UserError:
        raise UserError("Those reports have no graded task and variant in common.") from None


async def _pick_report(front: FrontEnd, title: str, besides: Report | None = None) -> Report | None:
    def recent() -> tuple[dict[str, Report], list[Choice], list[Json]]:
        now, faults = time.time(), list[str]()
        stored = (log.report for log in ReportStore(front.bench.paths).logs(faults.append))
        others = (each for each in stored if not besides or each.header.id != besides.header.id)
        if not (found := {each.header.id: each for each in itertools.islice(others, LISTED)}):
            raise UserError(faults[0] if faults else "There is no other report yet." if besides else NO_REPORT)
        choices = [_choice(each, now) for each in found.values()] + [Choice(None, fault) for fault in faults]
        advice = hint("/report ID shows one, and /report ID EARLIER compares two.")
        return found, choices, [listing(found.values(), now), *warning_blocks(*faults), advice]

    found, choices, table = await asyncio.to_thread(recent)
    return found.get(str(await front.pick(title, choices, table)))


def _choice(report: Report, now: float) -> Choice:
    header = report.header
    note = " · ".join(filter(None, [header.revision, age(now - header.started), header.id[-4:]]))
    return Choice(header.id, Path(header.suite).stem, in_brief(report), note)


def _note(review: Review) -> list[Json]:
    """What stays in the transcript once the screen has closed."""
    report = review.report
    scores = "; ".join(f"{each.name} {each.passed}/{each.graded}" for each in report.findings.variants)
    unmade = report.planned - len(report.results)
    lacking = {"not graded": report.runs_left - unmade, "left": unmade}
    left = "".join(f", {plural(count, 'run')} {words}" for words, count in lacking.items() if count)
    cost = "" if review.spent.cost == 0 else f", {dollars(review.spent.cost)}"
    return [hint(f"{report.header.suite}: {scores}{left}{cost}. /report {report.header.id}")]


def _as_text(review: Review) -> list[Json]:
    report = review.report
    advice = ["/report RUN opens a run by its id. /eval --failed reruns the failures."] if report.failed_tasks else []
    advice += ["/eval --continue makes the runs that are left, or were not graded."] if report.runs_left else []
    return [
        *report_blocks(report.against(None if review.is_rerun else review.earlier).findings),
        *([toolkit.text(review.recovered)] if review.is_rerun else []),
        *([hint(" ".join(advice))] if advice else []),
    ]
