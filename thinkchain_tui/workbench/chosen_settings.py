"""Which of the user's settings win over those that came with a conversation."""

from thinkchain_tui.config.settings import Settings
from thinkchain_tui.workbench.shared import Shared


class ChosenSettings:
    """Holds the name of each setting that a flag gave, or that was edited since the conversation was opened."""

    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._first = {shared.consents.trusted: shared.settings}

    @property
    def first(self) -> Settings:
        """The user's own, as they first were. Trusting the folder may change them, but that is no edit."""
        return self._first.setdefault(self._shared.consents.trusted, self._shared.settings)

    def __contains__(self, name: str) -> bool:
        shared = self._shared
        is_edited = getattr(self.first, name) != getattr(shared.settings, name)
        return is_edited or shared.preferences.origin(name) == "this run"
