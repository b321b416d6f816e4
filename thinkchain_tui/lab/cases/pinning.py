"""Writing a turn as a case file."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.config.files import make_folder, read_text, rewrite_text, write_file
from thinkchain_tui.core.events import CasesChanged
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.transcript.steps import Turn
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases.case import FOLDER, Case, fingerprint, fingerprints
from thinkchain_tui.lab.cases.scrubbing import Scrubber
from thinkchain_tui.lab.formats.case_files import case_text, with_definitions
from thinkchain_tui.lab.graders.pinned import PASS_RATE
from thinkchain_tui.lab.steps import history_after
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.user_prompts import Question
from thinkchain_tui.workbench.workbench import Workbench

EARLIER_TURNS = 3


def name_for(bench: Workbench, turn: Turn, otherwise: str, is_taken: Callable[[str], bool]) -> str:
    """The first words of the turn's prompt, and a number if that name is taken."""
    stem = "-".join(re.findall(r"\w+", Scrubber(bench).scrubbed(turn.prompt.text).lower())[:4])[:40] or otherwise
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if not is_taken(name))


def suggested_name(bench: Workbench, turn: Turn) -> str:
    return name_for(bench, turn, "case", lambda name: case_path(bench, name).exists())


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
        "prompt": turn.prompt.text.strip() or "See the attachment.",
        "pass_rate": PASS_RATE,
        "earlier": [{"user": asked, "assistant": said} for asked, said in spoken if asked.strip() and said.strip()],
        "call": list(_calls(bench, turn)),
    }
    return case_text(Scrubber(bench).scrubbed(case))


async def pin(bench: Workbench, turn: Turn, name: str) -> Path:
    text, path = draft(bench, turn), case_path(bench, name or suggested_name(bench, turn))
    shown = bench.paths.short(path)
    if (old := read_text(path)) and old != text:
        try:
            await bench.shared.approver.require(Question(f"Replace {shown}?", [toolkit.diff(old, text, shown)]))
        except Denied:
            raise UserError(f"{shown} is as it was. Pin under another name to keep both.") from None
    make_folder(path.parent)
    write_file(path, text)
    bench.emit(CasesChanged())
    return path


def renew(bench: Workbench, case: Case) -> None:
    """Note that the model chooses these calls under today's definitions. All else in the file stays."""
    today = fingerprints(bench.toolset, case.tools)
    rewrite_text(case.path, with_definitions(read_text(case.path), today))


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
