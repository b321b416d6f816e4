"""A chat's turn as plain data, from which /pin writes a case and /task a task."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.core.journal.records import Json, Result, ToolSpec
from thinkchain_tui.core.transcript.steps import Turn
from thinkchain_tui.errors import UserError
from thinkchain_tui.filenames import free_name
from thinkchain_tui.lab.scrubbing import Scrubber
from thinkchain_tui.lab.steps import history_after
from thinkchain_tui.workbench.workbench import Workbench

EARLIER_TURNS = 3


@dataclass(frozen=True, slots=True)
class RecordedCall:
    """A call that the model chose. A thought is none."""

    step: int
    """Counted over the steps that chose a tool."""
    tool: str
    arguments: Json
    result: Result
    definition: ToolSpec | None
    """What the model chose it by. None if it was not on offer."""
    asked_model: bool


@dataclass(frozen=True, slots=True)
class RecordedTurn:
    """Its texts are as they were. Whatever is written from them goes through `scrubber`."""

    number: int
    prompt: str
    earlier: Sequence[tuple[str, str]]
    """What the user and the model said in the last few turns before it."""
    calls: Sequence[RecordedCall]
    scrubber: Scrubber
    agent: Sequence[str] | None = None
    """The command of the watched agent whose turn it was. It is empty if that is not known."""

    @classmethod
    def of(cls, bench: Workbench, turn: Turn) -> "RecordedTurn":
        before = bench.conversation.transcript.turns[: turn.number - 1][-EARLIER_TURNS:]
        spoken = [(each.prompt.text, each.steps[-1].words) for each in before if each.steps]
        return cls(
            number=turn.number,
            prompt=turn.prompt.text.strip(),
            earlier=[(asked, said) for asked, said in spoken if asked.strip() and said.strip()],
            calls=list(_calls(bench, turn)),
            scrubber=Scrubber.for_cases(bench.shared),
            agent=(bench.agent.command if bench.agent else ()) if bench.is_watched else None,
        )

    def name(self, otherwise: str, is_taken: Callable[[str], bool]) -> str:
        """The first words of its prompt, and a number if that name is taken."""
        words = re.findall(r"\w+", self.scrubber.scrubbed(self.prompt).lower())
        return free_name("-".join(words[:4])[:40] or otherwise, is_taken)


def file_named(name: str, folder: Path, *, kind: str, example: str) -> Path:
    """The place in that folder for a case or a suite that the user has named."""
    stem = re.sub(rf"^{folder.name}/|\.toml$", "", "-".join(name.split()), flags=re.IGNORECASE)
    if not re.fullmatch(r"\w[\w.-]{0,59}", stem):
        rule = "1 to 60 letters, digits, dots, _ or -"
        raise UserError(f"A {kind}'s name is {rule}, such as {example} for {folder.name}/{example}.toml.")
    return folder / f"{stem}.toml"


def _calls(bench: Workbench, turn: Turn) -> Iterator[RecordedCall]:
    choosing = (step for step in turn.steps if any(not call.thought_argument for call in step.calls))
    for number, step in enumerate(choosing, 1):
        offered = history_after(bench, step).current.tools
        for call in step.calls:
            unanswered = Result(call.id, call.name, "skipped", (), 0, 0) if bench.is_watched else None
            if (result := call.result or unanswered) and call.input is not None and not call.thought_argument:
                yield RecordedCall(
                    step=number,
                    tool=call.name,
                    arguments=call.input,
                    result=result,
                    definition=offered.get(call.name),
                    asked_model=bool(call.consultations),
                )
