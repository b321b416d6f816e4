"""One server as a configuration file describes it, in the spelling of any client that people paste from."""

import json
import re
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from thinkchain_tui.config.consents import Claim
from thinkchain_tui.config.redaction import secret_values
from thinkchain_tui.config.secrets import masked_command, masked_text
from thinkchain_tui.config.settings import switch
from thinkchain_tui.core.journal.records import Json

SYNONYMS = {"serverurl": "url", "httpurl": "url", "transport": "type", "transporttype": "type", "environment": "env"}
SYNONYMS |= {"includetools": "enabledtools", "excludetools": "disabledtools"}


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
    build: tuple[str, ...] = ()
    """The command that runs before each start. Only an expanded address has it."""

    @property
    def secrets(self) -> list[str]:
        """The secrets in its variables and headers, in flags such as --api-key, and in its URL."""
        words = [*self.command, self.url]
        named = [*self.env.items(), *self.headers.items(), *(("", word) for word in words)]
        named += [
            (flag, value) for flag, value in pairwise(words) if re.fullmatch(r"--[\w-]+", flag) and value[:1] != "-"
        ]
        named += [pair for word in words for pair in re.findall(r"(?:^|[?&])([\w-]+)=([^&]+)", word)]
        return [secret for name, value in named for secret in secret_values({name: value})]


@dataclass(frozen=True, slots=True)
class ServerEntry:
    """A server as it was written: no variable has been expanded."""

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
    watch: tuple[str, ...] | bool | None = None
    """The files whose saves restart it. True means those around its script, as does None in a project's entry."""
    build: str = ""
    """A line for the shell."""
    prefix: bool = True
    """Whether its tools' names begin with its own."""
    enabled_tools: tuple[str, ...] | None = None
    """If given, no others are offered."""
    disabled_tools: tuple[str, ...] = ()
    warning: str = ""
    """About a key that has no effect."""

    def offers(self, tool: str) -> bool:
        """`tool` is the server's own name for it."""
        return tool not in self.disabled_tools and (self.enabled_tools is None or tool in self.enabled_tools)

    @property
    def is_shared(self) -> bool:
        """Whether isolated runs must all use the one server."""
        return bool(self.address.url)

    @property
    def target(self) -> str:
        return masked_text(self.address.url) or masked_command(self.address.command)

    @property
    def claim(self) -> Claim:
        """What the user must trust. It covers `enabled`, so a switch meant for another server of this name asks."""
        at = self.address
        variables = dict.fromkeys(re.findall(r"\$\{[^}:]*(?::\w[\w-]*)?", " ".join(at.headers.values())))
        parts = [
            f"{'connects to' if at.url else 'starts'} the MCP server {self.name}: {self.target}",
            self.build and f"after running {masked_text(self.build)}",
            at.cwd and f"in {at.cwd}",
            (at.env or at.env_file) and f"setting {', '.join(filter(None, [*at.env, at.env_file]))}",
            variables and f"sending it {', '.join(f'{each}}}' for each in variables)}",
            not self.prefix and "with its tools under their own names",
            self.trusted and "and runs its read-only tools without asking",
        ]
        covered = [self.name, at.command, at.env, at.env_file, at.cwd, at.url, at.headers, self.trusted, self.enabled]
        if self.build or not self.prefix:  # an entry without them keeps the consent that it has
            covered += [self.build, self.prefix]
        return Claim(", ".join(part for part in parts if isinstance(part, str) and part), json.dumps(covered))


def plain(word: str) -> str:
    """Gives a key or keyword without its case and punctuation."""
    return re.sub(r"[\s_-]", "", word).lower()


def given_keys(written: Json) -> Json:
    """Gives an entry's values under our names for their keys, without the empty ones."""
    return {SYNONYMS.get(plain(key), plain(key)): value for key, value in written.items() if value not in (None, "")}


def unchecked_entry(name: str, source: str, path: Path, written: Any) -> ServerEntry:
    """Reads only the switch and the description, which is all that a server needs while it is off."""
    given = given_keys(written) if isinstance(written, dict) else {}
    try:
        enabled = switch(given.get("enabled", True)) and not switch(given.get("disabled", False))
    except ValueError:
        enabled = True  # so that it is checked, and the fault is told
    return ServerEntry(name, source, path, enabled=enabled, description=str(given.get("description", "")).strip())
