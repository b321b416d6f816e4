"""Reading the lab's TOML files, which people edit by hand. A misspelt key is an error, and never a check skipped."""

import difflib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from thinkchain_tui.config.files import ConfigError, parse_toml, read_text
from thinkchain_tui.config.settings import switch

FORMAT = 1


class Table:
    """One table of a file. `place` says where it is, for messages."""

    def __init__(self, values: dict[str, Any], place: str, keys: Sequence[str]) -> None:
        self.place = place
        self._values: dict[str, Any] = {}
        for written, value in values.items():
            if (key := written.strip().lower().replace("-", "_")) not in keys:
                close = difflib.get_close_matches(key, keys, n=1)
                advice = f"Did you mean {close[0]}?" if close else f"The keys here are {', '.join(keys)}."
                self.refuse(f"{written} is not a known key. {advice}")
            if key in self._values:
                self.refuse(f"{key} is given twice.")
            self._values[key] = value

    def refuse(self, complaint: str) -> NoReturn:
        raise ConfigError(f"{self.place}: {complaint}")

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def text(self, key: str) -> str | None:
        value = self.get(key)
        if not isinstance(value, str | None):
            self.refuse(f"{key} must be text in quotes.")
        return value

    def required(self, key: str) -> str:
        return (self.text(key) or "").strip() or self.refuse(f'{key} = "..." is missing or empty.')

    def texts(self, key: str) -> tuple[str, ...]:
        """One text, or a list of them."""
        value = self._values.get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in values):
            self.refuse(f"{key} must be text in quotes, or a list of such.")
        return tuple(values)

    def switch(self, key: str, default: bool) -> bool:
        try:
            return switch(self._values.get(key, default))
        except ValueError:
            self.refuse(f"{key} must be true or false.")

    def number(self, key: str, default: float, least: float, most: float) -> float:
        try:
            value = float(str(self._values.get(key, default)))
        except ValueError:
            value = math.nan
        if not least <= value <= most:
            self.refuse(f"{key} must be a number from {least:g} to {most:g}.")
        return value

    def whole(self, key: str, default: int, least: int, most: int) -> int:
        if (value := self.number(key, default, least, most)) % 1:
            self.refuse(f"{key} must be a whole number.")
        return int(value)

    def tables(self, key: str, keys: Sequence[str]) -> list["Table"]:
        value = self._values.get(key, [])
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, dict) for each in values):
            self.refuse(f"each {key} must be a table, under a line [[{key}]].")
        return [Table(each, f"{self.place}, {key} {number}", keys) for number, each in enumerate(values, 1)]


def read_document(path: Path, shown: str, keys: Sequence[str]) -> Table:
    values = parse_toml(read_text(path), shown)
    version = next((value for key, value in values.items() if key.strip().lower() == "format"), FORMAT)
    if str(version).strip().removesuffix(".0") != str(FORMAT):
        raise ConfigError(f"{shown} has format {version}, and this version reads {FORMAT}.")
    return Table(values, shown, ("format", *keys))
