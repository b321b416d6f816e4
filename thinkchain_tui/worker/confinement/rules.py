"""The sandbox's rules, as the app sends them to a process."""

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
