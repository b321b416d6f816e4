"""What the search asks of the writer, and what it gets back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from thinkchain_tui.core.request.setup import Setup
from thinkchain_tui.lab.improve.failures import Seen


@dataclass(frozen=True, slots=True)
class Assignment:
    round: int
    subject: str
    """A tool, or the system prompt."""
    setup: Setup
    """With the rewrites that have been kept so far."""
    tools: Sequence[str]
    """The subject, if it is a tool, and then those that are confused with it or share its failed runs."""
    failures: Sequence[Seen]
    passes: Sequence[Seen]
    rejected: Sequence[Mapping[str, object]]
    """An account of each earlier rewrite that did not help."""


@dataclass(frozen=True, slots=True)
class Finding:
    """A fault that no wording can fix, as the writer sees it. Nothing has checked it."""

    kind: str
    problem: str
    file: str
    """From the project's folder. Empty for a tool with no source there."""
    line: int | None

    @property
    def place(self) -> tuple[str, str, int | str]:
        """The same for two reports of one fault."""
        return self.kind, self.file, self.line or self.problem


@dataclass(frozen=True, slots=True)
class Proposal:
    setup: Setup
    """As the writer would have it."""
    diagnosis: str = ""
    findings: Sequence[Finding] = ()
    fault: str = ""
    """Why there is no rewrite, if there is none."""
    is_past_words: bool = False
