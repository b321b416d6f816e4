"""How this run was started."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Launch:
    settings: dict[str, Any] = field(default_factory=dict)
    """Flags that override a setting for this run."""
    resume: str | None = None
    """A conversation's id, or empty for the folder's latest."""
    trust: bool = False
    approve_all: bool = False
    demo: bool = False
    starts_servers: bool = True
    """Not for `serve`, which may itself be one of the configured MCP servers."""
