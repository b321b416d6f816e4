"""Making a case or a task fit to commit: no secrets, and no path that holds on one machine only."""

import re
from typing import Any

from thinkchain_tui.core.values import map_texts
from thinkchain_tui.workbench.shared import Shared

PROJECT = "<project>"


class Scrubber:
    """Takes secrets and the project's path out of a value, and can put the path back."""

    def __init__(self, shared: Shared) -> None:
        self._redacted = shared.redacted
        self._folder = str(shared.paths.project)
        self._project = re.compile(rf"(?<![\w.-]){re.escape(self._folder)}(?![\w-]|\.\w)")

    def scrubbed(self, value: Any) -> Any:
        return map_texts(lambda text: self._project.sub(PROJECT, text), self._redacted(value))

    def located(self, value: Any) -> Any:
        """With this machine's folder put back. A secret never is."""
        return map_texts(lambda text: text.replace(PROJECT, self._folder), value)
