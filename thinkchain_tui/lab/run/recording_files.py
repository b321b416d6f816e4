"""The file that holds one recorded run: each reply, with enough of its request to tell whether another is the same."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from thinkchain_tui.config.files import make_folder, read_text, write_file
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.loop.ports import Rejection
from thinkchain_tui.core.values import strict_json
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.run.same_request import Parts

FORMAT = 1


@dataclass(frozen=True, slots=True)
class RecordedReply:
    content: tuple[Json, ...]
    stop_reason: str | None
    input_tokens: int = 0
    output_tokens: int = 0
    unparsed: dict[str, str] = field(default_factory=dict)
    """By the position of a call, the arguments that were not a JSON object."""
    stop_details: Json | None = None
    stop_sequence: str | None = None


@dataclass(frozen=True, slots=True)
class RecordedStep:
    """A request, and its reply or else the API's refusal, which the run then worked around."""

    request: Parts
    reply: RecordedReply | None = None
    refusal: Rejection | None = None
    without: tuple[str, ...] = ()
    """In the file, a request is that of the step before, without these parts and with its own."""


def read_steps(path: Path, shown: str) -> list[RecordedStep]:
    """Raises UserError."""
    try:
        data = strict_json(read_text(path, limit=None))
        if data["format"] > FORMAT:
            raise UserError(f"{shown} was recorded by a later version. Upgrade thinkchain-tui.")
        stored = _STEPS.validate_python(data["steps"])
        if not all(map(_is_whole, stored)):
            raise ValueError("a step has no answer")
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{shown} is damaged. Restore it, or delete it and run eval --replay --record.") from error
    steps, before = [], Parts()
    for step in stored:
        before = {name: text for name, text in before.items() if name not in step.without} | step.request
        steps.append(dataclasses.replace(step, request=before, without=()))
    return steps


def write_steps(path: Path, steps: Sequence[RecordedStep]) -> None:
    """The steps are sorted, so the file is the same however a run's conversations were interleaved."""
    stored, before = [], Parts()
    for step in sorted(steps, key=lambda step: list(step.request.items())):
        own = {name: text for name, text in step.request.items() if before.get(name) != text}
        without = tuple(name for name in before if name not in step.request)
        stored.append(dataclasses.replace(step, request=own, without=without))
        before = step.request
    data = {"format": FORMAT, "steps": _STEPS.dump_python(stored, exclude_defaults=True)}
    make_folder(path.parent)
    write_file(path, json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def _is_whole(step: RecordedStep) -> bool:
    if not step.reply:
        return step.refusal is not None
    calls = [block for block in step.reply.content if block["type"] == "tool_use"]
    return all("name" in call and isinstance(call["input"], dict) for call in calls)


_STEPS = TypeAdapter(list[RecordedStep])
