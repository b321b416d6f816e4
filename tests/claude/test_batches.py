import pytest

from tests.support.api import call, say, think
from tests.support.batches import Expiry
from tests.support.rules import Refusal
from thinkchain_tui.claude import batches as module
from thinkchain_tui.claude.batches import Batches, parts
from thinkchain_tui.core.journal.records import Prompt, SetupChange
from thinkchain_tui.core.loop.ports import ModelError
from thinkchain_tui.core.request.building import next_request
from thinkchain_tui.core.request.history import History


@pytest.fixture
def shared(project):
    return project.workbench(model="claude-haiku-4-5").shared


@pytest.fixture
async def batches(shared):
    return await Batches.of(shared.service)


def asking(shared, *prompts):
    options = shared.options()[0]
    return {f"r{n}": next_request(History([Prompt(text)]), options, SetupChange()) for n, text in enumerate(prompts)}


async def submitted(batches, requests):
    return [(await batches.submit(part), list(part.entries)) for part in parts(requests)]


async def outcomes(batches, batch, requests):
    return await batches.results(batch.id, requests)


async def test_a_batched_reply_is_the_streamed_one_at_half_price(api, shared, batches):
    api.otherwise = [think("Hm."), say("One\u2028line."), call("tool", n=1)]
    requests = asking(shared, "go")
    direct = shared.service.model(lambda: shared.settings).exchange(requests["r0"], lambda event: None)
    await direct.complete()

    ((batch, names),) = await submitted(batches, requests)
    reply = (await outcomes(batches, batch, requests))["r0"]

    assert (names, api.requests[1].betas) == (["r0"], api.requests[0].betas)
    assert reply.content[:2] == direct.reply().content[:2]
    assert (reply.content[2]["input"], reply.stop_reason) == ({"n": 1}, "tool_use")
    assert reply.usage.cost == pytest.approx(direct.reply().usage.cost / 2)


async def test_each_failed_entry_says_whether_to_send_it_again(api, shared, batches):
    api.script(Expiry(), Refusal("Busy", 529, "overloaded_error"), Refusal("prompt is too long"), [say("Fine.")])
    requests = asking(shared, *"abcd")
    ((batch, _),) = await submitted(batches, requests)

    found = await outcomes(batches, batch, asking(shared, *"abcde"))

    assert [found[name].passing for name in ("r0", "r1", "r2")] == [True, True, False]
    assert "too long" in str(found["r2"]) and "r4" not in found
    assert found["r3"].content == (say("Fine."),)


async def test_a_batch_in_progress_can_be_followed(api, shared, batches):
    api.otherwise, api.batches.hold, requests = [say("Hi.")], True, asking(shared, "a", "b")
    ((batch, _),) = await submitted(batches, requests)
    state = await batches.state(batch.id)
    assert (state.has_ended, state.size) == (False, 2)

    api.batches.release()
    assert (await batches.state(batch.id)).has_ended


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 2), ("MOST_BYTES", 5000)])
async def test_requests_are_split_at_the_limits(api, shared, batches, monkeypatch, limit, value):
    monkeypatch.setattr(module, limit, value)
    api.otherwise = [say("Hi.")]

    sent = await submitted(batches, asking(shared, *["é" * 1000] * 5))

    assert [names for _, names in sent] == [["r0", "r1"], ["r2", "r3"], ["r4"]]
    assert max(int(headers["content-length"]) for headers in api.headers) <= 5000


@pytest.mark.parametrize(("status", "passing"), [(429, True), (529, True), (504, False)])
async def test_a_submission_is_worth_repeating_only_if_it_surely_failed(api, shared, batches, status, passing):
    api.batches.faults.append(Refusal("No", status, "api_error"))

    with pytest.raises(ModelError) as raised:
        await submitted(batches, asking(shared, "a"))

    assert raised.value.passing == passing
