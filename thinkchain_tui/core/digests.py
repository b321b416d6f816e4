"""Digests of canonical JSON: the identity of stored work and of cached results."""

import dataclasses
import datetime
import hashlib
import json
from collections.abc import Mapping, Set
from pathlib import PurePath
from typing import Any


def digest(**inputs: object) -> str:
    """16 hexadecimal digits that depend on the named inputs' values alone, in any process or release.

    A dataclass counts by its fields and not by its name, so two kinds that mean different things need different
    fields. The order of a mapping or a set does not count. Anything that is not plain data raises TypeError.
    """
    return hashlib.sha256(_canonical(inputs).encode()).hexdigest()[:16]


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), default=_as_json)


def _as_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    match value:
        case bytes():
            return hashlib.sha256(value).hexdigest()
        case PurePath() | datetime.date() | datetime.time():
            return str(value)
        case Mapping():
            return dict(value)
        case Set():
            return sorted(map(_canonical, value))
    raise TypeError(f"{value!r} is not plain data, so it has no digest")
