"""What a survey finds."""

from dataclasses import dataclass
from pathlib import Path

from thinkchain_tui.config.settings import DispatchedSource
from thinkchain_tui.core.journal.records import Json


@dataclass(frozen=True, slots=True)
class SourceFind:
    """An item for the `sources` setting."""

    source: str | DispatchedSource
    tool_names: frozenset[str] = frozenset()
    """Those that can be told without running it."""
    lacks_code: bool = False
    """It is a list of definitions, and nothing in its file takes their calls."""

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else self.source.definitions


@dataclass(frozen=True, slots=True)
class ServerFind:
    """An entry for mcp_config.json."""

    name: str
    entry: Json
    advice: str = ""
    """What the user must do before it can start."""
    code: frozenset[Path] = frozenset()
    """The Python files that it runs, whose tools need no listing of their own."""


@dataclass(frozen=True, slots=True)
class PassedOver:
    """Something that seems to hold tools, but that is not listed."""

    place: str
    reason: str


Find = SourceFind | ServerFind | PassedOver
