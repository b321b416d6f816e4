"""What an imported conversation changes in the runs that go on from it."""

from dataclasses import replace

from thinkchain_tui.config.settings import Settings
from thinkchain_tui.core.journal.records import Import
from thinkchain_tui.toolbox.registry import FrozenSource
from thinkchain_tui.toolbox.tool import DEFINITION, NoCode, Tool
from thinkchain_tui.workbench.shared import Shared


class ImportedSetup:
    """Gives a run the system prompt and the tools that the conversation had where it was held."""

    def __init__(self, record: Import, shared: Shared) -> None:
        self._record, self._shared = record, shared
        self._first_prompts = {shared.consents.trusted: shared.settings.system_prompt}
        """The user's own, as it first was. Trusting the folder may change it, but that is no edit."""
        self.sources = [
            *shared.tools.sources,
            FrozenSource([Tool(spec, DEFINITION, NoCode()) for spec in record.tools], ()),
        ]
        """The file's definitions come last, so a tool of the project's wins as soon as it has loaded."""

    def settings(self) -> Settings:
        """The user's settings, with the file's system prompt and only those built-in tools that the file has."""
        own, record = self._shared.settings, self._record
        if record.system is None:
            return own
        return replace(
            own,
            system_prompt=own.system_prompt if self._user_chose_prompt() else record.system,
            builtin_tools=False,
            tools={spec.name: True for spec in record.tools} | own.tools,
        )

    def _user_chose_prompt(self) -> bool:
        """A prompt from a flag wins, as does one that was edited since the conversation was opened."""
        shared, prompt = self._shared, self._shared.settings.system_prompt
        is_edited = self._first_prompts.setdefault(shared.consents.trusted, prompt) != prompt
        return is_edited or shared.preferences.origin("system_prompt") == "this run"
