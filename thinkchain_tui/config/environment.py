"""Environment variables: the shell's, over the project's .env, over the user's."""

import contextlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.env_files import expanded, read_env_file
from thinkchain_tui.config.files import ConfigError, read_text, rewrite_text
from thinkchain_tui.config.headers import HEADERS, header_secrets
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.platforms import PLATFORMS, switched_on
from thinkchain_tui.config.redaction import Redactor, secret_values
from thinkchain_tui.core.digests import digest

OURS = "ANTHROPIC_"
KEY, TOKEN, BASE_URL = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"
CREDENTIALS = (
    *dict.fromkeys(name for platform in PLATFORMS.values() for name in platform.key_variables),
    *("ANTHROPIC_IDENTITY_TOKEN", HEADERS),
)
"""These are for the model alone, so no tool or server gets them."""
GENERAL_LOGIN = ("AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
"""Tools may need these, so they get them, but nothing stores them."""
ENDPOINTS = (*(platform.url_variable for platform in PLATFORMS.values()), "ANTHROPIC_FOUNDRY_RESOURCE")
SHORTEST_CREDENTIAL = 16
"""A shorter one is a placeholder for a local server."""
SAMPLES = (".example", ".sample", ".template")
OF_THE_TERMINAL = re.compile(
    r"_|OLDPWD|SHLVL|COLUMNS|LINES|STY|WINDOW(ID)?|GPG_TTY|(SSH|TMUX|I?TERM|WT|XDG_SESSION|KITTY|WEZTERM|VSCODE)(_.*)?"
)
"""These differ from one terminal window to the next, and say nothing about a project."""


class Environment:
    """Holds the variables in force, and what the project's .env asks the user to trust."""

    def __init__(self, paths: Paths, consents: Consents) -> None:
        self._paths, self._consents = paths, consents
        self.values: dict[str, str] = {}
        self.claims: list[Claim] = []
        self.faults: list[str] = []
        self._layers: dict[str, dict[str, str]] = {}
        self._credentials: set[str] = set()
        self._redactor = Redactor()
        self._env_files: dict[Path, object] = {}
        """Each file that may hold secrets, with its stamp when they were last noted."""
        self.reload()

    def reload(self) -> None:
        self.faults, self.claims = [], []
        shell = _without_blanks(os.environ)
        user = _expanded(self._read(self._paths.config / ".env"))
        offered = self._read(self._paths.project / ".env")
        own = user | shell
        project = self._permitted(offered, has_key=bool(KEY in own or TOKEN in own or switched_on(own)))
        self.values = user | project | shell
        self._credentials = _secrets_in(shell) | _secrets_in(user) | _secrets_in(offered | project)
        self._layers = {"the environment": shell, ".env": project, str(self._paths.config / ".env"): user}
        self._redactor.add(self.secrets())
        for values in (shell, user, project):
            self._redactor.add(secret_values(values))
        others = (path for path in self._paths.project.glob(".env.*") if path.suffix not in SAMPLES)
        self._env_files = dict.fromkeys([self._paths.config / ".env", self._paths.project / ".env", *others])

    @property
    def redactor(self) -> Redactor:
        """It knows the .env files as they are now, trusted or not, since a tool may read them before the app does."""
        for path, noted in list(self._env_files.items()):
            with contextlib.suppress(OSError, ConfigError):
                status = path.stat()
                if (stamp := (status.st_mtime_ns, status.st_size, status.st_ino)) != noted and path.is_file():
                    self._redactor.add(secret_values(read_env_file(path)[0]))
                self._env_files[path] = stamp
        return self._redactor

    def source_of(self, name: str) -> str:
        """Where the variable's value comes from, or "" if it has none."""
        return next((place for place, values in self._layers.items() if name in values), "")

    @property
    def from_project(self) -> dict[str, str]:
        """What the project's .env gives its tools."""
        return {name: value for name, value in self._layers[".env"].items() if not name.startswith(OURS)}

    @property
    def key_source(self) -> str:
        return self.source_of(KEY)

    @property
    def key_note(self) -> str:
        """A sentence for the user, if the key came from a folder that they have not trusted."""
        if self.key_source != ".env" or self._consents.trusted:
            return ""
        return "The key comes from .env. This folder is not trusted, so nothing else in it was read."

    def for_children(self) -> dict[str, str]:
        """What tools and servers get: everything but the credentials."""
        return {name: value for name, value in self.values.items() if name not in CREDENTIALS}

    @property
    def digest(self) -> str:
        """Changes with the variables that tools get, for a cache of what was made under them."""
        given = self.for_children()
        return digest(variables={name: given[name] for name in given if not OF_THE_TERMINAL.fullmatch(name)})

    def secrets(self, shortest: int = SHORTEST_CREDENTIAL) -> list[str]:
        """The app's own credentials, longest first."""
        return sorted((value for value in self._credentials if len(value) >= shortest), key=len, reverse=True)

    def save_key(self, key: str, name: str = KEY) -> Path:
        key = key.strip().strip("\"'")
        if not re.fullmatch(r"[\w.~+/=:-]+", key, re.ASCII):
            kind = "an API key" if name in CREDENTIALS else f"a value for {name}"
            raise ConfigError(f"That is not {kind}: it is empty, or holds a space or an unusual character.")
        path = self._paths.config / ".env"
        kept = [
            line for line in read_text(path).splitlines() if not re.match(rf"\s*(export\s+)?{name}\s*=", line, re.I)
        ]
        rewrite_text(path, "\n".join([*kept, f"{name}={key}\n"]), private=True)
        self.reload()
        return path

    def _permitted(self, values: dict[str, str], *, has_key: bool) -> dict[str, str]:
        if values.keys() - {KEY}:
            self.claims.append(Claim(f".env sets {', '.join(values)}"))
        for name in filter(values.get, ENDPOINTS):
            url = values[name]
            self.claims.append(Claim(f".env sends your requests and your key to {url}", detail=f"endpoint {url}"))
            if not self._consents.allows(self.claims[-1]):
                del values[name]
        if self._consents.trusted:
            return _expanded(values)
        return {KEY: values[KEY]} if KEY in values and not has_key else {}

    def _read(self, path: Path) -> dict[str, str]:
        if path.is_dir():  # a virtual environment is often called .env
            return {}
        try:
            written, faults = read_env_file(path)
        except ConfigError as error:
            self.faults.append(str(error))
            return {}
        self.faults += faults
        values = {}
        for name, value in written.items():
            is_ours = name.upper().startswith(OURS)
            values[name.upper() if is_ours else name] = value.strip(" \xa0“”‘’") if is_ours else value
        return _without_blanks(values)


def _secrets_in(values: Mapping[str, str]) -> set[str]:
    in_headers = header_secrets(values.get(HEADERS, ""))
    return {*(values.get(name, "").strip() for name in (*CREDENTIALS, *GENERAL_LOGIN)), *in_headers}


def _without_blanks(values: Mapping[str, str]) -> dict[str, str]:
    """A blank key or endpoint, as a template leaves it, must not hide a real one. Other variables may be empty."""
    return {name: value for name, value in values.items() if value.strip() or not name.startswith(OURS)}


def _expanded(values: dict[str, str]) -> dict[str, str]:
    """With each ${NAME} filled in, except in an endpoint, which must stay the one that the user agreed to."""
    return _without_blanks(expanded(values) | {name: values.get(name, "") for name in ENDPOINTS})
