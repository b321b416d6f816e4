"""The API's rules for the optional fields of a definition: for one tool, and summed over a request."""

import functools
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from thinkchain_tui.core.journal.records import Json, ToolSpec
from thinkchain_tui.core.model_traits import StrictLimits
from thinkchain_tui.core.request.cache_marks import MARKED_TOOLS, marked_too_early
from thinkchain_tui.core.request.server_calls import SEARCH_PREFIX
from thinkchain_tui.toolbox.schemas import argument_fault, definition_fault
from thinkchain_tui.toolbox.strict_schemas import is_recursive, optional_parameters, strict_faults, union_parameters

FIELDS = ("strict", "input_examples", "defer_loading", "allowed_callers")
DIRECT = "direct"
CALLERS = (DIRECT, "code_execution_20250825", "code_execution_20260120", "code_execution_20260521")
FAULTS_SHOWN = 3
KEEP_LAST_MARK = "Keep it on the last tool alone"
CACHE_MARKS = ({"type": "ephemeral"}, {"type": "ephemeral", "ttl": "5m"}, {"type": "ephemeral", "ttl": "1h"})
_TYPES = {
    "strict": bool,
    "defer_loading": bool,
    "eager_input_streaming": bool,
    "input_examples": list,
    "allowed_callers": list,
}
_CUSTOM_KEYS = {"type", "cache_control", *_TYPES}


@dataclass(frozen=True, slots=True)
class Limit:
    """A bound on the sum, over a request, of something that the tools with `field` have."""

    field: str
    most: int
    what: str
    count: Callable[[Json], int] = lambda schema: 1
    remedy: str = "Keep it for the tools that need it most, or switch some off"


def _limits(strict: StrictLimits) -> list[Limit]:
    limits = [
        Limit("strict", strict.tools, "strict tools on this model"),
        Limit("defer_loading", 10_000, "deferred tools", remedy="Switch some off"),
        Limit("cache_control", MARKED_TOOLS, "cached tools, beside the app's own two marks", remedy=KEEP_LAST_MARK),
    ]
    if most := strict.optional_parameters:
        what = "optional parameters of strict tools on this model"
        limits.append(Limit("strict", most, what, count=optional_parameters, remedy="Make more of them required"))
    if most := strict.unions:
        what = "union types in strict tools on this model"
        limits.append(Limit("strict", most, what, count=union_parameters, remedy="Give more parameters a single type"))
    return limits


def refusal_of(spec: ToolSpec) -> str:
    """Why the API would refuse the definition exactly as it is written, or ""."""
    return definition_fault(spec) or "; ".join(f"{field}: {why}" for field, why in field_faults(spec).items())


def field_faults(spec: ToolSpec) -> dict[str, str]:
    """By field, why the API would refuse it, and the remedy. Without these fields it takes the definition."""
    if not spec.extras:
        return {}
    return _field_faults(json.dumps([spec.input_schema, spec.extras]), spec.is_custom)


def over_limits(specs: Iterable[ToolSpec], strict: StrictLimits) -> Iterator[tuple[str, str, str]]:
    """The name, the field and the reason for each tool that no longer fits, once those before it are counted."""
    used = dict.fromkeys(_limits(strict), 0)
    specs = [spec for spec in specs if spec.extras]
    early = marked_too_early([spec.entry for spec in specs])
    for spec in specs:
        if spec.name in early:
            yield spec.name, "cache_control", f"a 5-minute mark may not come before a 1-hour one. {KEEP_LAST_MARK}"
            spec = without_fields(spec, ["cache_control"])
        for field in filter(spec.extras.get, dict.fromkeys(each.field for each in used)):
            needs = {each: each.count(spec.input_schema) for each in used if each.field == field}
            if broken := next((each for each in needs if used[each] + needs[each] > each.most), None):
                yield spec.name, field, f"a request holds at most {broken.most:,} {broken.what}. {broken.remedy}"
            else:
                used |= {each: used[each] + needs[each] for each in needs}


def without_fields(spec: ToolSpec, fields: Iterable[str]) -> ToolSpec:
    gone = spec.extras.keys() & set(fields)
    return replace(spec, extras={key: value for key, value in spec.extras.items() if key not in gone}) if gone else spec


def code_callers(spec: ToolSpec) -> list[str]:
    """The versions of code execution that may call the tool."""
    return [caller for caller in spec.extras.get("allowed_callers") or () if caller != DIRECT]


@functools.lru_cache(maxsize=4096)  # every step asks about the same definitions
def _field_faults(written: str, is_custom: bool) -> dict[str, str]:
    schema, extras = json.loads(written)
    faults = {
        field: f"it must be {'true or false' if kind is bool else 'a list'}"
        for field, kind in _TYPES.items()
        if extras.get(field) is not None and not isinstance(extras[field], kind)
    }
    if is_custom:
        faults |= {
            key: "a tool has no such field: correct it or remove it" for key in extras if key not in _CUSTOM_KEYS
        }
    if "cache_control" in extras and extras["cache_control"] not in CACHE_MARKS:
        faults["cache_control"] = 'write {"type": "ephemeral"}, with a ttl of "5m" or "1h" if any'
    given = {field: value for field, value in extras.items() if value and field not in faults}
    from_code = any(caller != DIRECT for caller in given.get("allowed_callers", ()))
    if unknown := [caller for caller in given.get("allowed_callers", ()) if caller not in CALLERS]:
        faults["allowed_callers"] = f"{unknown[0]!r} is no caller: write {DIRECT} or {CALLERS[2]}"
    elif from_code and is_recursive(schema):
        faults["allowed_callers"] = "code cannot call a tool whose schema refers to itself: write out its levels"
    elif from_code and "strict" in given:
        faults["strict"] = "a tool that code may call cannot be strict: remove strict or allowed_callers"
    if "defer_loading" in given and "cache_control" in given:
        faults["cache_control"] = "a deferred tool cannot be cached: remove cache_control"
    if "defer_loading" in given and str(extras.get("type")).startswith(SEARCH_PREFIX):
        faults["defer_loading"] = "nothing could find a search tool that is deferred: remove defer_loading"
    if "input_examples" in given and not is_custom:
        faults["input_examples"] = "a tool of one of the API's own types takes none: remove them"
    checks = {"strict": strict_faults(schema), "input_examples": _example_faults(schema, given)} if is_custom else {}
    for field, found in checks.items():
        if field in given and (text := "; ".join(itertools.islice(found, FAULTS_SHOWN))):
            faults.setdefault(field, text)
    return faults


def _example_faults(schema: Json, extras: Json) -> Iterator[str]:
    for number, example in enumerate(extras["input_examples"], 1):
        if not isinstance(example, dict):
            yield f"example {number} is no object: write all the arguments of one call, by name"
        elif fault := argument_fault(schema, example):
            yield f"example {number} does not fit the schema ({fault}): correct it or remove it"
