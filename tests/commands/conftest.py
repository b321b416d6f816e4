import pytest

from thinkchain_tui.commands.actions import find_action, split_command
from thinkchain_tui.commands.handlers import perform
from thinkchain_tui.core.display.plain_text import plain_text


@pytest.fixture
async def bench(project):
    return await project.open()


@pytest.fixture
def typed(bench):
    """What a slash command answers, as text."""

    async def answer(line, bench=bench):
        word, argument = split_command(line)
        return plain_text(await perform(bench, find_action(word).name, argument))

    return answer
