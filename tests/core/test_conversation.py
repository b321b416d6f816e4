import asyncio

from thinkchain_tui.core.conversation import Conversation
from thinkchain_tui.core.events import StepStarted
from thinkchain_tui.core.journal.records import Options, Prompt


async def test_a_step_that_streams_from_elsewhere_outlasts_a_hold():
    conversation = Conversation.unsaved([Prompt("Hello.")])
    conversation.emit(StepStarted(Options("model", 99), 0))
    await conversation.hold("preparing", lambda: asyncio.sleep(0), is_stoppable=True)
    assert len(conversation.transcript.turns[0].steps) == 1
