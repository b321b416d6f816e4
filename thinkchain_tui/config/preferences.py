"""The settings in force: the user's file, and over it this run's flags."""

from pathlib import Path
from typing import Any

from thinkchain_tui.config.files import ConfigError, parse_toml, read_text, write_private
from thinkchain_tui.config.settings import SCHEMA, Settings, canonical, parse

FORMAT = 1


class Preferences:
    def __init__(self, path: Path, flags: dict[str, Any]) -> None:
        self.path = path
        self.current = Settings()
        self.faults: list[str] = []
        """What was wrong with the file. A bad value costs only that setting."""
        self.flags = {name: parse(name, value) for name, value in flags.items()}
        self._stored: dict[str, Any] = {}
        self.reload()

    def reload(self) -> None:
        self.faults = []
        try:
            self._stored = self._sound_values(self._document())
        except ConfigError as error:
            self.faults.append(str(error))
        self._merge()

    def set(self, key: str, value: Any, *, entry: str | None = None) -> None:
        """Change a setting, or one entry of a table, and save it with the user's comments kept.

        If saving fails this raises, but the change holds for the rest of the run.
        """
        name = canonical(key)
        if SCHEMA[name].get("table") and entry is None:
            raise ConfigError(f"{name} is a table: name one entry, as in {name}.NAME.")
        if entry is not None and not SCHEMA[name].get("table"):
            raise ConfigError(f"{name} has no entries.")
        value = parse(name, value)
        self.flags[name] = value if entry is None else {**self.flags.get(name, {}), entry: value}
        self._merge()
        try:
            self._save(name, entry, value)
        except ConfigError as error:
            raise ConfigError(f"{error} The change holds for this run, but was not saved.") from error
        if entry is None:
            del self.flags[name]
        else:
            del self.flags[name][entry]
        self.reload()

    def _merge(self) -> None:
        values = dict(self._stored)
        for name, value in self.flags.items():
            values[name] = {**values.get(name, {}), **value} if isinstance(value, dict) else value
        self.current = Settings(**values)

    def _document(self) -> dict[str, Any]:
        document = parse_toml(read_text(self.path), self.path)
        version = document.pop("format", FORMAT)
        if str(version).strip() != str(FORMAT):
            raise ConfigError(f"{self.path} has format {version}, and this version reads {FORMAT}. Upgrade the app.")
        return document

    def _sound_values(self, document: dict[str, Any]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in document.items():
            try:
                name = canonical(key)
                if not SCHEMA[name].get("table"):
                    values[name] = parse(name, value)
                elif isinstance(value, dict):
                    values[name] = self._sound_entries(name, value)
                else:
                    raise ConfigError(f"{name} must be a table, under a line [{name}].")
            except ConfigError as error:
                self.faults.append(f"{self.path}: {error}")
        return values

    def _sound_entries(self, name: str, table: dict[str, Any]) -> dict[str, Any]:
        entries = {}
        for entry, value in _flattened(table).items():
            try:
                entries[entry.strip()] = parse(name, value)
            except ConfigError as error:
                misplaced = f" Move {entry} above the first [table]." if entry in SCHEMA else ""
                self.faults.append(f"{self.path}: {entry} under {error}{misplaced}")
        return entries

    def _save(self, name: str, entry: str | None, value: Any) -> None:
        import tomlkit

        self._document()  # a file that does not parse is never rewritten
        document: Any = tomlkit.parse(read_text(self.path) or f"format = {FORMAT}\n")
        key = next((key for key in document if key.strip().lower().replace("-", "_") == name), name)
        item = tomlkit.string(value, multiline=True) if isinstance(value, str) and "\n" in value else value
        if entry is None:
            document[key] = item
        else:
            if not isinstance(document.get(key), dict):
                document[key] = tomlkit.table()
            document[key][entry] = item
        write_private(self.path, tomlkit.dumps(document))


def _flattened(table: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `view.top = "g"` as a table within the table, though the user meant one name."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{inner}": item for inner, item in value.items()} if isinstance(value, dict) else {key: value}
    return flat
