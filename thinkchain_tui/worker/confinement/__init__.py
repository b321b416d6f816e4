"""Confines a process, and all that it starts, to the sandbox's rules. There is no way back."""

import sys
from typing import TypedDict


class Rules(TypedDict):
    """What a run's processes may do. Every path is absolute, and holds no link."""

    writable: list[str]
    hidden: list[str]
    """These cannot be read. All else can."""
    readable: list[str]
    """Exceptions, at or beneath a hidden path."""
    network: bool
    ports: list[int]
    """TCP ports that can be reached though the network cannot."""


def confine(rules: Rules) -> None:
    """The process must have one thread. Raises OSError if this system cannot hold the rules."""
    if sys.platform == "linux":
        from thinkchain_tui.worker.confinement import landlock, seccomp

        version = landlock.restrict(rules)
        seccomp.restrict(rules, version)
    elif sys.platform == "darwin":
        from thinkchain_tui.worker.confinement import seatbelt

        seatbelt.restrict(rules)
    else:
        raise OSError(f"there is no sandbox for {sys.platform}")
