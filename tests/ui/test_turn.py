import threading

from tests.support.api import call, say, think
from tests.support.rules import text_of
from tests.support.screen import on_screen
from tests.support.waiting import alive, until


async def test_thinking_shows_live_and_names_the_result_it_follows(api, project):
    project.tool("shout", "return kwargs['text'].upper()")
    gate = threading.Event()
    api.script([think("Early thought."), gate, call("shout", text="hi")], [think("Late thought."), say("All **done**")])
    async with on_screen(project.workbench()) as screen:
        await screen.send("go")
        await screen.see("Early thought.", "Esc stop")
        gate.set()
        await screen.see("Late thought.", "after shout", "HI", "All done", "1 call", "context 0%")


async def test_an_edit_from_the_browser_reloads_into_the_same_conversation(api, project, editor):
    project.tool("version", "return 'v1'")
    editor("v1", "v2")
    api.script([think("One."), call("version")], [say("First")], [think("Two."), call("version")], [say("Second")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("go")
        await screen.focus("tools")
        await screen.press("e")
        await screen.see("reloaded")
        await screen.press("escape")
        await screen.turn("again")
    assert [text_of(result) for result in api.requests[-1].results] == ["v1", "v2"]
    assert len(api.requests[-1].blocks("thinking")) == 2


async def test_escape_kills_the_tool_and_returns_queued_messages_to_the_prompt(api, project):
    project.tool("stuck", "Path('pid').write_text(str(os.getpid())); time.sleep(90)")
    api.script([call("stuck")])
    pid = project.dir / "pid"
    async with on_screen(project.workbench()) as screen:
        await screen.send("go")
        await until(lambda: pid.exists() and pid.read_text())
        await screen.send("and then this")
        await screen.see("queued 1")
        await screen.press("escape")
        await screen.see("interrupted", "Cancelled.")
        await until(lambda: not alive(pid.read_text()) and screen.main.prompt.draft == "and then this")
    assert len(api.requests) == 1


async def test_queued_messages_go_in_order_and_can_be_taken_back(api, project):
    gate = threading.Event()
    api.script([gate, say("One")], [say("Two")])
    async with on_screen(project.workbench()) as screen:
        await screen.type("first\rsecond\rthird\r")
        await screen.see("queued 2")
        await screen.press("up")
        gate.set()
        await screen.see("Two")
        assert screen.main.prompt.draft == "third"
    assert [text_of(message) for message in api.requests[-1].messages] == ["first", "One", "second"]


async def test_enter_on_the_timeline_opens_the_call_and_its_exact_request(api, project):
    project.tool("bad", "print('some noise'); raise ValueError('broken')")
    api.script([call("bad", text="given")], [say("Sorry")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("my question")
        await screen.focus("timeline")
        await screen.press("up", "enter")
        await screen.dialog('"text": "given"', "some noise", "Traceback", "ValueError: broken")
        await screen.press("left")
        await screen.see("POST /v1/messages", '"display": "summarized"')
        await screen.press("end")
        await screen.see('"text": "my question"')


async def test_markup_and_control_codes_stay_text_everywhere(api, project):
    odd = "[/x] [b list[int]"
    project.tool("echo", "return kwargs['text']", description=odd)
    api.script([think(f"t {odd}"), call("echo", text=f"a {odd} \x1b]0;x\x07")], [say(f"s {odd}")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn(f"p {odd}")
        await screen.see(f"p {odd}", f"t {odd}", f"a {odd}", f"s {odd}")
        assert "\x1b" not in screen.text
        await screen.send(f"/config max_steps {odd}")
        await screen.see(f"'{odd}'")
        await screen.send("/resume")
        await screen.dialog("Conversations", f"p {odd}")


async def test_a_long_turn_rings_the_bell_unless_that_is_off(api, project, monkeypatch):
    monkeypatch.setattr("thinkchain_tui.ui.screens.main.LONG_TURN", 0)
    api.otherwise = [say("Done")]
    async with on_screen(project.workbench()) as screen:
        rings = []
        monkeypatch.setattr(screen.app, "bell", lambda: rings.append(1))
        await screen.turn("go")
        screen.bench.shared.configure("bell", False)
        await screen.turn("again")
        assert rings == [1]
