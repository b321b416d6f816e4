import pytest

from tests.support.commands import perform
from thinkchain_tui.commands.actions import split_command
from thinkchain_tui.core.display.plain_text import plain_text


@pytest.fixture
async def bench(project):
    return await project.open()


@pytest.fixture
def typed(bench):
    """What a slash command answers, as text."""

    async def answer(line, bench=bench):
        return plain_text(await perform(bench, *split_command(line)))

    return answer
