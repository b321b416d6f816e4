"""Someone at the keyboard, with prepared answers."""

import contextlib

from thinkchain_tui.toolbox.user_prompts import Intervention, Verdict


class ScriptedPerson:
    """Denies, declines and lets paused calls through, once its answers have run out."""

    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def approve(self, question):
        return self._answer(question, Verdict(False))

    async def fill_in(self, title, message, schema):
        return self._answer((title, message, schema), None)

    async def intervene(self, tool, arguments):
        return self._answer((tool, arguments), Intervention(arguments))

    @contextlib.asynccontextmanager
    async def debugger(self, tool):
        async def read_line(output):
            return self._answer(output, None)

        yield read_line

    def _answer(self, question, otherwise):
        self.asked.append(question)
        return self.answers.pop(0) if self.answers else otherwise
