import pytest

from tests.conftest import CLOSED_PORT
from tests.support.api import Reply as Scripted
from tests.support.api import call, event, reply_events, say, think
from tests.support.reading import assert_journal_matches_screen, heard, notices, records
from tests.support.rules import Refusal
from tests.support.waiting import until
from thinkchain_tui.core.events import Retrying
from thinkchain_tui.core.journal.records import Reply, Result

OVERLOADED = Refusal("Overloaded", 529, "overloaded_error")


async def test_passing_faults_are_retried_in_sight_and_leave_no_trace(api, project):
    api.script(
        OVERLOADED,
        Refusal("Slow down", 429, "rate_limit_error", retry_after=0.05),
        [think("Lost."), say("Lost."), "overloaded"],
        [call("think", thought="lost"), "hang up"],
        event("content_block_delta", index=7, delta={}),
        [say("Whole.")],
    )
    bench = await project.open()
    retries = heard(bench, Retrying)

    assert await bench.send("go") == "done"

    causes = ["overloaded (529)", "Rate limited", "broke off: Overloaded", "closed before", "malformed"]
    assert [cause in retry.reason for cause, retry in zip(causes, retries, strict=True)] == [True] * 5
    assert retries[1].seconds == 0.05
    assert all(request.body == api.requests[0].body for request in api.requests)
    assert [reply.content for reply in records(bench, Reply)] == [(say("Whole."),)]
    assert not records(bench, Result)
    assert_journal_matches_screen(bench)


async def test_retries_end_with_the_cause_and_the_turn_can_be_continued(api, project):
    api.script(*[OVERLOADED] * 6, [say("At last.")])
    bench = await project.open()

    assert await bench.send("go") == "failed"
    assert "Overloaded. Gave up after 6 attempts." in notices(bench)
    assert await bench.go_on() == "done"


async def test_an_endpoint_that_is_down_is_named(project):
    bench = await project.open(base_url=CLOSED_PORT)

    assert await bench.send("go") == "failed"
    assert f"The connection to {CLOSED_PORT} failed" in notices(bench)


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (Refusal("invalid x-api-key", 401, "authentication_error"), "Check ANTHROPIC_API_KEY"),
        (Refusal("prompt is too long: 1200000 tokens"), "/compact makes room"),
        (Refusal("tools.0.input_schema: unsupported"), "That is the tool createfolderstool"),
        (Refusal("Quota", 429, "rate_limit_error", retry_after=3600), "a wait of 3600 seconds"),
    ],
)
async def test_a_lasting_fault_is_not_retried_and_names_the_remedy(api, project, refusal, advice):
    api.script(refusal)
    bench = await project.open()

    assert await bench.send("go") == "failed"
    assert len(api.requests) == 1
    assert advice in notices(bench)


async def test_the_wait_before_a_retry_can_be_cancelled(api, project):
    api.script(Refusal("Slow down", 429, "rate_limit_error", retry_after=100), [say("Fine.")])
    bench = await project.open()
    retries, turn = heard(bench, Retrying), bench.send("go")
    await until(lambda: retries)

    bench.conversation.cancel()

    assert await turn == "cancelled"
    assert await bench.send("again") == "done"


async def test_a_whole_reply_is_kept_whatever_the_connection_does_next(api, project):
    def events_then_a_broken_line(request):
        return b"".join(reply_events(request, Scripted([say("Whole.")]))) + b"data: {"

    api.script(events_then_a_broken_line)
    bench = await project.open()

    assert await bench.send("go") == "done"
    assert len(api.requests) == 1
