"""Puts a process into its run: the run's copy of the project, its mark, and the sandbox's rules."""

import json
import os
import resource
import signal
import sys
from typing import Any, NoReturn

from thinkchain_tui.worker.confinement import landlock, seatbelt, seccomp
from thinkchain_tui.worker.confinement.rules import Rules

MARK = 10
"""Linux's RLIMIT_LOCKS. It limits nothing, and every descendant inherits it, so it can say whose a process is."""
CANNOT_START = 126
PATHS_IN_ORDERS = ("sources", "roots", "folders", "entries", "entry")
PATHS_IN_ANSWERS = ("imported", "failure", "failures", "cause", "tools", "reads")


def enter(isolation: dict[str, Any]) -> None:
    """Raises OSError if the sandbox cannot be had."""
    if sys.platform == "linux":
        resource.setrlimit(MARK, (isolation["mark"], isolation["mark"]))
    if isolation["rules"]:
        confine(isolation["rules"])


def confine(rules: Rules) -> None:
    """The process must have one thread. Raises OSError if this system cannot hold the rules."""
    if sys.platform == "linux":
        seccomp.restrict(rules, landlock.restrict(rules))
    elif sys.platform == "darwin":
        seatbelt.restrict(rules)
    else:
        raise OSError(f"there is no sandbox for {sys.platform}")


def run_program(isolation: str, command: list[str]) -> NoReturn:
    """Become that program, inside the run."""
    try:
        enter(json.loads(isolation))
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(command[0], command)
    except OSError as error:
        print(f"{command[0]} could not be run: {error.strerror}" if error.errno else error, file=sys.stderr)
        sys.exit(CANNOT_START)


class View:
    """Translates paths between the project and a run's copy of it, so that the app knows only the project's."""

    def __init__(self, project: str = "", copy: str = "") -> None:
        self._project, self._copy = project, copy

    def inward(self, order: dict[str, Any]) -> dict[str, Any]:
        return order | {key: self.in_copy(order[key]) for key in PATHS_IN_ORDERS if self._copy and key in order}

    def outward(self, answer: dict[str, Any]) -> dict[str, Any]:
        return answer | {key: self._in_project(answer[key]) for key in PATHS_IN_ANSWERS if self._copy and key in answer}

    def in_copy(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.in_copy(key): self.in_copy(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.in_copy(each) for each in value]
        if isinstance(value, str) and (value == self._project or value.startswith(f"{self._project}/")):
            return self._copy + value.removeprefix(self._project)
        return value

    def _in_project(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._in_project(key): self._in_project(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._in_project(each) for each in value]
        return value.replace(self._copy, self._project) if isinstance(value, str) else value
