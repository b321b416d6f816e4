"""`evaluate`, for running a suite from Python."""

import asyncio
import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from thinkchain_tui.config import settings
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.settings.project import project_folder
from thinkchain_tui.core.events import Alert, Event
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import JOBS, access_of, find_suites
from thinkchain_tui.lab.evals.request import EvalRequest, flagged_settings, prepare
from thinkchain_tui.lab.report.report import Report
from thinkchain_tui.lab.report.results import Selection
from thinkchain_tui.lab.run.engine import MOST_AT_ONCE
from thinkchain_tui.lab.run.tasks import MOST_SAMPLES
from thinkchain_tui.workbench.budget import Cap
from thinkchain_tui.workbench.launch import Launch
from thinkchain_tui.workbench.shared import Shared

log = logging.getLogger("thinkchain_tui")
LIMITS = {"repeats": MOST_SAMPLES, "jobs": MOST_AT_ONCE}


class EvalOptions(TypedDict, total=False):
    """Each means what the flag of `thinkchain-tui eval` with that name does."""

    project: str | os.PathLike[str]
    """The project's folder, or one in it. By default the working folder."""
    trust: bool
    repeats: int
    tasks: Sequence[str]
    tags: Sequence[str]
    split: Literal["train", "test"]
    vary: Sequence[str]
    model: str
    judge_model: str
    user_model: str
    jobs: int
    max_cost: float
    against: str | os.PathLike[str]
    batch: bool
    record: bool
    replay: bool
    sandbox: bool
    """False is --no-sandbox."""


def evaluate(suite: str | os.PathLike[str], **options: Unpack[EvalOptions]) -> Report:
    """Runs a suite, given by its name or its path from the project, and returns the report.

    The call approves the spend, up to `max_cost` or the default cap. Warnings go to the logger `thinkchain_tui`.
    Raises UserError if the suite cannot run, or had to stop short.
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # as in a notebook
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, evaluate_async(suite, **options)).result()
    return asyncio.run(evaluate_async(suite, **options))


async def evaluate_async(suite: str | os.PathLike[str], **options: Unpack[EvalOptions]) -> Report:
    """The same as `evaluate`, on the caller's event loop."""
    _check(options)
    paths, name = Paths.find(project_folder(Path(options.get("project", ".")).resolve())), os.fspath(suite)
    if len(find_suites(paths, [name])) > 1:
        raise UserError(f"{name} holds several suites. Evaluate each by its own path.")
    launch = Launch(
        {"model": _model(options["model"])} if "model" in options else {},
        trust=options.get("trust", False),
        approve_all=True,
        sandbox=options.get("sandbox", True),
        loading=access_of(paths, [name]),
    )
    shared = Shared(paths, launch)
    shared.listen(_log)
    try:
        await shared.load()
        if claims := shared.untrusted():
            raise UserError(f"This folder {claims[0].summary}, which needs your trust. Pass trust=True.")
        work = await prepare(shared, _request(name, options, shared))
        await work.run()
    finally:
        await shared.close()
    return work.reports[0]


def _request(suite: str, options: EvalOptions, shared: Shared) -> EvalRequest:
    selection = Selection(
        repeats=options.get("repeats"),
        tasks=_names(options.get("tasks", ())),
        tags=_names(options.get("tags", ())),
        split=options.get("split", ""),
        vary=_names(options.get("vary", ())),
        judge_model=_model(options.get("judge_model", "")),
        user_model=_model(options.get("user_model", "")),
        batch=options.get("batch", False),
        record=options.get("record", False),
        replay=options.get("replay", False),
        settings=flagged_settings(shared),
    )
    return EvalRequest(
        [suite],
        selection,
        jobs=options.get("jobs", JOBS),
        max_cost=Cap(options["max_cost"]) if "max_cost" in options else None,
        against=os.fspath(options["against"]) if "against" in options else None,
    )


def _check(options: EvalOptions) -> None:
    if unknown := options.keys() - EvalOptions.__annotations__.keys():
        raise TypeError(f"evaluate() has no option {min(unknown)}")
    for name, most in LIMITS.items():
        if not isinstance(value := options.get(name, 1), int) or not 1 <= value <= most:
            raise ValueError(f"{name} must be a whole number from 1 to {most}")
    if options.get("split", "train") not in ("train", "test"):
        raise ValueError('split must be "train" or "test"')
    if not options.get("max_cost", 1) > 0:
        raise ValueError("max_cost must be a number of dollars above 0")


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _model(written: str) -> str:
    return written and str(settings.parse("model", written))


def _log(event: Event) -> None:
    if isinstance(event, Alert):
        log.warning(event.text)
