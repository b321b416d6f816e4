"""What the processes of one run are given: its copy of the project, its variables and the sandbox's rules."""

import functools
import json
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import thinkchain_tui.worker
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.values import map_texts
from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.worker.confinement.rules import Rules

BOOT = str(Path(thinkchain_tui.worker.__file__).with_name("boot.py"))
NAME_THE_ENVIRONMENT = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX")


@dataclass(frozen=True)
class Isolation:
    """The model, the graders and the report know the project's own paths. Only the run's processes know the copy's."""

    root: Path
    """Holds every folder of the run."""
    project: Path
    copy: Path
    access: Access
    rules: Rules | None
    """None if the sandbox is switched off."""
    mark: int
    usual_variables: Mapping[str, str]
    own_variables: Mapping[str, str]

    @functools.cached_property
    def variables(self) -> dict[str, str]:
        """Those to set on top of the usual ones."""
        usual = self.usual_variables
        moved = {name: self.inward(value) for name, value in usual.items() if self._project_path.search(value)}
        return {name: value for name, value in moved.items() if name not in NAME_THE_ENVIRONMENT} | {
            **self.own_variables
        }

    @property
    def message(self) -> Json:
        """For a worker."""
        return {"view": [str(self.project), str(self.copy)], "rules": self.rules, "mark": self.mark}

    def opened(self, ports: Sequence[int], variables: Mapping[str, str]) -> "Isolation":
        """The same, with more variables, and with TCP ports that can be reached though the network cannot."""
        rules: Rules | None = self.rules and {**self.rules, "ports": list(ports)}
        return replace(self, rules=rules, own_variables={**self.own_variables, **variables})

    def command(self, words: Sequence[str]) -> list[str]:
        """Runs a program inside the run."""
        return confined(self.inward(list(words)), rules=self.rules, mark=self.mark)

    def inward(self, value: Any) -> Any:
        """With each path in the project leading into the copy."""
        return map_texts(lambda text: self._project_path.sub(lambda _: str(self.copy), text), value)

    def outward(self, value: Any) -> Any:
        return map_texts(lambda text: text.replace(str(self.copy), str(self.project)), value)

    @property
    def _project_path(self) -> re.Pattern[str]:
        return _whole(self.project, Path(self.usual_variables.get("PWD", "/")))


def confined(words: Sequence[str], *, rules: Rules | None, mark: int) -> list[str]:
    return [sys.executable, "-I", "-S", BOOT, "run", json.dumps({"rules": rules, "mark": mark}), *words]


@functools.cache
def _whole(folder: Path, working: Path) -> re.Pattern[str]:
    """Matches the folder's path, but not as part of a longer name or of another path.

    `working` is the working folder as the shell knows it, which may be by way of a link to that folder.
    """
    aliases = [
        each for each in (working, *working.parents) if each.is_absolute() and os.path.realpath(each) == str(folder)
    ]
    names = "|".join(re.escape(str(each)) for each in (*aliases, folder))
    return re.compile(rf"(?<![\w.-])(?:{names})(?![\w-]|\.\w)")
