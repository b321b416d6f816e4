"""Turns a chat's turn into a task, and adds it to a suite."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT, Array

from thinkchain_tui.config.files import make_folder, parse_toml, read_text, rewrite_text, write_file
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.spelling import key_in
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.agents.programs import PROMPT
from thinkchain_tui.lab.evals.folder import FOLDER, suite_files
from thinkchain_tui.lab.formats.case_files import readable
from thinkchain_tui.lab.formats.suites import read_suite
from thinkchain_tui.lab.recorded_turn import RecordedTurn, file_named
from thinkchain_tui.workbench.shared import Shared


@dataclass(frozen=True, slots=True)
class AddedTask:
    text: str
    """The task, as TOML."""
    id: str
    warnings: list[str]


def suite_path(paths: Paths, name: str) -> Path:
    """The suite of that name or path, or the place for a new one."""
    known = {path.stem.casefold(): path for path in suite_files(paths)}
    path = known.get(name.casefold()) or file_named(name, paths.project / FOLDER, kind="suite", example="shop")
    return known.get(path.stem.casefold(), path)


def add_task(shared: Shared, turn: RecordedTurn, path: Path) -> AddedTask:
    """The task expects the calls that the turn made. All else in the file stays as it is."""
    if not turn.prompt:
        raise UserError("That turn's prompt has no text, and a task needs some.")
    shown, old = shared.paths.short(path), read_text(path)
    calls, dropped = _calls(turn, with_errors=_runs_tools(old, shown))
    task_id = turn.name("task", _taken_ids(shared, path).__contains__)
    agent, advice = _agent_of(turn, shared.paths.project, parse_toml(old, shown))
    task: Json = {"id": task_id, **agent, "prompt": turn.scrubber.scrubbed(turn.prompt), "calls": calls}
    new = _with_task(old, task, shown)
    make_folder(path.parent)
    (rewrite_text if path.exists() else write_file)(path, new)
    warnings = (
        [f"It does not check {', '.join(dropped)}, which held a secret or this folder's path."] if dropped else []
    )
    warnings += [advice] if advice else []
    if task["prompt"] != turn.prompt:
        warnings.append("A secret or this folder's path was taken out of the prompt.")
    if turn.number > 1:
        warnings.append("It begins with this prompt. If that leans on the turns before it, list them under turns.")
    try:
        read_suite(shared, path)
    except UserError as error:
        warnings.append(f"The suite cannot run yet. {error}")
    return AddedTask(_with_task("", task, shown), task_id, warnings)


def _agent_of(turn: RecordedTurn, project: Path, suite: Json) -> tuple[Json, str]:
    """The key by which a watched agent will answer the task, if it needs one, and any advice on that."""
    if turn.agent is None or key_in(suite, "agent") in suite:
        return {}, ""
    words = [PROMPT if word.strip() == turn.prompt else word.removeprefix(f"{project}/") for word in turn.agent]
    if not words or turn.scrubber.scrubbed(words) != words:
        return {}, 'To have your agent answer it, name that at the top of the suite, as in agent = "shop.agent:answer".'
    advice = f"The agent gets the prompt as its input. If it takes an argument instead, add {PROMPT} to its command."
    return {"agent": tuple(words)}, "" if PROMPT in words else advice


def _runs_tools(suite: str, shown: str) -> bool:
    written = parse_toml(suite, shown)
    return str(written.get(key_in(written, "stop"), "end")).strip().lower() == "end"


def _calls(turn: RecordedTurn, *, with_errors: bool) -> tuple[list[Json], list[str]]:
    """The calls to expect, and the arguments that were left out: scrubbed, they would match no call."""
    calls, dropped, scrubbed = list[Json](), list[str](), turn.scrubber.scrubbed
    for call in (call for call in turn.calls if call.result.status != "invalid"):
        kept = {name: value for name, value in call.arguments.items() if scrubbed({name: value}) == {name: value}}
        dropped += (scrubbed(f"{call.tool}.{name}") for name in call.arguments if name not in kept)
        calls.append({"tool": call.tool, **({"arguments": kept} if kept else {})})
        if with_errors and call.result.status in ("error", "timeout"):
            calls[-1]["error"] = True
    return calls, list(dict.fromkeys(dropped))


def _taken_ids(shared: Shared, path: Path) -> set[str]:
    try:
        return {task.id for task in read_suite(shared, path).tasks}
    except UserError:  # in a suite that does not read, any word may be an id
        return set(re.findall(r"[\w-]+", read_text(path)))


def _with_task(text: str, task: Json, shown: str) -> str:
    key = key_in(parse_toml(text, shown), "task")
    table: Json = readable(task) | ({} if task["calls"] else {"calls": []})
    document = tomlkit.parse(text)
    tasks: Any = document.get(key)
    if isinstance(tasks, Array):
        tasks.append(_inline(table))
        return tomlkit.dumps(document)
    if tasks is not None and not isinstance(tasks, AoT):
        raise UserError(f"{shown} has one [{key}], and no list of them. Write [[{key}]], and add the task again.")
    before = text.rstrip("\r\n")
    return (f"{before}\n\n" if before else "") + tomlkit.dumps({key: [table]})


def _inline(table: Json) -> Any:
    (inline := tomlkit.inline_table()).update(table)
    return inline
