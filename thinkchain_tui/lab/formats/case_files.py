"""A case file, as /pin writes it and as people edit it."""

import json
import tomllib
from collections.abc import Iterator
from typing import Annotated, Any, Self

import tomlkit
from pydantic import model_validator

from thinkchain_tui.config.spelling import key_in, value_in
from thinkchain_tui.config.validation import Filled, HandWritten, OneOrMore, Refused, within
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.lab.formats.access_keys import AccessKeys
from thinkchain_tui.lab.formats.documents import FORMAT, Arguments, Pattern, Share
from thinkchain_tui.lab.graders.pinned import PASS_RATE, PinnedCall

LONGEST_INLINE = 80
HEADER = """\
# `thinkchain-tui test` replays these calls. With --live it also checks that the model still chooses them.
# Where a result varies, replace `exact` with contains = "text" or regex = 'pattern'.
"""


class PinnedCallTable(HandWritten):
    step: Annotated[int, within(1, 10_000)] | None = None
    tool: Filled
    arguments: Arguments = {}
    exact: str | None = None
    contains: OneOrMore[str] = ()
    regex: OneOrMore[Pattern] = ()
    error: bool = False
    replay: bool = True
    definition: str = ""


class EarlierTable(HandWritten):
    user: Filled
    assistant: Filled


class CaseFile(AccessKeys):
    prompt: Filled
    pass_rate: Share = PASS_RATE
    earlier: OneOrMore[EarlierTable] = ()
    call: OneOrMore[PinnedCallTable] = ()

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        steps = [call.step for call in self.pinned_calls()]
        if late := next((index for index in range(1, len(steps)) if steps[index] < steps[index - 1]), 0):
            raise Refused(
                f"the step of call {late + 1} must be at least {steps[late - 1]}, that of the call before it."
            )
        return self

    def pinned_calls(self) -> Iterator[PinnedCall]:
        step = 0
        for call in self.call:
            step = call.step or step + 1
            fields: Json = dict(call) | {"step": step, "definition": call.definition.strip().lower()}
            yield PinnedCall(**fields)


def case_text(case: Json) -> str:
    """The file for a case, given its keys."""
    return HEADER + tomlkit.dumps(readable({"format": FORMAT, **case}))


def with_definitions(text: str, fingerprints: dict[str, str]) -> str:
    """The same file, with today's fingerprint for each call of these tools that has one."""
    document = tomlkit.parse(text)
    calls: Any = value_in(document, "call")
    for call in calls if isinstance(calls, list) else [calls]:
        key = key_in(call, "definition")
        if key in call and (fingerprint := fingerprints.get(value_in(call, "tool").strip())):
            call[key] = fingerprint
    return tomlkit.dumps(document)


def readable(table: Json) -> Json:
    """Each value in the most readable form that reads back unchanged. An empty list of tables is left out."""
    return {
        key: [readable(each) for each in value] if isinstance(value, list) else _item(value)
        for key, value in table.items()
        if value != []
    }


def _item(value: Any) -> Any:
    if isinstance(value, str):  # unescaped wherever it can be, so that a result edits as it was returned
        forms = (f'"{value}"', f"'{value}'", f"'''\n{value}'''") if "\r" not in value else ()
        return next((tomlkit.value(each) for each in forms if _reads_as(each, value)), value)
    if not isinstance(value, dict):
        return value
    try:
        (inline := tomlkit.inline_table()).update(value)
    except (tomlkit.exceptions.ConvertError, ValueError):  # TOML has no null
        return _item(json.dumps(value, ensure_ascii=False))
    if len(inline.as_string()) <= LONGEST_INLINE and _reads_as(inline.as_string(), value):
        return inline
    return {key: _item(each) if isinstance(each, str) else each for key, each in value.items()}


def _reads_as(written: str, value: Any) -> bool:
    try:
        return tomllib.loads(f"value = {written}") == {"value": value}
    except tomllib.TOMLDecodeError:
        return False
