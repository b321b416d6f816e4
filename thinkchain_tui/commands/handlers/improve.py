"""/improve: search for better wording, prove it, and write it if the user wants that."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from thinkchain_tui.commands.arguments import first_word, misuse, without_flags, without_max_cost
from thinkchain_tui.commands.front_end import FrontEnd
from thinkchain_tui.commands.handlers.evals import chosen_suite
from thinkchain_tui.core.display.blocks import hint
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.evals.planning import find_suites
from thinkchain_tui.lab.improve.applying.apply import apply
from thinkchain_tui.lab.improve.improvement import Improvement
from thinkchain_tui.lab.improve.options import PARTS, SYSTEM_PROMPT, ImproveOptions
from thinkchain_tui.lab.improve.outcome import candidate_line, outcome_blocks
from thinkchain_tui.lab.improve.search import Candidate
from thinkchain_tui.workbench.budget import OverBudget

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
    conversation, again = front.bench.conversation, _command_to_go_on(front.bench.paths.short(suite), options)

    async def prepare() -> Improvement:
        planned = await Improvement.planned(front.bench.shared, suite, options, conversation.tree.spent)
        await planned.agree(again)
        return planned

    def tell(candidate: Candidate) -> None:
        if not front.has_screen:
            front.tell(candidate_line(candidate))

    improvement = await conversation.hold("preparing", prepare, is_stoppable=True)
    task = conversation.start("improving", partial(improvement.run, tell), spent=lambda: improvement.spent)
    action = await front.watch(improvement, task)
    if action == "lab.continue":
        await _search(front, suite, replace(options, goes_on=True, max_cost=None), applies)
    elif improvement.is_finished:
        await _conclude(front, improvement, again, applies=applies or action == "improve.apply")
    elif not isinstance(conversation.failure, OverBudget):  # that error has said how to go on
        front.show([hint(f"Nothing that was paid for is lost. {again} goes on from here.")])


async def _conclude(front: FrontEnd, improvement: Improvement, again: str, *, applies: bool) -> None:
    front.show(outcome_blocks(improvement))
    if applies:
        applied = await apply(front.bench, improvement)
        front.show([*applied.blocks, *([hint("/undo takes it back.")] if applied.paths else [])])
        if applied.is_written or applied.was_refused:
            return
    if improvement.may_be_applied and await improvement.can_go_on():
        front.show([hint(f"{again} --apply writes it, and pays for no run twice.")])


def _command_to_go_on(suite: str, options: ImproveOptions) -> str:
    parts = [] if options.parts == ImproveOptions().parts else [f"--part {part}" for part in options.parts]
    return " ".join(["/improve", *options.tools, suite, *parts, "--continue"])
