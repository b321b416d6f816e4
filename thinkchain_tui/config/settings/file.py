"""Reads and saves one file of settings: the user's settings.toml, or a project's."""

import dataclasses
from pathlib import Path
from typing import Any

from thinkchain_tui import lazy
from thinkchain_tui.config.check_cache import checked
from thinkchain_tui.config.files import ConfigError, parse_toml, read_text, rewrite_text
from thinkchain_tui.config.settings.schema import SCHEMA, canonical, parse
from thinkchain_tui.config.settings.values import DispatchedSource
from thinkchain_tui.config.spelling import key_in, value_in

FORMAT = 1
PROJECT_FILE, PYPROJECT = "thinkchain.toml", "pyproject.toml"
TABLE_NAMES = ("thinkchain", "thinkchain_tui")


class SettingsFile:
    """Holds the valid values of a file. A bad value costs only that setting, and a broken file keeps the last ones."""

    def __init__(self, path: Path, cache: Path, *, private: bool = False) -> None:
        self.path, self._cache, self._private = path, cache, private
        self.values: dict[str, Any] = {}
        self.faults: list[str] = []
        self.exists = False
        """A pyproject.toml counts only if it has our table."""

    def reload(self) -> None:
        try:
            table = self._table()
            values, faults = checked(self._cache, self.path, table, _valid_values) if table else ({}, [])
            self.values = {name: _from_json(value) for name, value in values.items()}
            self.exists, self.faults = table is not None, [f"{self.path}: {fault}" for fault in faults]
        except ConfigError as error:
            self.exists, self.faults = True, [str(error)]

    def save(self, name: str, entry: str | None, value: Any) -> None:
        """Write one setting, or one entry of a table, and keep the rest of the file as it is."""
        self._table()  # a file that does not parse is never rewritten
        document = lazy.tomlkit.parse(read_text(self.path))
        if self._private and not document:
            document["format"] = FORMAT
        table = document if (inner := _our_table(document)) is None else inner
        key = key_in(table, name)
        is_multiline = isinstance(value, str) and "\n" in value
        item = lazy.tomlkit.string(value, multiline=True) if is_multiline else _to_json(value)
        if isinstance(item, list):
            if not isinstance(table.get(key), list):
                table[key] = lazy.tomlkit.array().multiline(len(item) > 1)
            _update_list(table[key], item)
        elif entry is None:
            table[key] = item
        elif not isinstance(table.get(key), dict):
            table[key] = {entry: item}
        else:
            group, _, last = entry.partition(".")
            if last and isinstance(table[key].get(group), dict):
                table[key][group][last] = item
            else:
                table[key][entry] = item
        rewrite_text(self.path, lazy.tomlkit.dumps(document), private=self._private)

    def _table(self) -> dict[str, Any] | None:
        text, is_pyproject = read_text(self.path), self.path.name == PYPROJECT
        if not self.path.is_file() or (is_pyproject and "thinkchain" not in text.lower()):
            return None
        document = parse_toml(text, self.path)
        table: dict[str, Any] | None = _our_table(document)
        if is_pyproject and table is None and _our_table({"tool": document.get("tools", document)}) is not None:
            raise ConfigError(f"{self.path}: the header of the settings must be [tool.thinkchain].")
        if not is_pyproject:  # the table's header may have been pasted along with its lines
            table = document if table is None else {key: document[key] for key in document if key != "tool"} | table
        if table and str(version := table.pop("format", FORMAT)).strip() != str(FORMAT):
            raise ConfigError(f"{self.path} has format {version}, and this version reads {FORMAT}. Upgrade the app.")
        return table


def _our_table(document: dict[str, Any]) -> Any:
    """The [tool.thinkchain] table, or None."""
    tools = value_in(document, "tool")
    tables = (value_in(tools, name) for name in TABLE_NAMES) if isinstance(tools, dict) else ()
    return next((table for table in tables if isinstance(table, dict)), None)


def _valid_values(table: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The valid values as JSON, and a message for each of the others."""
    values: dict[str, Any] = {}
    faults = []
    for key, value in table.items():
        try:
            name = canonical(key)
            if name in values:
                faults.append(f"{name} is given twice, and the last one counts. Remove one.")
            if not SCHEMA[name].get("table"):
                values[name] = _to_json(parse(name, value))
            elif not isinstance(value, dict):
                raise ConfigError(f"{name} must be a table, under a line [{name}].")
            else:
                values[name] = {}
                for entry, item in _flattened(value).items():
                    try:
                        values[name][entry.strip()] = parse(name, item)
                    except ConfigError as error:
                        misplaced = f" Move {entry} above the first [table]." if entry in SCHEMA else ""
                        faults.append(f"{entry} under {error}{misplaced}")
        except ConfigError as error:
            faults.append(str(error))
    return values, faults


def _to_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return [item if isinstance(item, str) else dataclasses.asdict(item) for item in value]
    return value


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(item if isinstance(item, str) else DispatchedSource(**item) for item in value)
    return value


def _update_list(written: list[Any], wanted: list[Any]) -> None:
    """Change a list in place, so that the items that stay keep their comments."""
    for index in reversed(range(len(written))):
        if written[index] not in wanted:
            del written[index]
    for index, item in enumerate(wanted):
        if written[index : index + 1] != [item]:
            written.insert(index, item)
    while len(written) > len(wanted):
        written.pop()


def _flattened(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `view.top = "g"` as a table within the table, though the user meant one name."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{inner}": item for inner, item in value.items()} if isinstance(value, dict) else {key: value}
    return flat
