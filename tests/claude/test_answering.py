import asyncio

import anthropic
import pytest

from thinkchain_tui.claude.endpoint import answering
from thinkchain_tui.claude.endpoint.answering import ModelResponder
from thinkchain_tui.claude.endpoint.server import Endpoint
from thinkchain_tui.core.journal.records import Options, Reply, Usage
from thinkchain_tui.core.loop.ports import ModelError

ASKED = {"model": "claude-sonnet-5", "max_tokens": 99, "messages": [{"role": "user", "content": "Q"}]}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "refund", "input": {"id": 1}}
CONTENT = ({"type": "thinking", "thinking": "Hm.", "signature": "sig"}, {"type": "text", "text": "Now."}, CALL)


def reply(*content):
    stop_reason = "tool_use" if CALL in content else "end_turn"
    return Reply(Options("claude-sonnet-5", 99), content, stop_reason, 0, 0, Usage(7, 3))


class Model:
    """Gives each of its outcomes in turn, after `delay` seconds."""

    def __init__(self):
        self.outcomes, self.bodies, self.delay = [], [], 0

    async def __call__(self, request, body):
        self.bodies.append(body)
        await asyncio.sleep(self.delay)
        if isinstance(outcome := self.outcomes.pop(0), Exception):
            raise outcome
        return outcome


@pytest.fixture
async def served():
    async with (
        Endpoint() as endpoint,
        endpoint.route(ModelResponder(model := Model())) as route,
        anthropic.AsyncAnthropic(api_key=route.token, base_url=route.url, max_retries=0) as client,
    ):
        yield model, client


@pytest.mark.parametrize("is_slow", [False, True])
async def test_the_sdk_reads_the_same_reply_streamed_or_not(served, monkeypatch, is_slow):
    model, client = served
    monkeypatch.setattr(answering, "KEEP_ALIVE", 0.01 if is_slow else 30)
    model.outcomes, model.delay = [reply(*CONTENT)] * 2, 0.03 * is_slow
    whole = await client.messages.create(**ASKED)
    async with client.messages.stream(**ASKED) as stream:
        streamed = await stream.get_final_message()
    for message in (whole, streamed):
        assert tuple(block.model_dump(exclude_none=True) for block in message.content) == CONTENT
        assert (message.stop_reason, message.usage.input_tokens, message.usage.output_tokens) == ("tool_use", 7, 3)


async def test_the_model_gets_a_threads_whole_history(served):
    @anthropic.beta_async_tool
    async def refund(id: int) -> str:
        """Gives money back."""
        return "refunded"

    model, client = served
    model.outcomes = [reply(CALL), reply(CONTENT[1])]
    await client.beta.messages.tool_runner(**ASKED, system="RULES", tools=[refund]).until_done()
    first, second = model.bodies
    assert [message["role"] for message in second["messages"]] == ["user", "assistant", "user"]
    assert (second["system"], second["tools"]) == ("RULES", first["tools"]) and "thread" not in first | second


async def test_an_error_keeps_its_status_and_its_wait(served):
    model, client = served
    model.outcomes = [error := ModelError("Overloaded.", passing=True, retry_after=2)]
    error.status = 529
    with pytest.raises(anthropic.APIStatusError) as raised:
        await client.messages.create(**ASKED)
    assert (raised.value.status_code, raised.value.response.headers["retry-after"]) == (529, "2")
    assert raised.value.body["error"] == {"type": "overloaded_error", "message": "Overloaded."}


async def test_counts_and_models_need_no_model(served):
    _, client = served
    assert (await client.messages.count_tokens(model=ASKED["model"], messages=ASKED["messages"])).input_tokens
    assert (await client.models.retrieve(ASKED["model"])).id == ASKED["model"]
