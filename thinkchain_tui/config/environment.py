"""Environment variables: the shell's, over the project's .env, over the user's."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from thinkchain_tui.config.consents import Claim, Consents
from thinkchain_tui.config.env_files import expanded, read_env_file
from thinkchain_tui.config.files import ConfigError, read_text, rewrite_text
from thinkchain_tui.config.paths import Paths
from thinkchain_tui.config.secrets import SHORTEST_IN_JOURNAL

OURS = "ANTHROPIC_"
KEY, TOKEN, BASE_URL = "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"
CREDENTIALS = (KEY, TOKEN, "ANTHROPIC_IDENTITY_TOKEN", "ANTHROPIC_CUSTOM_HEADERS")


class Environment:
    """Holds the variables in force, and what the project's .env asks the user to trust."""

    def __init__(self, paths: Paths, consents: Consents) -> None:
        self._paths, self._consents = paths, consents
        self.values: dict[str, str] = {}
        self.claims: list[Claim] = []
        self.faults: list[str] = []
        self.key_source = ""
        self._credentials: set[str] = set()
        self.reload()

    def reload(self) -> None:
        self.faults, self.claims = [], []
        shell = _without_blanks(os.environ)
        user = _expanded(self._read(self._paths.config / ".env"))
        offered = self._read(self._paths.project / ".env")
        project = self._permitted(offered, has_key=bool({KEY, TOKEN} & {*user, *shell}))
        self.values = user | project | shell
        known = (shell, user, offered | project)
        self._credentials = {values.get(name, "").strip() for values in known for name in CREDENTIALS}
        sources = (("the environment", shell), (".env", project), (str(self._paths.config / ".env"), user))
        self.key_source = next((name for name, values in sources if KEY in values), "")

    @property
    def key_note(self) -> str:
        """A sentence for the user, if the key came from a folder that they have not trusted."""
        if self.key_source != ".env" or self._consents.trusted:
            return ""
        return "The key comes from .env. This folder is not trusted, so nothing else in it was read."

    def for_children(self) -> dict[str, str]:
        """What tools and servers get: everything but the credentials."""
        return {name: value for name, value in self.values.items() if name not in CREDENTIALS}

    def secrets(self) -> list[str]:
        """Values that must never be stored or logged."""
        return sorted(
            (value for value in self._credentials if len(value) >= SHORTEST_IN_JOURNAL), key=len, reverse=True
        )

    def save_key(self, key: str) -> Path:
        key = key.strip().strip("\"'")
        if not re.fullmatch(r"[\w.~+/=:-]+", key, re.ASCII):
            raise ConfigError("That is not an API key: it is empty, or holds a space or an unusual character.")
        path = self._paths.config / ".env"
        kept = [line for line in read_text(path).splitlines() if not re.match(rf"\s*(export\s+)?{KEY}\s*=", line, re.I)]
        rewrite_text(path, "\n".join([*kept, f"{KEY}={key}\n"]), private=True)
        self.reload()
        return path

    def _permitted(self, values: dict[str, str], *, has_key: bool) -> dict[str, str]:
        if values.keys() - {KEY}:
            self.claims.append(Claim(f".env sets {', '.join(values)}"))
        if url := values.get(BASE_URL):
            self.claims.append(Claim(f".env sends your requests and your key to {url}", detail=f"endpoint {url}"))
            if not self._consents.allows(self.claims[-1]):
                del values[BASE_URL]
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


def _without_blanks(values: Mapping[str, str]) -> dict[str, str]:
    """A blank key or endpoint, as a template leaves it, must not hide a real one. Other variables may be empty."""
    return {name: value for name, value in values.items() if value.strip() or not name.startswith(OURS)}


def _expanded(values: dict[str, str]) -> dict[str, str]:
    """With each ${NAME} filled in, except in the endpoint, which must stay the one that the user agreed to."""
    return _without_blanks(expanded(values) | {BASE_URL: values.get(BASE_URL, "")})
