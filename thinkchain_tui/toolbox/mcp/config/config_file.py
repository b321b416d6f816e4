"""Reading an mcp_config.json. The app never changes one."""

import contextlib
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from thinkchain_tui import lazy
from thinkchain_tui.config.check_cache import checked
from thinkchain_tui.config.files import ConfigError, read_text
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.request.blocks import well_formed
from thinkchain_tui.toolbox.mcp.config.entries import ServerEntry, given_keys, plain, unchecked_entry
from thinkchain_tui.toolbox.tool import BUILT_IN, Fault

FILE_NAME = "mcp_config.json"
SIZE_LIMIT = 64 * 2**10
DEPTH_LIMIT = 16
_TOKEN = re.compile(r""""(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|//[^\n]*|/\*.*?(?:\*/|$)|[][{}]""", re.DOTALL)


class PlacedError(ConfigError):
    """A fault at a known place in the file's text."""

    def __init__(self, message: str, text: str, offset: int) -> None:
        super().__init__(message)
        self.line, self.column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)


class ConfigFile:
    """One mcp_config.json. While it is broken, its entries stay as they last were, so that a slip stops no server."""

    def __init__(self, source: str, path: Path, cache: Path) -> None:
        self.source, self.path, self._cache = source, path, cache
        self.entries: dict[str, ServerEntry] = {}
        """Each is unchecked, and so has no address, until `check` has been given its name."""
        self._unchecked: Json = {}
        self._complaints: dict[str, str] = {}
        """By server, what is wrong with its entry, or "" if that was found sound."""
        self._broken: Fault | None = None
        self._text = ""

    @property
    def faults(self) -> list[Fault]:
        return (
            [self._broken]
            if self._broken
            else [self._entry_fault(*each) for each in self._complaints.items() if each[1]]
        )

    def read(self) -> None:
        try:
            if (text := read_text(self.path)) != self._text:
                self._unchecked = {name.strip(): each for name, each in servers_written_in(text).items()}
                written = self._unchecked.items()
                self.entries = {name: unchecked_entry(name, self.source, self.path, each) for name, each in written}
                self._text, self._complaints = text, {}
            self._broken = None
        except ConfigError as error:
            self._broken = self._fault(FILE_NAME, error)

    def check(self, names: Collection[str]) -> None:
        """Reads these entries in full, and finds the faults of the user's others.

        Both import pydantic. Those faults are cached, so a launch with no server on is spared that.
        """
        for name in [name for name in self._unchecked if name in names]:
            self.entries[name] = self._parsed(name, self._unchecked.pop(name))
            self._complaints[name] = self.entries[name].fault
        if self.source != BUILT_IN and self._unchecked.keys() - self._complaints.keys():
            self._complaints |= checked(self._cache, self.path, self._unchecked, self._faults_of, Path(__file__).parent)

    def _parsed(self, name: str, written: Any) -> ServerEntry:
        from thinkchain_tui.toolbox.mcp.config.entry_model import checked_entry

        return checked_entry(self.entries[name], written)

    def _faults_of(self, servers: Json) -> dict[str, str]:
        return {name: self._parsed(name, written).fault for name, written in servers.items()}

    def _entry_fault(self, name: str, complaint: str) -> Fault:
        offset = next(iter(_places_of(name, self._text)), 0)
        return self._fault(name, PlacedError(f"the server {name}: {complaint}", self._text, offset))

    def _fault(self, name: str, error: ConfigError) -> Fault:
        if isinstance(error, PlacedError):
            return Fault(name, self.source, str(error), self.path, error.line, column=error.column)
        return Fault(name, self.source, str(error), self.path)


def servers_written_in(text: str) -> Json:
    """Each entry as it is written, by name. Raises ConfigError."""
    return _servers_in(_parse(text))


def _parse(text: str) -> Any:
    def without_repeats(pairs: Iterable[tuple[str, Any]]) -> Json:
        found: Json = {}
        for key, value in pairs:
            if key in found and not key.startswith(("/", "_", "#")):  # such keys serve as comments
                offset = [0, *_places_of(key, text)][-1]
                raise PlacedError(f"{key} is given twice in one object. Merge them, or remove one", text, offset)
            found[key] = value
        return found

    _check_limits(text)
    if not _TOKEN.sub(lambda token: "" if token[0][:2] == "//" or token[0][-2:] == "*/" else token[0], text).strip():
        return {}
    with contextlib.suppress(ValueError):
        return well_formed(json.loads(text, object_pairs_hook=without_repeats))
    value, error, offset = lazy.json5.parse(text, object_pairs_hook=without_repeats)
    if error:
        found = repr(text[offset]) if offset < len(text) else "the end of the file"
        raise PlacedError(f"{found} was not expected. Look for a missing comma, quote or bracket", text, offset)
    return well_formed(value)


def _check_limits(text: str) -> None:
    if len(text) > SIZE_LIMIT:
        raise ConfigError(f"it is longer than the limit of {SIZE_LIMIT:,} characters")
    depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > DEPTH_LIMIT:
            raise PlacedError(f"it is nested more than {DEPTH_LIMIT} levels deep", text, token.start())


def _servers_in(document: Any) -> Json:
    """Finds them under `mcpServers` or `servers`, under `mcp` as in VS Code's settings, or bare."""
    if not isinstance(document, dict):
        raise ConfigError('it must hold an object, such as {"mcpServers": {}}')
    sections = {key: value for key, value in document.items() if plain(key) in ("mcpservers", "servers", "mcp")}
    servers: Json = {}
    for key, section in sections.items():
        if not isinstance(section := section or {}, dict):
            raise ConfigError(f"{key} must be an object that holds each server under its name")
        found = _servers_in(section) if plain(key) == "mcp" else section
        if both := sorted(servers.keys() & found.keys()):
            raise ConfigError(f"the server {both[0]} is given twice. Remove one")
        servers |= found
    if not sections:
        servers = {name: each for name, each in document.items() if _is_entry(each)}
        if document and not servers:
            raise ConfigError('it names no servers. Put them under "mcpServers"')
    return {name: each for name, each in servers.items() if not (isinstance(each, str) and name[:1] in "/_#$")}


def _is_entry(value: Any) -> bool:
    return isinstance(value, dict) and not given_keys(value).keys().isdisjoint(
        ("command", "args", "env", "url", "type")
    )


def _places_of(key: str, text: str) -> list[int]:
    return [found.start() for found in re.finditer(rf"""(?<![\w"'])(["']?){re.escape(key)}\1\s*:""", text)]
