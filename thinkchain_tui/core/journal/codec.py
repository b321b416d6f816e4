"""Entries to and from the JSON objects of a journal, which `run --json` prints too."""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable
from typing import Any

from thinkchain_tui.core.journal import records
from thinkchain_tui.core.journal.records import Entry, Json, Record, Unknown

Reader = Callable[[Any], Any]
ENTRY_TYPES: dict[str, type] = {
    "prompt": records.Prompt,
    "reply": records.Reply,
    "result": records.Result,
    "aside": records.Aside,
    "analysis": records.Analysis,
    "notice": records.Notice,
    "recovery": records.Recovery,
    "compaction": records.Compaction,
    "edit": records.Edit,
    "undo": records.Undo,
    "trial": records.Trial,
    "expense": records.Expense,
    "import": records.Import,
    "surroundings": records.Surroundings,
    "title": records.Title,
    "move": records.Move,
    "unknown": records.Unknown,
}
"""Each entry's stored `type`. A class may be renamed, but its key here may not."""
TYPE_NAMES = {kind: name for name, kind in ENTRY_TYPES.items()}


def encode(entry: Entry) -> Json:
    record = to_json(entry.record)
    return {"type": record["type"], "id": entry.id, "parent": entry.parent, "time": entry.time, **record}


def decode(data: Any) -> Entry:
    """Raises ValueError unless every field has the type that its record declares."""
    try:
        parent = None if data["parent"] is None else _text(data["parent"])
        return Entry(_text(data["id"]), parent, _number(data["time"]), _record(data))
    except (KeyError, TypeError) as error:
        raise ValueError(f"not a journal entry: {error}") from error


def to_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return [to_json(each) for each in value]
    kind: Any = type(value)
    if (names := _field_names(kind)) is None:
        return value
    data = {name: to_json(getattr(value, name)) for name in names}
    return {"type": TYPE_NAMES[kind], **data} if kind in TYPE_NAMES else data


@functools.cache
def _field_names(kind: type) -> list[str] | None:
    return [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else None


def _record(data: Json) -> Record:
    return typing.cast(Record, _reader(ENTRY_TYPES.get(data["type"], Unknown))(data))


def _instance_of(*kinds: type) -> Reader:
    def check(value: Any) -> Any:
        if not isinstance(value, kinds):
            raise TypeError(f"expected {kinds[0].__name__}, found {type(value).__name__}")
        return value

    return check


_text, _number, _list = _instance_of(str), _instance_of(float, int), _instance_of(list)


@functools.cache
def _reader(annotation: Any) -> Reader:
    """Compiles a type annotation into a function that checks and converts its JSON form."""
    origin, members = typing.get_origin(annotation), typing.get_args(annotation)
    if dataclasses.is_dataclass(annotation):
        build: Callable[..., Any] = typing.cast(type, annotation)
        readers = {name: _reader(hint) for name, hint in typing.get_type_hints(annotation).items()}
        return lambda data: build(**{name: read(data[name]) for name, read in readers.items() if name in data})
    if origin is tuple and members[-1] is not Ellipsis:
        return lambda items: tuple(_reader(kind)(item) for kind, item in zip(members, _list(items), strict=True))
    if origin is tuple:
        read = _reader(members[0])
        return lambda items: tuple(map(read, _list(items)))
    if origin in (types.UnionType, typing.Union):
        if type(None) not in members:
            return _record
        read = _reader(members[0])
        return lambda value: None if value is None else read(value)
    if origin is typing.Literal:
        return _text
    return _number if annotation is float else _instance_of(origin or annotation)
