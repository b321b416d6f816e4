"""Writing a turn as a case file."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from thinkchain_tui import toolkit
from thinkchain_tui.config.files import read_text, replacing
from thinkchain_tui.core.events import CasesChanged
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.transcript.transcript import Turn
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.formats.cases import FOLDER, PASS_RATE, Case, fingerprint
from thinkchain_tui.lab.formats.documents import FORMAT
from thinkchain_tui.lab.formats.scrubbing import Scrubber
from thinkchain_tui.lab.steps import history_after
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.user_prompts import Question
from thinkchain_tui.workbench.workbench import Workbench

EARLIER_TURNS = 3
LONGEST_INLINE = 80
BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
HEADER = """\
# `thinkchain-tui test` replays these calls. With --live it also checks that the model still chooses them.
# Where a result varies, replace `exact` with contains = "text" or regex = 'pattern'.
"""


def suggested_name(bench: Workbench, turn: Turn) -> str:
    """The prompt's first words, and a number if that name is taken."""
    stem = "-".join(re.findall(r"\w+", Scrubber(bench).scrubbed(turn.prompt.text).lower())[:4])[:40]
    name, count = (stem := stem or "case"), 1
    while case_path(bench, name).exists():
        name = f"{stem}-{(count := count + 1)}"
    return name


def case_path(bench: Workbench, name: str) -> Path:
    stem = "-".join(name.removesuffix(".toml").split())
    if not re.fullmatch(r"\w[\w.-]{0,59}", stem):
        raise UserError("A case's name is 1 to 60 letters, digits, dots, _ or -, such as parcel-tracking.")
    return bench.paths.project / FOLDER / f"{stem}.toml"


def draft(bench: Workbench, turn: Turn) -> str:
    """The text of a case file."""
    bench.conversation.require_idle()
    before = bench.conversation.transcript.turns[: turn.number - 1][-EARLIER_TURNS:]
    spoken = [(each.prompt.text, each.steps[-1].words) for each in before if each.steps]
    case = {
        "format": FORMAT,
        "prompt": turn.prompt.text.strip() or "See the attachment.",
        "pass_rate": PASS_RATE,
        "earlier": [{"user": asked, "assistant": said} for asked, said in spoken if asked.strip() and said.strip()],
        "call": list(_calls(bench, turn)),
    }
    return HEADER + "\n".join(_lines(Scrubber(bench).scrubbed(case))) + "\n"


async def pin(bench: Workbench, turn: Turn, name: str) -> Path:
    text, path = draft(bench, turn), case_path(bench, name or suggested_name(bench, turn))
    shown = bench.paths.short(path)
    if (old := read_text(path)) and old != text:
        try:
            await bench.shared.approver.require(Question(f"Replace {shown}?", [toolkit.diff(old, text, shown)]))
        except Denied:
            raise UserError(f"{shown} is as it was. Pin under another name to keep both.") from None
    _write(path, text)
    bench.emit(CasesChanged())
    return path


def renew(bench: Workbench, case: Case) -> None:
    """Note that the model chooses these calls under today's definitions. All else in the file stays."""
    text, tools = read_text(case.path), bench.toolset.by_name
    for call in case.calls:
        if call.definition and call.tool in tools:
            line = re.compile(rf"""(\bdefinition\s*=\s*["']\s*){re.escape(call.definition)}""", re.IGNORECASE)
            text = line.sub(rf"\g<1>{fingerprint(tools[call.tool].spec)}", text, count=1)
    _write(case.path, text)


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as unfinished:
            unfinished.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def _calls(bench: Workbench, turn: Turn) -> Iterator[Json]:
    choices = ((step, [call for call in step.calls if not call.thought_argument]) for step in turn.steps)
    for number, (step, calls) in enumerate((each for each in choices if each[1]), 1):
        offered = history_after(bench, step).current.tools
        for call in calls:
            if not (result := call.result) or call.input is None or call.name not in offered:
                continue
            is_the_tools_own = result.intervention in ("", "arguments edited") and not call.consultations
            yield {
                "step": number,
                "tool": call.name,
                "arguments": call.input if result.arguments is None else result.arguments,
                "exact": text_of(result.content),
                **({"error": True} if result.is_error else {}),
                **({} if is_the_tools_own and result.status in ("ok", "error", "invalid") else {"replay": False}),
                "definition": fingerprint(offered[call.name]),
            }


def _lines(table: Json) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, list):
            for each in value:
                yield from ("", f"[[{key}]]", *_lines(each))
        elif isinstance(value, dict):
            yield _arguments(value)
        else:
            yield f"{key} = {_value(value)}"


def _arguments(arguments: Json) -> str:
    """The most readable form that reads back unchanged. TOML has no null, so that may be JSON text."""
    inline = f"arguments = {_value(arguments)}"
    if len(inline) <= LONGEST_INLINE and "\n" not in inline:
        written = inline
    else:
        written = "\n".join(f"arguments.{pair}" for pair in _pairs(arguments))
    if _reads_as(written, {"arguments": arguments}):
        return written
    return f"arguments = {_value(json.dumps(arguments, ensure_ascii=False))}"


def _pairs(table: Json) -> list[str]:
    return [f"{key if BARE_KEY.fullmatch(key) else _escaped(key)} = {_value(item)}" for key, item in table.items()]


def _value(value: Any) -> str:
    """Text goes unescaped wherever it can, so that a result reads and edits as it was returned."""
    if isinstance(value, dict):
        return f"{{{', '.join(_pairs(value))}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    forms = [f'"{value}"', f"'{value}'", f"'''\n{value}'''"] if isinstance(value, str) and "\r" not in value else []
    return next((each for each in forms if _reads_as(f"text = {each}", {"text": value})), _escaped(value))


def _escaped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _reads_as(written: str, expected: Json) -> bool:
    try:
        return tomllib.loads(written) == expected
    except tomllib.TOMLDecodeError:
        return False
