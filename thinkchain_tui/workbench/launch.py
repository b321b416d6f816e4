"""How this run was started."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from thinkchain_tui.toolbox.access import Access


@dataclass(frozen=True, slots=True)
class ModelNotes:
    """What the front ends say of a model that only stands in for Claude. For a real one, all are empty."""

    label: str = ""
    """Beside the model's name."""
    endpoint: str = ""
    caveat: str = ""
    """Under every figure."""
    welcome: str = ""
    suggestions: Sequence[str] = ()
    """Prompts that it can answer."""
    hint: str = ""
    """What to do after those."""
    refusals: Mapping[str, str] = field(default_factory=dict)
    """By command, why it cannot be used."""


@dataclass(frozen=True, slots=True)
class Launch:
    settings: dict[str, Any] = field(default_factory=dict)
    """Flags that override a setting for this run."""
    resume: str | None = None
    """A conversation's id, or empty for the folder's latest."""
    trust: bool = False
    approve_all: bool = False
    notes: ModelNotes = field(default_factory=ModelNotes)
    is_temporary: bool = False
    """The folder and its conversations go when the app ends."""
    starts_servers: bool = True
    """Not for `serve`, which may itself be one of the configured MCP servers."""
    sandbox: bool = True
    """Only --no-sandbox switches it off."""
    loading: "Access | None" = None
    """For a command that only evaluates: what the project's code may reach while it loads, in the sandbox."""
