"""/improve: search for better wording, prove them, and write them if the user wants that."""

import re
from dataclasses import replace
from pathlib import Path

from thinkchain_tui.commands.arguments import first_word, misuse, without_flags, without_max_cost
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.commands.handlers.evals import chosen_suite
from thinkchain_tui.core.display.blocks import hint
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import find_suites
from thinkchain_tui.lab.improve.applying.apply import apply
from thinkchain_tui.lab.improve.attempt import SearchAttempt
from thinkchain_tui.lab.improve.options import PARTS, SYSTEM_PROMPT, ImproveOptions
from thinkchain_tui.lab.improve.outcome import candidate_line, outcome_blocks
from thinkchain_tui.lab.improve.search import Candidate

PART = re.compile(r"(?<!\S)--part[= ]+(\S+)")


async def improve(front: FrontEnd, argument: str) -> None:
    argument, max_cost = without_max_cost(argument)
    parts = tuple(dict.fromkeys(part.lower() for part in PART.findall(argument))) or ImproveOptions().parts
    words, flags = without_flags(PART.sub(" ", argument).strip())
    if unknown := set(parts).difference(PARTS):
        raise UserError(f"--part takes {', '.join(PARTS)}, and not {min(unknown)}.")
    if not flags <= {"--continue", "--apply"}:
        raise misuse("improve")
    front.bench.conversation.require_idle()
    await front.bench.tools.current()
    tool, name = _subjects(front, words) if parts != (SYSTEM_PROMPT,) else ("", words)
    if suite := await chosen_suite(front, name, "Improve on which suite?", "/improve [TOOL] SUITE names one."):
        options = ImproveOptions((tool,) if tool else (), parts, max_cost=max_cost, goes_on="--continue" in flags)
        await _search(front, suite, options, "--apply" in flags)


def _subjects(front: FrontEnd, words: str) -> tuple[str, str]:
    """The tool and the suite. Either may be left out, and with no words the tool is the one under the cursor."""
    tools, (first, rest), row = front.bench.toolset, first_word(words), front.selection.row
    if not words:
        selected = row if row and row.kind == "tool" else front.selection.call
        return selected.name if selected else "", ""
    if first in tools.by_name:
        return first, rest
    try:
        find_suites(front.bench.paths, [words])
    except UserError as no_suite:
        try:
            tools.require(first)
        except UserError as no_tool:
            raise UserError(f"{no_tool} {no_suite}") from None
    return "", words


async def _search(front: FrontEnd, suite: Path, options: ImproveOptions, applies: bool) -> None:
    def tell(candidate: Candidate) -> None:
        if not front.has_screen:
            front.tell(candidate_line(candidate))

    action: str | None = "lab.continue"
    while action == "lab.continue":
        attempt = await SearchAttempt.begun(front.bench, suite, options, tell)
        action, options = await front.watch(attempt, attempt.task), replace(options, goes_on=True, max_cost=None)
    again = attempt.again
    if attempt.is_at_cap:  # its error has said how to go on
        return None
    if not attempt.is_finished:
        return front.show([hint(f"Nothing that was paid for is lost. {again} goes on from here.")])
    front.show(outcome_blocks(attempt.improvement))
    if applies or action == "improve.apply":
        applied = await apply(front.bench, attempt.improvement)
        front.show([*applied.blocks, *([hint("/undo takes it back.")] if applied.paths else [])])
        if applied.is_written or applied.was_refused:
            return None
    if attempt.improvement.may_be_applied and await attempt.improvement.can_go_on():
        front.show([hint(f"{again} --apply writes it, and pays for no run twice.")])
    return None
