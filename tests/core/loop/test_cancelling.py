import asyncio

from tests.support.api import call, say, think
from tests.support.reading import assert_journal_matches_screen, heard, records, statuses
from tests.support.rules import text_of
from tests.support.waiting import alive, until
from thinkchain_tui.core.events import Event, Saved, WorkEnded
from thinkchain_tui.core.journal.records import Reply, Result

HANG = """
    import subprocess
    child = subprocess.Popen(["sleep", "600"])
    Path("draft").write_text(f"{os.getpid()} {child.pid}")
    Path("draft").rename("pids")
    time.sleep(600)
"""


async def test_a_turn_cancelled_at_any_event_leaves_a_history_the_api_accepts(api, project):
    project.tool("write", "return 'written'")
    calls = [call("think", thought="a"), call("think", thought="b"), call("write")]
    api.otherwise = lambda request: (
        [think("Hm."), say("So."), *calls] if request.messages[-1]["content"] == [say("go")] else [say("Done.")]
    )
    bench = await project.open()
    events, moment = heard(bench, Event), None
    bench.listen(lambda event: len(events) == moment and bench.conversation.cancel())
    await bench.send("go")

    outcomes = []
    for moment in range(2, len(events)):  # noqa: B007 (the listener reads it)
        bench.new_conversation()
        events.clear()
        outcomes.append(await bench.send("go"))
        assert not bench.conversation.history.open_calls
        events.extend([None] * 1000)
        assert await bench.send("again") == "done"
        assert_journal_matches_screen(bench)

    assert outcomes.count("cancelled") > 20
    assert "failed" not in outcomes


async def test_cancelling_mid_call_keeps_finished_results_and_kills_the_tool_and_its_children(api, project):
    project.tool("hang", HANG, read_only=True)
    api.script([call("think", thought="kept"), call("hang"), call("createfolderstool", folder_paths=["x"])])
    api.script([say("Fine.")])
    bench = await project.open()
    turn = bench.send("go")
    await until(lambda: (project.dir / "pids").exists() and statuses(bench))

    bench.conversation.cancel()
    bench.conversation.cancel()

    assert await turn == "cancelled"
    await until(lambda: not any(map(alive, (project.dir / "pids").read_text().split())))
    ended = {result.name: result.status for result in records(bench, Result)}  # saved in the order in which they end
    assert ended == {"think": "ok", "hang": "interrupted", "createfolderstool": "skipped"}
    assert await bench.send("again") == "done"
    kept, interrupted, skipped = map(text_of, api.requests[1].results)
    assert (kept, "outcome is unknown" in interrupted, "Not run" in skipped) == ("kept", True, True)


async def test_cancelling_mid_stream_keeps_what_was_said_and_runs_no_call(api, project, gate):
    api.script([think("Hm."), say("So far"), call("think", thought="x"), gate], [say("Fine.")])
    bench = await project.open()
    turn = bench.send("go")
    await until(lambda: (step := bench.conversation.transcript.live_step) and step.calls and step.calls[0].ended)

    bench.conversation.cancel()

    assert await turn == "cancelled"
    assert (records(bench, Reply)[0].stop_reason, statuses(bench)) == ("cancelled", ["skipped"])
    assert await bench.send("again") == "done"
    assert say("So far") in api.requests[1].messages[1]["content"]


async def test_cancelling_while_the_user_is_asked_closes_the_question(api, project):
    class Undecided:
        state = ""

        async def approve(self, question):
            self.state = "open"
            try:
                await asyncio.Event().wait()
            finally:
                self.state = "closed"

    api.script([call("filecontentreadertool", file_paths=[str(project.write(".env", "A=1"))])])
    bench = await project.open(yes=False, person=(person := Undecided()))
    states_at_the_end = []
    bench.listen(lambda event: isinstance(event, WorkEnded) and states_at_the_end.append(person.state))
    turn = bench.send("go")
    await until(lambda: person.state)

    bench.conversation.cancel()

    assert await turn == "cancelled"
    assert states_at_the_end == ["closed"]


async def test_a_cancelled_side_call_saves_nothing_after_the_turn_has_ended(api, project, gate):
    api.script([say("Half an analysis"), gate])
    bench = await project.open(think_first=True)
    events, turn = heard(bench, Event), bench.send("go")
    await until(lambda: "BlockEnded" in repr(events))

    bench.conversation.cancel()

    assert await turn == "cancelled"
    await bench.close()
    assert isinstance([event for event in events if isinstance(event, Saved | WorkEnded)][-1], WorkEnded)
    assert bench.conversation.tree.spent.input == 1000
    assert_journal_matches_screen(bench)
