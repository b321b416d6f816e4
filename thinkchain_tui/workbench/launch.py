"""How this run was started."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from thinkchain_tui.toolbox.access import Access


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
    sandbox: bool = True
    """Only --no-sandbox switches it off."""
    loading: "Access | None" = None
    """For a command that only evaluates: what the project's code may reach while it loads, in the sandbox."""
