"""Keys work while the app does something slow. Each test stops the slow step halfway, and types meanwhile."""

import pkgutil
import sys
import threading

import pytest

from tests.support.api import call, say
from tests.support.images import picture
from tests.support.reading import records
from tests.support.rules import text_of
from tests.support.screen import on_screen
from tests.support.waiting import PATIENCE, until
from thinkchain_tui.core.journal.records import Prompt, Undo

WRITE = call("filecreatortool", files=[{"path": "made.txt", "content": "new"}])


class Gate:
    """Makes a function wait until the gate opens. On the event loop, that wait would never end."""

    def __init__(self, monkeypatch):
        self._monkeypatch, self._reached, self._opened = monkeypatch, threading.Event(), threading.Event()
        self.open = self._opened.set

    def put_before(self, name):
        function = pkgutil.resolve_name(name := f"thinkchain_tui.{name}")
        self._reached.clear()
        self._opened.clear()

        def waiting(*arguments):
            assert threading.current_thread() is not threading.main_thread()
            self._reached.set()
            assert self._opened.wait(PATIENCE)
            return function(*arguments)

        self._monkeypatch.setattr(name, waiting)

    async def reached(self):
        await until(self._reached.is_set)


@pytest.fixture
def gate(monkeypatch):
    yield (gate := Gate(monkeypatch))
    gate.open()


def prompts(screen):
    return [turn.prompt.text for turn in screen.bench.conversation.transcript.turns]


async def test_while_an_image_is_scaled_esc_takes_the_prompt_back_and_a_second_prompt_keeps_its_turn(
    api, project, gate
):
    project.write("a.png", picture())
    api.script([say("One.")], [say("Two.")])
    gate.put_before("workbench.attachments.media_block")
    async with on_screen(project.workbench()) as screen:
        await screen.send("see @a.png please")
        await gate.reached()
        await screen.see("Attaching…")
        await screen.press("escape")
        await until(lambda: screen.main.prompt.draft == "see @a.png please")
        assert not screen.bench.conversation.tree.entries

        await screen.send("")
        await screen.send("and then")
        await screen.see("queued 1  and then")
        gate.open()
        await screen.see("Two.")
        assert prompts(screen) == ["see @a.png please", "and then"]
        assert "image" in [block["type"] for block in api.requests[0].messages[0]["content"]]


async def test_prompts_behind_one_that_is_taken_back_return_with_it_in_order(api, project, gate):
    project.write("a.png", picture())
    gate.put_before("workbench.attachments.media_block")
    async with on_screen(project.workbench()) as screen:
        await screen.send("see @a.png please")
        await gate.reached()
        for line in ("second", "/rename Mine", "third"):
            await screen.send(line)
        await screen.see("queued 1  second", "queued 2  third")
        await screen.press("escape")
        await until(lambda: screen.bench.conversation.tree.title == "Mine")
        assert screen.main.prompt.draft == "see @a.png please\n\nsecond\n\nthird"
        assert not prompts(screen)


async def test_a_prompt_whose_files_are_being_read_at_exit_is_the_next_draft(project, gate):
    project.write("a.png", picture())
    gate.put_before("workbench.attachments.media_block")
    async with on_screen(project.workbench()) as screen:
        await screen.send("see @a.png please")
        await gate.reached()
        await screen.send("second")
        screen.app.exit()
    gate.open()
    async with on_screen(project.workbench()) as screen:
        assert screen.main.prompt.draft == "see @a.png please\n\nsecond"


async def test_what_is_typed_while_a_conversation_opens_goes_to_that_conversation_in_order(api, project, gate):
    api.script([say("Earlier.")], [say("Later.")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("first")
        saved = screen.bench.conversation.journal.id
        await screen.send("/new")
        gate.put_before("store.catalogue.read_journal")
        await screen.send(f"/resume {saved}")
        await gate.reached()
        await screen.send("/rename Mine")
        await screen.send("second")
        await screen.type("a draft")
        await screen.see("Opening…", "a draft")
        gate.open()
        await screen.see("Earlier.", "Later.", "a draft")
        assert (prompts(screen), screen.bench.conversation.tree.title) == (["first", "second"], "Mine")


async def test_keys_work_while_a_long_conversation_is_rewound_and_drawn(api, project, gate, monkeypatch):
    monkeypatch.setattr("thinkchain_tui.core.conversation.MANY_ENTRIES", 4)
    monkeypatch.setattr("thinkchain_tui.ui.panes.transcript_pane.ITEMS_AT_ONCE", 2)
    api.otherwise = lambda request: [say(f"Answer to {text_of(request.messages[-1])}.")]
    async with on_screen(project.workbench()) as screen:
        for prompt in "abcde":
            await screen.turn(prompt)
        gate.put_before("core.conversation.fold")
        await screen.send("/rewind 5")
        await gate.reached()
        await screen.send("f")
        await screen.see("Reading the conversation…", "queued 1  f")
        gate.open()
        await screen.see(*(f"Answer to {prompt}." for prompt in "abcdf"), "Turn 5  f")
        assert prompts(screen) == list("abcdf")
        await screen.idle()

        drawn = screen.text
        screen.main.show_transcript()
        assert "Loading…" in screen.text
        await screen.miss("Loading…")
        assert all(screen.text.count(words) == drawn.count(words) for words in ("Answer to", "Turn "))


async def test_a_launch_lists_a_long_conversation_in_its_first_frame(project, monkeypatch):
    monkeypatch.setattr("thinkchain_tui.ui.panes.transcript_pane.ITEMS_AT_ONCE", 1)
    monkeypatch.setattr("thinkchain_tui.ui.panes.transcript_pane.hint", pytest.fail)  # which would say "Loading…"
    bench = project.workbench()
    for text in ("first", "second", "third"):
        bench.conversation.save(Prompt(text))
    async with on_screen(bench) as screen:
        await screen.see("❯ first", "❯ third")


async def test_keys_work_while_a_long_history_is_encoded(api, project, gate, monkeypatch):
    monkeypatch.setattr("thinkchain_tui.claude.transport.client.MANY_MESSAGES", 0)
    gate.put_before("claude.transport.bodies.as_bytes")
    api.script([say("Sent.")])
    async with on_screen(project.workbench()) as screen:
        await screen.send("go")
        await gate.reached()
        await screen.type("a draft")
        await screen.see("a draft")
        gate.open()
        await screen.see("Sent.")


async def test_files_are_read_for_a_checkpoint_an_undo_and_an_export_while_keys_work(api, project, gate):
    api.script([WRITE], [say("Made.")], [say("Noted.")], [say("Afterwards.")])
    async with on_screen(project.workbench()) as screen:
        gate.put_before("toolbox.calls.running.fingerprint")
        await screen.send("make it")
        await gate.reached()
        gate.open()
        await screen.idle()

        gate.put_before("store.checkpoints.fingerprint")
        await screen.send("/undo")
        await gate.reached()
        await screen.press("escape")  # an undo is all or nothing, so it goes on
        await screen.send("well?")
        await screen.see("Undoing…", "queued 1  well?")
        gate.open()
        await screen.see("Noted.")
        await screen.idle()
        assert not (project.dir / "made.txt").exists()
        assert "I undid" in "".join(map(text_of, api.requests[-1].messages))

        gate.put_before("commands.handlers.export.export")
        await screen.send("/export out.md")
        await gate.reached()
        await screen.turn("go on")
        gate.open()
        await screen.see("Exported to out.md")
        assert "Noted." in (exported := (project.dir / "out.md").read_text()) and "go on" not in exported


async def test_an_undo_that_is_under_way_at_exit_is_finished_and_recorded(api, project, gate):
    api.script([WRITE], [say("Made.")])
    bench = project.workbench()
    async with on_screen(bench) as screen:
        await screen.turn("make it")
        gate.put_before("store.checkpoints.fingerprint")
        await screen.send("/undo")
        await gate.reached()
        close = bench.close
        bench.close = lambda: gate.open() or close()
    assert [each.paths for each in records(await project.open(resume=""), Undo)] == [("made.txt",)]


@pytest.mark.parametrize("command", ["/eval", "/improve"])
async def test_the_wait_before_a_question_is_shown_and_esc_ends_it(api, project, shop, gate, monkeypatch, command):
    shop.write({split: {"calls": [], "stop": "first_call", "split": split} for split in ("train", "test")})
    gate.put_before("lab.evals.planning.inputs_of")
    rings = []
    async with on_screen(project.workbench(yes=False)) as screen:
        monkeypatch.setattr(screen.app, "bell", lambda: rings.append(1))
        monkeypatch.setattr("thinkchain_tui.ui.screens.main.LONG_TURN", 0)
        await screen.send(command)
        await gate.reached()
        await screen.see("Preparing…")
        await screen.press("escape")
        await screen.see("Stopped preparing.")

        gate.open()
        await screen.send(command)
        await screen.dialog("Go ahead?")
        await screen.press("n")
        await screen.see("Not approved")
        await screen.miss("Preparing…")
        assert not rings and not api.requests


async def test_the_wait_for_the_lab_to_load_is_shown(project, gate, monkeypatch):
    monkeypatch.delitem(sys.modules, "thinkchain_tui.commands.handlers.evals", raising=False)
    gate.put_before("commands.dispatch.import_module")
    async with on_screen(project.workbench()) as screen:
        await screen.send("/eval")
        await gate.reached()
        await screen.see("Preparing…")
        gate.open()
        await screen.see("There is no suite")
