"""Writing a turn as a case file."""

from pathlib import Path

from thinkchain_tui import toolkit
from thinkchain_tui.config.files import make_folder, read_text, rewrite_text, write_file
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.core.events import CasesChanged
from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.cases.case import FOLDER, fingerprint, fingerprints, read_case
from thinkchain_tui.lab.formats.case_files import case_text, with_definitions
from thinkchain_tui.lab.graders.pinned import PASS_RATE
from thinkchain_tui.lab.recorded_turn import RecordedCall, RecordedTurn, file_named
from thinkchain_tui.toolbox.calls.approval import Denied
from thinkchain_tui.toolbox.toolset import Toolset
from thinkchain_tui.toolbox.user_prompts import Question
from thinkchain_tui.workbench.shared import Shared


def suggested_name(paths: Paths, turn: RecordedTurn) -> str:
    return turn.name("case", lambda name: case_path(paths, name).exists())


def case_path(paths: Paths, name: str) -> Path:
    return file_named(name, paths.project / FOLDER, kind="case", example="parcel")


async def pin(shared: Shared, turn: RecordedTurn, path: Path) -> None:
    case = {
        "prompt": turn.prompt or "See the attachment.",
        "pass_rate": PASS_RATE,
        "earlier": [{"user": asked, "assistant": said} for asked, said in turn.earlier],
        "call": [_call_table(call, call.definition) for call in turn.calls if call.definition],
    }
    text, shown = case_text(turn.scrubber.scrubbed(case)), shared.paths.short(path)
    if (old := read_text(path)) and old != text:
        try:
            await shared.approver.require(Question(f"Replace {shown}?", [toolkit.diff(old, text, shown)]))
        except Denied:
            raise UserError(f"{shown} is as it was. Pin under another name to keep both.") from None
    make_folder(path.parent)
    write_file(path, text)
    shared.emit(CasesChanged())


def renew(path: Path, paths: Paths, tools: Toolset) -> None:
    """Note that the model chooses that case's calls under today's definitions. All else in the file stays."""
    today = fingerprints(tools, read_case(path, paths).tools)
    rewrite_text(path, with_definitions(read_text(path), today))


def _call_table(call: RecordedCall, definition: ToolSpec) -> Json:
    result = call.result
    is_the_tools_own = result.intervention in ("", "arguments edited") and not call.asked_model
    return {
        "step": call.step,
        "tool": call.tool,
        "arguments": call.arguments if result.arguments is None else result.arguments,
        "exact": text_of(result.content),
        **({"error": True} if result.is_error else {}),
        **({} if is_the_tools_own and result.status in ("ok", "error", "invalid") else {"replay": False}),
        "definition": fingerprint(definition),
    }
