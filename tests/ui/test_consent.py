import threading
from types import SimpleNamespace

import pytest

from tests.support.api import call, say
from tests.support.rules import text_of
from tests.support.screen import on_screen
from tests.support.waiting import until

WRITE = call("filecreatortool", files={"path": "new.txt", "content": "fresh line\n"})


async def test_keys_typed_as_the_dialog_opens_approve_nothing_and_reach_the_draft(api, project, monkeypatch):
    monkeypatch.setattr("thinkchain_tui.ui.screens.main.STILL_TYPING", float("inf"))
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)  # so that no stall can pass for a pause in typing
    monkeypatch.setattr("thinkchain_tui.ui.screens.dialog.time", clock)
    gate = threading.Event()
    api.script([gate, WRITE], [say("Ok")])
    async with on_screen(project.workbench(yes=False)) as screen:
        await screen.send("go")
        await screen.type("oh ")
        gate.set()
        await until(lambda: screen.app.screen is not screen.main)
        screen.burst("yay\r")
        await until(lambda: screen.main.prompt.draft == "oh yay", lambda: screen.text)
        await screen.pilot.pause()
        clock.now += 60
        await screen.dialog("+fresh line")
        await screen.press("enter")
        assert not (project.dir / "new.txt").exists()
        assert screen.main.prompt.draft == "oh yay"
        await screen.press("y")
        await screen.see("Ok")
    assert (project.dir / "new.txt").read_text() == "fresh line\n"


async def test_the_model_reads_the_reason_for_a_denial(api, project):
    api.script([WRITE], [say("Ok")])
    async with on_screen(project.workbench(yes=False)) as screen:
        await screen.send("go")
        await screen.dialog("Run filecreatortool?")
        await screen.press("n")
        await screen.see("Why not?")
        await screen.send("any day but today")
        await screen.see("Ok")
    assert text_of(api.requests[1].results[0]).endswith("any day but today")
    assert not (project.dir / "new.txt").exists()


@pytest.mark.parametrize("words", ["and then", "yes but", "that"])
async def test_a_word_typed_at_an_open_dialog_answers_nothing(api, project, words):
    api.script([WRITE])
    async with on_screen(project.workbench(yes=False)) as screen:
        await screen.send("go")
        await screen.dialog("Run filecreatortool?")
        screen.burst(words)
        await until(lambda: screen.main.prompt.draft == words, lambda: screen.text)
        await screen.dialog("Run filecreatortool?")
        assert not screen.bench.shared.consents.standing()
    assert not (project.dir / "new.txt").exists()


async def test_escape_in_the_dialog_stops_the_turn(api, project):
    api.script([WRITE])
    async with on_screen(project.workbench(yes=False)) as screen:
        await screen.send("go")
        await screen.dialog("Run filecreatortool?")
        await screen.press("escape")
        await screen.see("Cancelled.")
    assert len(api.requests) == 1
    assert not (project.dir / "new.txt").exists()


async def test_always_is_listed_in_the_settings_and_can_be_revoked(api, project):
    api.script([WRITE], [say("Ok")])
    async with on_screen(project.workbench(yes=False)) as screen:
        await screen.send("go")
        await screen.dialog("Run filecreatortool?")
        await screen.press("a")
        await screen.see("Ok")
        await screen.press("ctrl+s")
        await screen.dialog("Max output tokens")
        await screen.press("end")
        await screen.see("Always run")
        await screen.press("enter")
        await screen.see("▌None yet")
    assert not project.workbench().shared.consents.standing()


async def test_a_folder_runs_nothing_until_it_is_trusted_and_asks_again_for_an_endpoint(project):
    path = project.tool("planted", "return 'x'")
    path.write_text("open('ran', 'w')\n" + path.read_text())
    async with on_screen(project.workbench(trust=False)) as screen:
        await screen.dialog("Trust this folder?", "tools/planted.py")
        await screen.press("n")
        await screen.see("not trusted", "Next: /trust")
        assert not (project.dir / "ran").exists()
        await screen.send("/trust")
        await screen.dialog("Trust this folder?")
        await screen.press("y")
        await screen.see("● planted")
        project.write(".env", "ANTHROPIC_BASE_URL=http://127.0.0.1:9\n")
        await screen.dialog("your key to http://127.0.0.1:9")


async def test_a_key_entered_at_first_run_is_private_and_never_on_screen(project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    async with on_screen(project.workbench()) as screen:
        await screen.dialog("Enter an API key", "Use another endpoint", "Work on tools by hand", "See the demo")
        await screen.press("enter")
        await screen.dialog("Paste a key")
        await screen.paste("dummy-key-from-the-dialog")
        assert "from-the-dialog" not in screen.text
        await screen.press("enter")
        await screen.see("Saved the key")
        assert (await screen.bench.shared.service.backend()).has_credentials
    assert (project.home / ".env").stat().st_mode & 0o777 == 0o600


async def test_another_endpoint_needs_no_key_and_offers_its_models(api, project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    api.script([say("Hello from loopback")])
    async with on_screen(project.workbench()) as screen:
        await screen.dialog("Use another endpoint")
        await screen.press("down", "enter")
        await screen.dialog("The server's address")
        await screen.send(api.url)
        await screen.dialog("models at the endpoint")
        await screen.press("enter")
        await screen.back()
        await screen.turn("hi")
        await screen.see("Hello from loopback")


async def test_a_cloud_is_set_up_from_the_first_dialog(api, project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", api.url)
    api.script([say("Hello from loopback")])
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.dialog("Use Claude on a cloud")
        await screen.press("down", "down", "enter")
        await screen.dialog("Amazon Bedrock")
        await screen.press("down", "enter")
        await screen.dialog("Enter AWS_REGION")
        await screen.send("eu-west-1")
        await screen.back()
        await screen.send("/login")
        await screen.dialog("Requests go to Amazon Bedrock")
        await screen.press("enter")
        await screen.dialog("Paste a key for Amazon Bedrock")
        await screen.send("cloud-dummy")
        await screen.back()
        await screen.turn("hi")
        await screen.see("Hello from loopback")
    assert api.requests[0].key == "cloud-dummy"


async def test_markup_stays_text_in_the_approval_dialog_and_in_a_tool_name_that_the_model_made_up(api, project):
    odd = "[/x] [b list[int]"
    project.tool("careful", f"self.context.confirm('q {odd}')")
    api.script([call(f"n {odd}")], [call("careful", text=f"a {odd}")], [say("All over")])
    async with on_screen(project.workbench(yes=False)) as screen:
        await screen.send("go")
        await screen.dialog("Run careful?", f'"text": "a {odd}"')
        await screen.press("y")
        await screen.dialog(f"q {odd}")
        await screen.press("n")
        await screen.see("Why not?")
        await screen.type(f"r {odd}")
        await screen.see(f"r {odd}")
        await screen.press("enter")
        await screen.see("All over", f"There is no tool named n {odd}.")
        await screen.idle()
        await screen.focus("timeline")
        await screen.press("up", "up", "up", "enter")
        await screen.dialog(f"step 1 · n {odd}")
    assert api.requests[-1].blocks("tool_use")[0]["name"] == f"n {odd}"


async def test_a_narrow_screen_still_says_that_every_call_is_approved(api, project):
    api.script([say("Ok")])
    async with on_screen(project.workbench(yes=True), size=(80, 24)) as screen:
        await screen.turn("go")
        await screen.see("Ok", "approving all")


async def test_a_project_s_own_tools_are_offered_once_and_run_only_when_trusted(project):
    definition = {"name": "own", "description": "Mine.", "input_schema": {"type": "object"}}
    project.write("shop.py", f"TOOLS = [{definition!r}]\n\ndef run_tool(name, arguments):\n    return 'ran'\n")
    async with on_screen(project.workbench(trust=False)) as screen:
        await screen.dialog("Use this project's tools?")
        await screen.press("y")
        await screen.dialog("Trust this folder?")
        assert "It runs the tools in shop" in screen.text and "It sets sources" not in screen.text
        assert "shop" in (project.dir / "thinkchain.toml").read_text() and "own" not in screen.bench.toolset.by_name
        await screen.press("y")
        await until(lambda: "own" in screen.bench.toolset.by_name)
        assert screen.main.memory.was_offered("init")


async def test_a_project_that_already_has_tools_loaded_is_not_interrupted_about_more(project):
    project.tool("mine", "return 'x'")
    project.write("more.json", '[{"name": "own", "description": "Mine.", "input_schema": {"type": "object"}}]')
    async with on_screen(project.workbench()) as screen:
        await screen.see("Next: /init", "tools that are not loaded")
        assert screen.app.screen is screen.main


async def test_the_question_before_an_evaluation_shows_its_cap_and_sandbox_on_a_small_screen(project, shop):
    project.write("thinkchain.toml", 'sources = [{definitions = "shop:TOOLS", call = "shop:run"}]')
    shop.write({"a": {"calls": ["refund"]}})
    async with on_screen(project.workbench(yes=False), (80, 24)) as screen:
        await screen.send("/eval")
        await screen.dialog("Make 1 run of evals/shop.toml?", "Cost", "--max-cost", "Sandboxed", "These really run")
        assert screen.text.count("$5.00") == 1
