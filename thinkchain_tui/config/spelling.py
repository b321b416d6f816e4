"""The one rule for how people may spell a key in a TOML file: in any letter case, with -, _ or a space."""

from collections.abc import Iterable, Mapping
from typing import Any


def plain_key(written: str) -> str:
    return written.strip().lower().replace("-", "_").replace(" ", "_")


def key_in(table: Iterable[str], name: str) -> str:
    """The key as this table spells it, or `name` if the table lacks it."""
    return next((key for key in table if plain_key(key) == name), name)


def value_in(table: Mapping[str, Any], name: str) -> Any:
    """The key's value however it is spelled, or None."""
    return table.get(key_in(table, name))
