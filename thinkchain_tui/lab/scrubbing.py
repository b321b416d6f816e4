"""Makes a value fit to keep or commit: no secrets, and no path that holds for one run or one machine only."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from thinkchain_tui.core.values import map_texts
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.workbench.shared import Shared


@dataclass(frozen=True, slots=True)
class Scrubber:
    """Takes secrets and paths out of a JSON value, and can put the paths back."""

    paths: dict[str, str]
    """By the placeholder that stands for it."""
    redacted: Callable[[Any], Any] = lambda value: value

    @classmethod
    def for_cases(cls, shared: Shared) -> "Scrubber":
        return cls({"<project>": str(shared.paths.project)}, shared.redacted)

    @classmethod
    def for_requests(cls, shared: Shared) -> "Scrubber":
        paths = {"<thinkchain:project>": str(shared.paths.project), "<thinkchain:home>": str(Path.home())}
        return cls(paths, shared.redacted)

    def enter(self, workspace: Workspace) -> None:
        """Adds a run's own folder, once it has one."""
        if workspace.isolation:
            self.paths["<thinkchain:run>"] = str(workspace.isolation.root)

    def scrubbed(self, value: Any) -> Any:
        names = {path: name for name, path in self.paths.items() if path != "/"}
        longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        whole = re.compile(rf"(?:(?<![\w.-])|(?<=\\[nrt]))(?:{longest_first})(?![\w-]|\.\w)")

        def name_paths(text: str) -> str:
            return whole.sub(lambda found: names[found[0]], text) if any(path in text for path in names) else text

        return map_texts(name_paths, self.redacted(value))

    def located(self, value: Any) -> Any:
        """With each path put back. A secret never is."""

        def locate(text: str) -> str:
            for name, path in self.paths.items():
                text = text.replace(name, path)
            return text

        return map_texts(locate, value)
