import os
import threading

from tests.support.api import call, say, think
from tests.support.rules import text_of
from tests.support.screen import on_screen
from tests.support.waiting import until


async def test_the_list_renames_deletes_and_restores_every_pane(api, project):
    api.script([think("Kept thought."), say("Kept answer")], [say("Other answer")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("about owls")
        await screen.send("/new")
        await screen.miss("Kept answer")
        await screen.turn("about bats")
        await screen.send("/resume")
        await screen.dialog("about owls", "claude-sonnet-5-6 · $0.003")
        await screen.press("ctrl+d")
        await screen.dialog("Delete for good?")
        await screen.press("y")
        await screen.miss("about bats")
        await screen.press("ctrl+r")
        await screen.dialog("A title")
        await screen.send("Night birds")
        await screen.miss("A title")
        await screen.see("Night birds")
        await screen.send("birds")
        await screen.see("Kept thought.", "Kept answer", "Turn 1")
    assert [each.title for each in screen.bench.shared.catalogue.summaries()] == ["Night birds"]


async def test_escape_twice_rewinds_offers_undo_and_keeps_the_old_branch(api, project, monkeypatch):
    monkeypatch.setattr("thinkchain_tui.ui.screens.main.DOUBLE_PRESS", 60)
    write = call("filecreatortool", files={"path": "made.txt", "content": "x"})
    api.script([say("First")], [write], [say("Old ending")], [say("New ending")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("one")
        await screen.turn("two")
        await screen.press("escape", "escape")
        await screen.dialog("Rewind to")
        await screen.press("enter")
        await screen.dialog("does not undo", "made.txt")
        await screen.press("y")
        await until(lambda: screen.main.prompt.draft == "two")
        await screen.turn(", edited")
        await screen.see("New ending")
        assert "Old ending" not in screen.text
        await screen.send("/branches")
        await screen.dialog("● 2  turn 2")
        await screen.press("up", "enter")
        await screen.see("Old ending")
    assert [text_of(message) for message in api.requests[-1].messages] == ["one", "First", "two, edited"]
    assert not (project.dir / "made.txt").exists()


async def test_a_retry_that_is_stopped_before_it_chooses_leaves_the_old_answer(api, project):
    gate = threading.Event()
    api.script([say("Good answer")], [think("Second thoughts."), gate])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("go")
        await screen.send("/retry")
        await screen.dialog("Second thoughts.")
        await screen.press("escape")
        await screen.see("the old attempt stands")
        await screen.press("escape")
        await screen.back()
        await screen.see("Good answer")
    gate.set()


async def test_renaming_an_old_conversation_does_not_make_it_the_latest(api, project):
    api.otherwise = [say("Ok")]
    bench = await project.open()
    await bench.send("older")
    older = bench.conversation.journal
    bench.new_conversation()
    await bench.send("newer")
    os.utime(older.path, (1, 1))

    bench.shared.catalogue.rename(older.id, "Renamed")

    assert [each.title for each in bench.shared.catalogue.summaries()] == ["newer", "Renamed"]
