"""Ordinary keys, pressed just as something else happens."""

import asyncio
import sys
import threading

import pytest
from textual import events
from textual.geometry import Region

from tests.support.api import call, say
from tests.support.rules import Refusal, text_of
from tests.support.screen import on_screen
from tests.support.waiting import until
from tests.toolbox.mcp.setups import configure, rough
from tests.ui.stage import staged
from thinkchain_tui.ui.memory import Memory
from thinkchain_tui.ui.screens.run_tool import RunToolDialog
from thinkchain_tui.ui.widgets.fields.text_box import TextBox

CHOICES = {"type": "object", "properties": {"unit": {"enum": ["m", "ft"]}, "deep": {"type": "boolean"}}}
WAITS = "import os, time\nopen('waiting', 'a').write('x')\nwhile not os.path.exists('go-on'): time.sleep(0.01)\n"


def post_keys(screen, *names):
    for name in names:
        screen.app.post_message(events.Key(name, None))


async def turns_of_the_loop(count):
    for _ in range(count):
        await asyncio.sleep(0)


async def a_dialog_is_pushed(screen):
    while screen.app.screen is screen.main:
        await asyncio.sleep(0)


@pytest.fixture
def slow_editor(project, monkeypatch):
    script = project.write("editor.py", f"import os; os.chdir({str(project.dir)!r})\n{WAITS}")
    monkeypatch.setenv("VISUAL", f"{sys.executable} {script}")
    yield
    (project.dir / "go-on").touch()


async def test_the_editor_opens_once_and_gives_back_the_draft_beside_what_was_queued(api, project, slow_editor):
    gate = threading.Event()
    api.script(lambda request: gate.wait(60) and Refusal("No.", 403, "permission_error"))
    async with on_screen(project.workbench()) as screen:
        await screen.type("go\rqueued words\rmy draft")
        await screen.see("queued 1")
        post_keys(screen, "ctrl+g", "ctrl+g")
        await until((project.dir / "waiting").exists)
        gate.set()
        await until(lambda: not screen.main.queued)
        (project.dir / "go-on").touch()
        await until(lambda: not list(project.paths.conversations.glob("prompt-*")))
        assert screen.main.prompt.draft == "my draft\n\nqueued words"
        assert (project.dir / "waiting").read_text() == "x"


async def test_a_second_instance_leaves_alone_the_draft_that_an_editor_has(project, slow_editor):
    async with on_screen(project.workbench()) as screen:
        await screen.type("my draft")
        post_keys(screen, "ctrl+g")
        await until((project.dir / "waiting").exists)
        (file,) = project.paths.conversations.glob("prompt-*.md")
        file.write_text("my draft, rewritten")
        assert Memory(project.paths, lambda value: value).draft == ""
        (project.dir / "go-on").touch()
        await until(lambda: screen.main.prompt.draft)
        assert screen.main.prompt.draft == "my draft, rewritten"


async def test_the_draft_outlives_quitting_while_an_earlier_prompt_is_recalled(api, project):
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("sent before")
        await screen.type("half a thought")
        await screen.press("up")
        await until(lambda: screen.main.prompt.text == "sent before")
    async with on_screen(project.workbench()) as screen:
        assert screen.main.prompt.draft == "half a thought"


async def test_a_paste_reaches_the_draft_from_a_pane_and_from_an_approval_that_has_just_opened(
    api, project, monkeypatch
):
    monkeypatch.setattr("thinkchain_tui.ui.screens.dialog.GUARD_SECONDS", 60)
    project.tool("mine", "return 'x'")
    api.script([call("mine")])
    async with on_screen(project.workbench(yes=False)) as screen:
        await screen.focus("conversation")
        await screen.paste("go")
        await screen.send("")
        await screen.see("Run mine?")
        await screen.paste("pasted")
        await until(lambda: screen.main.prompt.draft == "pasted")


@pytest.mark.parametrize("command", ["/retry", "/trials 2"])
async def test_an_experiment_that_waited_for_a_tool_sends_nothing_once_the_conversation_has_changed(
    api, project, command
):
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("go")
        project.write("tools/slow.py", WAITS + project.tool("slow", "return 'x'").read_text())
        await until((project.dir / "waiting").exists)
        first, head = screen.bench.conversation, screen.bench.conversation.tree.head
        await screen.send(command)
        await screen.send("/new")
        await until(lambda: screen.bench.conversation is not first)
        (project.dir / "go-on").touch()
        await screen.see("The conversation changed")
        assert (len(api.requests), first.tree.head, screen.bench.conversation.tree.head) == (1, head, None)


async def test_retry_from_a_steps_details_retries_that_step_though_later_turns_have_come(api, project):
    gate = threading.Event()
    api.script([say("A1")], [gate, say("A2")], [say("A3")], [say("Again")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("first")
        await screen.type("second\rthird\r")
        await screen.see("queued 1")
        await screen.focus("timeline")
        await screen.press("home", "enter")
        await screen.dialog("Turn 1 · step 1")
        gate.set()
        await until(lambda: len(api.requests) == 3 and not screen.bench.conversation.activity)
        await screen.press("r")
        await until(lambda: len(api.requests) == 4)
        assert text_of(api.requests[3].messages[-1]) == "first"


async def test_a_drag_ends_when_a_dialog_takes_the_mouse(api, project):
    api.script([say("line\n\n" * 100)])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("go")
        pane = screen.main.conversation
        await screen.pilot.mouse_down(pane, (5, 10))
        await screen.pilot.hover(offset=(5, 0))
        await until(lambda: not pane.viewport.at_end)
        await screen.press("f1")
        await screen.dialog("Help")
        await until(lambda: pane._drag_timer is None)


async def test_a_turn_can_be_cancelled_at_any_moment_of_its_breakpoints_opening(api, project):
    project.tool("choosy", "return kwargs", input_schema=CHOICES)
    api.otherwise = [call("choosy", unit="m")]
    async with on_screen(project.workbench(), (80, 24)) as screen:
        screen.bench.breakpoints.add("choosy")
        for delay in range(0, 24, 2):
            turn = screen.bench.send("go")
            await a_dialog_is_pushed(screen)
            await turns_of_the_loop(delay)
            screen.bench.conversation.cancel()
            assert await turn == "cancelled"
            await screen.back()


async def test_a_form_that_is_sent_as_it_changes_its_view_keeps_its_values(project):
    project.tool("choosy", "return kwargs", input_schema=CHOICES)
    async with on_screen(project.workbench(), (80, 24)) as screen:
        await screen.app.push_screen(dialog := RunToolDialog(screen.bench, "choosy", {"unit": "m"}))
        await screen.dialog("Run choosy")
        form = dialog.query_one("SchemaForm")
        for _ in range(2):  # to JSON, and back
            switch = asyncio.create_task(form.action_switch_view())
            while not switch.done():
                assert form.values() == {"unit": "m"}
                await asyncio.sleep(0)


async def test_a_text_box_that_has_just_been_removed_is_drawn_blank():
    async with staged(box := TextBox("words")):
        await box.remove()
        assert [strip.text for strip in box.render_lines(Region(0, 0, 5, 1))] == ["     "]


async def test_a_page_whose_server_is_removed_as_it_opens_says_so(project):
    configure(project, shop=rough())
    async with on_screen(project.workbench()) as screen:
        await screen.see("13 mcp")
        screen.main.perform("servers", "shop")
        await a_dialog_is_pushed(screen)
        configure(project)
        screen.bench.shared.apply_settings()  # as the watcher would
        await screen.dialog("no MCP server")
