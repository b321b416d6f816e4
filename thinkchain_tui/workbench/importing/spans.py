"""Reads OpenTelemetry spans, as OTLP JSON or as the console exporter prints them."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.workbench.importing.document import object_in, objects_in
from thinkchain_tui.workbench.importing.foreign import seconds

ERROR_CODES = ("ERROR", "STATUS_CODE_ERROR", 2)


@dataclass(frozen=True, slots=True)
class Span:
    """One span, whichever way it was written."""

    original: Json
    attributes: Json
    """With those of its events, where some libraries put the messages."""
    started: float | None
    ended: float | None
    error: str
    """Empty unless it failed."""


def holds_spans(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    is_span = "attributes" in value and not value.keys().isdisjoint(("context", "spanId", "span_id"))
    return is_span or "resourceSpans" in value or "resource_spans" in value


def spans_in(value: Json) -> Iterator[Span]:
    if "attributes" in value:
        yield _span(value)
    for resource in _under(value, "resourceSpans", "resource_spans"):
        for scope in _under(resource, "scopeSpans", "scope_spans"):
            yield from map(_span, objects_in(scope, "spans"))


def _under(holder: Json, *spellings: str) -> list[Json]:
    return [each for key in spellings for each in objects_in(holder, key)]


def _span(span: Json) -> Span:
    attributes: Json = {}
    for holder in (*objects_in(span, "events"), span):
        attributes |= object_in(holder, "attributes") or _table(objects_in(holder, "attributes"))
    status = object_in(span, "status")
    has_failed = status.get("status_code", status.get("code")) in ERROR_CODES
    reason = status.get("description") or status.get("message") or attributes.get("error.type") or "It failed."
    return Span(
        original=span,
        attributes=attributes,
        started=_time(span, "start"),
        ended=_time(span, "end"),
        error=str(reason) if has_failed else "",
    )


def _time(span: Json, side: str) -> float | None:
    keys = (f"{side}_time", f"{side}TimeUnixNano", f"{side}_time_unix_nano")
    return next((seconds(span[key]) for key in keys if key in span), None)


def _table(pairs: Iterable[Json]) -> Json:
    return {str(pair.get("key")): _value(object_in(pair, "value")) for pair in pairs}


def _value(wrapped: Json) -> Any:
    """OTLP wraps each value in an object that names its type, and writes whole numbers as text."""
    kind, value = next(iter(wrapped.items()), ("", None))
    if kind.startswith("int"):
        with contextlib.suppress(ValueError, TypeError):
            return int(str(value))
    if isinstance(value, dict):
        items = objects_in(value, "values")
        return list(map(_value, items)) if kind.startswith("array") else _table(items)
    return value
