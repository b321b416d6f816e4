"""One server as a configuration file describes it, in the spelling of any client that people paste from."""

import difflib
import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.secrets import masked_command, masked_url
from thinkchain_tui.config.settings import switch
from thinkchain_tui.core.journal.records import Json

KEYS = (
    *("command", "args", "env", "envfile", "cwd", "url", "headers", "type"),
    *("protocol", "timeout", "description", "enabled", "disabled", "trusted"),
)
SYNONYMS = {"serverurl": "url", "httpurl": "url", "transport": "type", "transporttype": "type", "environment": "env"}
TYPES = {"stdio": "stdio", "local": "stdio", "http": "http", "streamablehttp": "http", "sse": "sse", "remote": ""}
LONGEST_TIMEOUT = 3600


@dataclass(frozen=True, slots=True)
class Address:
    """How to reach a server: a command to run, or a URL."""

    command: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    env_file: str = ""
    cwd: str = ""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    type: str = ""
    """stdio, http or sse. Empty, with a URL, means whichever of the last two answers."""
    legacy: bool = False


@dataclass(frozen=True, slots=True)
class Entry:
    """As written: no variable has been expanded."""

    name: str
    source: str
    path: Path
    address: Address = field(default_factory=Address)
    enabled: bool = True
    trusted: bool = False
    timeout: float | None = None
    description: str = field(default="", compare=False)
    fault: str = ""
    """Why it cannot be used."""

    @property
    def target(self) -> str:
        return masked_url(self.address.url) or masked_command(self.address.command)

    @property
    def claim(self) -> Claim:
        """`enabled` is part of it, so a switch that was meant for another server of this name asks afresh."""
        at = self.address
        variables = dict.fromkeys(re.findall(r"\$\{[^}:]*(?::\w[\w-]*)?", " ".join(at.headers.values())))
        parts = [
            f"{'connects to' if at.url else 'starts'} the MCP server {self.name}: {self.target}",
            at.cwd and f"in {at.cwd}",
            (at.env or at.env_file) and f"setting {', '.join(filter(None, [*at.env, at.env_file]))}",
            variables and f"sending it {', '.join(f'{each}}}' for each in variables)}",
            self.trusted and "and runs its read-only tools without asking",
        ]
        covered = [self.name, at.command, at.env, at.env_file, at.cwd, at.url, at.headers, self.trusted, self.enabled]
        return Claim(", ".join(part for part in parts if isinstance(part, str) and part), json.dumps(covered))


def plain(word: str) -> str:
    """A key or keyword, whatever its case and punctuation."""
    return re.sub(r"[\s_-]", "", word).lower()


def parse_entry(name: str, source: str, path: Path, written: Any) -> Entry:
    """Other clients' keys are passed over, unless one looks like a slip for one of ours."""
    if not isinstance(written, dict):
        raise ConfigError('it must be an object, such as {"command": "npx", "args": []}')
    given = {SYNONYMS.get(plain(key), plain(key)): value for key, value in written.items() if value not in (None, "")}
    for key in given.keys() - KEYS:
        if (close := difflib.get_close_matches(key, KEYS, n=1, cutoff=0.85)) and close[0] not in given:
            raise ConfigError(f"there is no key {key}. Did you mean {close[0]}?")
    enabled = _flag(given, "enabled", True) and not _flag(given, "disabled", False)
    trusted, description = _flag(given, "trusted", False), _text(given, "description")
    return Entry(name, source, path, _address(given), enabled, trusted, _timeout(given), description)


def _address(given: Json) -> Address:
    command, url, kind = _words(given, "command"), _text(given, "url"), plain(_text(given, "type"))
    if kind and kind not in TYPES:
        raise ConfigError(f"type must be stdio, http or sse, not {kind}")
    kind = TYPES.get(kind, "")
    if (protocol := plain(_text(given, "protocol"))) not in ("", "auto", "legacy"):
        raise ConfigError(f"protocol must be auto or legacy, not {protocol}")
    if command and url and not kind:
        raise ConfigError("it has both a command and a url. Remove one, or choose with type")
    if url and kind != "stdio":
        return Address(url=url, headers=_table(given, "headers"), type=kind, legacy=protocol == "legacy")
    if not command or kind not in ("", "stdio"):
        raise ConfigError(f"it needs {'a command or a url' if not kind else 'a command' if url else 'a url'}")
    if isinstance(given.get("args"), str) and len(given["args"].split()) > 1:
        raise ConfigError('args must be a list with one text for each argument, such as ["-y", "package"]')
    command = (command[0].strip(), *command[1:], *_words(given, "args"))
    env, env_file, cwd = _table(given, "env"), _text(given, "envfile"), _text(given, "cwd")
    return Address(command, env, env_file, cwd, type="stdio", legacy=protocol == "legacy")


def _scalar(key: str, value: Any) -> str:
    if isinstance(value, dict | list) or value is None:
        raise ConfigError(f"{key} must be text, not {'null' if value is None else 'a list or an object'}")
    return value if isinstance(value, str) else json.dumps(value)


def _text(given: Json, key: str) -> str:
    return _scalar(key, given.get(key, "")).strip()


def _words(given: Json, key: str) -> tuple[str, ...]:
    value = given.get(key, [])
    return tuple(_scalar(f"each item of {key}", item) for item in (value if isinstance(value, list) else [value]))


def _table(given: Json, key: str) -> dict[str, str]:
    if not isinstance(table := given.get(key) or {}, dict):
        raise ConfigError(f'{key} must be an object, such as {{"NAME": "value"}}')
    return {name.strip(): _scalar(f"{key}.{name}", value) for name, value in table.items() if value is not None}


def _flag(given: Json, key: str, default: bool) -> bool:
    try:
        return switch(given.get(key, default))
    except ValueError as error:
        raise ConfigError(f"{key} must be {error}") from None


def _timeout(given: Json) -> float | None:
    try:
        amount = float(_text(given, "timeout") or 0)
    except ValueError:
        amount = -1
    if amount < 0 or not math.isfinite(amount):
        raise ConfigError("timeout must be a number of seconds, such as 60")
    return (amount / 1000 if amount > LONGEST_TIMEOUT else amount) or None  # some clients count milliseconds
