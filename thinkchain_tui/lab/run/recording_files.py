"""The file that holds one recorded run: each reply, with enough of its request to tell whether another is the same."""

import dataclasses
import itertools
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


@dataclass(frozen=True, slots=True)
class RecordedStep:
    """A request, and its reply or else the API's refusal, which the run then worked around."""

    request: Parts
    reply: RecordedReply | None = None
    refusal: Rejection | None = None
    shared_parts: int = 0
    """In the file, how many parts are left out because the step before begins with them too."""


def read_steps(path: Path, shown: str) -> list[RecordedStep]:
    """Raises UserError."""
    try:
        data = strict_json(read_text(path, limit=None))
        if data["format"] != FORMAT:
            raise UserError(f"{shown} has format {data['format']}, and this version reads {FORMAT}. Upgrade it.")
        stored = _STEPS.validate_python(data["steps"])
        if not all(map(_is_whole, stored)):
            raise ValueError("a step has no answer")
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{shown} is damaged. Restore it, or delete it and run eval --replay --record.") from error
    steps, before = [], Parts()
    for step in stored:
        before = dict(itertools.islice(before.items(), step.shared_parts)) | step.request
        steps.append(dataclasses.replace(step, request=before, shared_parts=0))
    return steps


def write_steps(path: Path, steps: Sequence[RecordedStep]) -> None:
    """The steps are sorted, so the file is the same however a run's conversations were interleaved."""
    stored, before = [], list[tuple[str, str]]()
    for step in sorted(steps, key=lambda step: list(step.request.items())):
        parts = list(step.request.items())
        shared = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(before, parts, strict=False)))
        stored.append(dataclasses.replace(step, request=dict(parts[shared:]), shared_parts=shared))
        before = parts
    data = {"format": FORMAT, "steps": _STEPS.dump_python(stored, exclude_defaults=True)}
    make_folder(path.parent)
    write_file(path, json.dumps(data, indent=1, ensure_ascii=False) + "\n")


def _is_whole(step: RecordedStep) -> bool:
    if not step.reply:
        return step.refusal is not None
    calls = [block for block in step.reply.content if block["type"] == "tool_use"]
    return step.shared_parts >= 0 and all("name" in call and isinstance(call["input"], dict) for call in calls)


_STEPS = TypeAdapter(list[RecordedStep])
