"""How what the model was given differs between two requests."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass

from thinkchain_tui.claude.thinking import summary
from thinkchain_tui.core.display.blocks import as_text, hint
from thinkchain_tui.core.journal.records import Json, Options
from thinkchain_tui.core.request.setup import Setup


@dataclass(frozen=True, slots=True)
class Difference:
    subject: str
    before: str
    after: str
    is_text: bool = False
    """It reads best as a diff."""


def differences(old_options: Options, old: Setup, options: Options, new: Setup) -> list[Difference]:
    return [each for each in _aspects(old_options, old, options, new) if each.before != each.after]


def difference_blocks(found: list[Difference]) -> list[Json]:
    if not found:
        return [hint("The model was given the same tools and settings.")]
    brief = [[each.subject, f"{each.before} → {each.after}"] for each in found if not each.is_text]
    texts = [{"type": "diff", "path": each.subject, "text": _changed_lines(each)} for each in found if each.is_text]
    return [{"type": "fields", "fields": brief}, *texts] if brief else list(texts)


def _aspects(old_options: Options, old: Setup, options: Options, new: Setup) -> Iterator[Difference]:
    yield Difference("model", old_options.model, options.model)
    yield Difference("thinking", summary(old_options), summary(options))
    yield Difference("max output tokens", str(old_options.max_tokens), str(options.max_tokens))
    for name in new.tools | old.tools:
        before, after = old.tools.get(name), new.tools.get(name)
        if not (before and after):
            yield Difference(name, "on" if before else "off", "on" if after else "off")
        elif before != after:
            yield Difference(f"{name}: description", before.description, after.description, is_text=True)
            yield Difference(f"{name}: schema", _listed(before.input_schema), _listed(after.input_schema), is_text=True)
            yield from _fields(name, before.extras, after.extras)
    yield Difference("system prompt", old.system, new.system, is_text=True)


def _fields(name: str, old: Json, new: Json) -> Iterator[Difference]:
    for key in old | new:
        if key == "input_examples":
            yield Difference(f"{name}: {key}", _examples(old), _examples(new), is_text=True)
        else:
            yield Difference(f"{name}: {key}", as_text(old.get(key, "unset")), as_text(new.get(key, "unset")))


def _examples(extras: Json) -> str:
    return "\n".join(map(as_text, extras.get("input_examples") or ()))


def _listed(schema: Json) -> str:
    return json.dumps(schema, indent=2, ensure_ascii=False)


def _changed_lines(difference: Difference) -> str:
    lines = difflib.unified_diff(difference.before.split("\n"), difference.after.split("\n"), lineterm="", n=1)
    return "\n".join("…" if line.startswith("@@") else line for line in list(lines)[3:])
