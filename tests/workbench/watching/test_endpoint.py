import asyncio
import gzip
import json
import threading

import anthropic
import httpx2
import pytest

from tests.support.api import call, say, think
from tests.support.commands import perform
from tests.support.rules import Refusal
from tests.support.waiting import until
from thinkchain_tui.claude.endpoint import server
from thinkchain_tui.core.journal.records import Notice, Reply, Result, Trial
from thinkchain_tui.store.journal import read_journal

TOOLS = [{"name": "refund", "description": "Gives money back.", "input_schema": {"type": "object"}}]
ASKED = [{"role": "user", "content": "QUESTION"}]
BODY = {"model": "claude-sonnet-5", "max_tokens": 999, "system": "RULES", "tools": TOOLS, "messages": ASKED}
KEY = "agent-0wn-key-0123456789"


@pytest.fixture
async def bench(project, api):
    api.serves_whole_messages = True
    bench = await project.open()
    await bench.watch_agent([]).listen()
    return bench


@pytest.fixture
async def http(bench):
    async with httpx2.AsyncClient(base_url=bench.agent.route.url, headers={"x-api-key": KEY}) as client:
        yield client


def records(bench, kind):
    (watched,) = bench.agent.conversations.values()
    return [entry.record for entry in read_journal(watched.journal.path).entries if isinstance(entry.record, kind)]


def answering(reply, text="DONE"):
    result = {"type": "tool_result", "tool_use_id": reply["content"][-1]["id"], "content": text}
    said = {"role": "assistant", "content": reply["content"]}
    return BODY | {"messages": [*ASKED, said, {"role": "user", "content": [result]}]}


@pytest.mark.parametrize("stream", [True, False])
async def test_the_sdks_runner_is_one_conversation_and_its_key_is_never_stored(bench, api, project, stream):
    @anthropic.beta_async_tool
    async def refund() -> str:
        """Gives money back."""
        return f"refunded with {KEY}"

    api.strict = False  # the stand-in holds no threads
    api.script([call("refund")], [say("ANSWER")])
    async with anthropic.AsyncAnthropic(api_key=KEY, base_url=bench.agent.route.url) as client:
        await client.beta.messages.tool_runner(**BODY | {"tools": [refund]}, stream=stream).until_done()

    assert api.requests[1].body["thread"]["type"] == "continue" and {each.key for each in api.requests} == {KEY}
    first, second = records(bench, Reply)
    assert (first.change.system, second.content[0]["text"], bool(second.change)) == ("RULES", "ANSWER", False)
    assert first.usage.cost > 0 and records(bench, Result)[0].content[0]["text"] == "refunded with [redacted]"


async def test_bytes_headers_and_other_paths_pass_as_they_are(bench, http, api):
    raw = b': a comment\n\nevent: novel\ndata: {"type": "novel"}\n\n'
    api.script(raw, Refusal("SLOW DOWN", 429, "rate_limit_error", retry_after=7))
    streamed = await http.post("/messages?beta=true", json=BODY | {"stream": True}, headers={"x-team": "shop"})
    refused = await http.post("/v1/messages", json=BODY)

    assert (streamed.content, api.paths[0], api.headers[0]["x-team"]) == (raw, "/v1/messages?beta=true", "shop")
    assert (refused.status_code, refused.headers["retry-after"], len(api.requests)) == (429, "7", 2)
    assert (await http.get("/v1/models")).json()["data"]
    assert (await http.post("/v1/messages/count_tokens", json=BODY)).json()["input_tokens"]
    assert ["closed" in each.text or "SLOW DOWN" in each.text for each in records(bench, Notice)] == [True, True]


async def test_a_bad_request_gets_the_apis_own_error_and_the_endpoint_goes_on(bench, http, api, monkeypatch):
    monkeypatch.setattr(server, "MESSAGES_LIMIT", 2**20)
    zipped = {"content-encoding": "gzip"}
    answers = [
        await http.post("/v1/messages", content=b"{not json"),
        await http.post("/v1/messages", content=b"[]"),
        await http.post("/v1/messages", content=b"plain", headers=zipped),
        await http.post("/v1/messages", content=b" " * 2**21),
        await http.post("/v1/messages", content=gzip.compress(b" " * 2**26, 1), headers=zipped),
        await http.post(f"http://{server.HOST}:{bench.agent.route.port}/v1/messages", json=BODY),
    ]
    kinds = [(each.status_code, each.json()["type"], each.json()["error"]["type"]) for each in answers]
    assert kinds == [
        *[(400, "error", "invalid_request_error")] * 3,
        *[(413, "error", "request_too_large")] * 2,
        (404, "error", "not_found_error"),
    ]
    monkeypatch.setattr(server, "UPLOAD_LIMIT", 2**21)
    assert "limit of 2 MB" in (await http.post("/v1/messages/batches", content=b" " * 2**22)).text
    api.script([say("FINE")])
    assert (await http.post("/v1/messages", json=BODY)).is_success and len(api.paths) == 1


async def test_a_request_that_cannot_be_recorded_is_still_passed_on(bench, http, api, project):
    api.strict = False
    api.script([say("FINE")])
    assert (await http.post("/v1/messages", json=BODY | {"messages": [{"role": "novel", "content": "x"}]})).is_success
    assert "could not be recorded" in project.alerts[-1] and not bench.agent.conversations


async def test_a_reply_arrives_as_it_comes_and_an_agent_that_hangs_up_can_ask_again(bench, http, api):
    api.script([say("BEGUN"), held := threading.Event()], [say("WHOLE")])
    async with http.stream("POST", "/v1/messages", json=BODY | {"stream": True}) as response:
        async for chunk in response.aiter_bytes():
            if b"BEGUN" in chunk:
                await until(lambda: bench.agent.conversations)
                bench.open_watched(*bench.agent.conversations)
                assert bench.conversation.transcript.live_step.words == "BEGUN"
                break
    await until(lambda: records(bench, Notice))
    held.set()
    await http.post("/v1/messages", json=BODY)
    assert [step.words for step in bench.conversation.transcript.turns[0].steps] == ["WHOLE"]


async def test_an_endpoint_that_is_down_is_named(bench, http, api):
    api.close()
    answer = await http.post("/v1/messages", json=BODY)
    assert answer.status_code == 502 and api.url in answer.json()["error"]["message"]


async def test_a_step_is_sampled_and_retried_while_the_agent_goes_on(bench, http, api):
    thinking = {"thinking": {"type": "adaptive", "display": "summarized"}}
    api.script([think("HM"), call("refund")], [say("SAMPLED")], [call("refund")], [say("ANSWER")])
    first = (await http.post("/v1/messages", json=BODY | thinking)).json()
    bench.open_watched(*bench.agent.conversations)
    bench.descriptions["refund"] = "NEW."
    await perform(bench, "trials", "1")
    assert bench.conversation.transcript.turns[0].steps[0].calls[0].state == "running"
    await perform(bench, "retry")
    await http.post("/v1/messages", json=answering(first) | thinking)

    for sent in api.requests[1:3]:
        assert (sent.tools["refund"]["description"], sent.body["thinking"]) == ("NEW.", thinking["thinking"])
    assert [each.status for each in records(bench, Result)] == ["skipped", "ok"] and records(bench, Trial)
    assert len(bench.conversation.transcript.turns[0].steps) == 1, "the retry stays on screen"


async def test_a_sample_has_each_field_of_its_step_or_else_the_user_is_told(bench, http, api, project):
    api.strict, api.otherwise = False, [say("ANSWER")]
    fields = {"temperature": 0.5, "inference_geo": "us", "context_management": {"edits": []}}
    source = {"type": "text", "media_type": "text/plain", "data": "Ten days."}
    asked = [{"role": "user", "content": [{"type": "document", "source": source, "citations": {"enabled": True}}]}]
    body = BODY | fields | {"speed": "fast", "messages": asked}
    await http.post("/v1/messages", json=body, headers={"anthropic-beta": "context-management-2025-06-27"})
    (notice,) = records(bench, Notice)
    assert notice.text == "Skipped: 1 field (speed), 1 field (citations, of a document)."

    bench.open_watched(*bench.agent.conversations)
    await perform(bench, "trials", "1")
    assert fields.items() <= api.requests[-1].body.items()
    await perform(bench, "config", "model claude-opus-4-8")
    await perform(bench, "trials", "1")
    assert fields.keys() & api.requests[-1].body.keys() == {"inference_geo"}
    assert "without its temperature, context_management" in str(project.alerts)


async def test_many_conversations_at_once_stay_apart(bench, http, api):
    async def converse():
        first = (await http.post("/v1/messages", json=BODY)).json()
        await http.post("/v1/messages", content=json.dumps(answering(first)))

    api.otherwise = lambda request: [say("ANSWER")] if request.results else [call("refund")]
    await asyncio.gather(*(converse() for _ in range(4)))
    assert [each.steps for each in bench.agent.conversations.values()] == [2] * 4
