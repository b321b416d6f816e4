"""Making a case fit to commit: no secrets, and no path that holds on one machine only."""

import re
from collections.abc import Callable
from typing import Any

from thinkchain_tui.workbench.bench import Workbench

REDACTED, PROJECT = "[redacted]", "<project>"
SECRET_NAME = re.compile(r"(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)($|_)", re.IGNORECASE)
SHORTEST_SECRET = 8
SECRET_SHAPES = (
    r"\bsk-[\w-]{20,}",
    r"\b(?:gh[pousr]|github_pat)_\w{20,}",
    r"\bxox[abprs]-[\w-]{10,}",
    r"\bAKIA[0-9A-Z]{16}\b",
    r"(?<=Bearer )[\w.~+/=-]{16,}",
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?",
)


class Scrubber:
    def __init__(self, bench: Workbench) -> None:
        named = (value.strip() for name, value in bench.environment.values.items() if SECRET_NAME.search(name))
        secrets = {*bench.environment.secrets(), *(value for value in named if len(value) >= SHORTEST_SECRET)}
        self._secret = re.compile("|".join([*map(re.escape, sorted(secrets, key=len, reverse=True)), *SECRET_SHAPES]))
        self._folder = str(bench.paths.project)
        self._project = re.compile(rf"(?<![\w.-]){re.escape(self._folder)}(?![\w-]|\.\w)")

    def scrubbed(self, value: Any) -> Any:
        return _each_text(value, lambda text: self._project.sub(PROJECT, self._secret.sub(REDACTED, text)))

    def located(self, value: Any) -> Any:
        """With this machine's folder put back. A secret never is."""
        return _each_text(value, lambda text: text.replace(PROJECT, self._folder))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
