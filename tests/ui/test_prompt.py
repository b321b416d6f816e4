import random

import pytest
from textual import events

from tests.support.api import say
from tests.support.rules import text_of
from tests.support.screen import on_screen
from tests.support.waiting import until
from thinkchain_tui.commands.keys.widget_keys import GROUPS


async def test_new_lines_and_fast_corrections_arrive_as_typed(api, project):
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.type("onx\be\\\rtwo")
        await screen.press("ctrl+j")
        await screen.turn("three")
    assert text_of(api.requests[0].messages[0]) == "one\ntwo\nthree"


async def test_a_paste_never_sends_and_a_long_one_is_folded_but_sent_whole(api, project):
    api.script([say("Ok")])
    long = "".join(f"line {number}\n" for number in range(500))
    async with on_screen(project.workbench()) as screen:
        await screen.paste("a\r/exit\r")
        await screen.paste(long)
        await screen.see("[pasted #1: 500 lines]")
        assert not api.requests
        await screen.turn("end")
    assert text_of(api.requests[0].messages[0]) == f"a\n/exit\n{long}end"


async def test_history_and_the_draft_outlive_the_app(api, project):
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("sent before")
        await screen.type("half a thought")
    async with on_screen(project.workbench()) as screen:
        assert screen.main.prompt.draft == "half a thought"
        await screen.press("up")
        assert screen.main.prompt.draft == "sent before"
        await screen.press("down")
        assert screen.main.prompt.draft == "half a thought"


async def test_commands_arguments_and_paths_complete(api, project):
    project.write("notes/plan.txt", "the plan")
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.type("/conf")
        await screen.see("Show or change a setting")
        await screen.press("tab")
        await screen.type("mod\rhai\r")
        await until(lambda: screen.bench.settings.model == "claude-haiku-5-5")
        await screen.type("read @no\rpl\r")
        assert screen.main.prompt.draft == "read @notes/plan.txt "
        await screen.turn("")
    assert "the plan" in text_of(api.requests[0].messages[0])


async def test_a_prompt_that_cannot_be_sent_is_not_lost(api, project):
    project.write("blob.bin", b"ab\0\1\2")
    async with on_screen(project.workbench()) as screen:
        await screen.send("look at @blob.bin please")
        await screen.see("Cannot attach blob.bin")
        assert screen.main.prompt.draft == "look at @blob.bin please"
    assert not api.requests


async def test_an_unknown_command_is_named_and_never_sent(api, project):
    async with on_screen(project.workbench()) as screen:
        await screen.send("/hlep")
        await screen.see("There is no command /hlep")
    assert not api.requests


async def test_the_prompt_can_be_written_in_the_editor(project, editor):
    editor("rough", "polished\nand longer")
    async with on_screen(project.workbench()) as screen:
        await screen.type("rough")
        await screen.press("ctrl+g")
        await until(lambda: screen.main.prompt.draft == "polished\nand longer")


async def test_control_c_clears_the_prompt_and_a_second_one_quits(project, monkeypatch):
    for module in ("actions.view", "screens.main"):
        monkeypatch.setattr(f"thinkchain_tui.ui.{module}.DOUBLE_PRESS", 600)
    async with on_screen(project.workbench()) as screen:
        await screen.type("never mind")
        await screen.press("ctrl+c")
        await screen.see("again quits")
        assert (screen.main.prompt.draft, screen.main.memory.earlier) == ("", ["never mind"])
        assert screen.app.return_code is None
        screen.main.perform("interrupt")
        await until(lambda: screen.app.return_code == 0)


async def test_no_key_is_kept_among_the_prompts(project, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", known := "dummy-key-that-is-in-use")
    async with on_screen(project.workbench()) as screen:
        await screen.send("/login dummy-key-that-is-new")
        await screen.see("Saved the key")
        await screen.type(known)
        await screen.press("ctrl+c")
        await screen.type(f"again {known}")
    assert "dummy-key" not in (project.paths.conversations / "prompts.json").read_text()


@pytest.mark.parametrize("line", ["read it", "/status"])
async def test_words_typed_at_a_pane_go_to_the_prompt_and_send_nothing(api, project, line):
    api.script([say("An answer")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("go")
        await screen.click_on("An answer")
        assert screen.main.prompt.has_focus
        await screen.focus("timeline")
        screen.burst(line)
        await until(lambda: screen.main.prompt.draft == line, lambda: screen.text)
    assert len(api.requests) == 1


async def test_a_draft_is_saved_while_it_is_typed_and_from_an_editor_that_never_returned(project, monkeypatch):
    monkeypatch.setattr("thinkchain_tui.ui.screens.main.DRAFT_DELAY", 0.01)
    saved = project.paths.conversations / "prompts.json"
    async with on_screen(project.workbench()) as screen:
        await screen.type("my draft")
        await until(lambda: saved.exists() and "my draft" in saved.read_text())
    (project.paths.conversations / "prompt-abc.md").write_text("from the editor\n")
    async with on_screen(project.workbench()) as screen:
        assert screen.main.prompt.draft == "from the editor\n\nmy draft"
    assert not list(project.paths.conversations.glob("prompt-*"))


async def test_a_mistyped_path_is_pointed_out(api, project):
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("ask @alice about @nope.txt please")
        await screen.see("@nope.txt is not a file")
        assert "@alice is not" not in screen.text


async def test_undo_takes_back_a_paste_that_was_taller_than_the_prompt(project):
    async with on_screen(project.workbench()) as screen:
        await screen.type("mine")
        await screen.paste("\nline" * 30)
        await screen.press("ctrl+z")
        assert screen.main.prompt.text == "mine"
        await screen.press("ctrl+y")
        assert screen.main.prompt.text == "mine" + "\nline" * 30


async def test_a_click_accepts_a_suggestion_unless_it_has_just_gone(project):
    async with on_screen(project.workbench()) as screen:
        prompt = screen.main.prompt
        await screen.type("/refr")
        await screen.click_on("/refresh")
        await until(lambda: prompt.text.strip() == "/refresh")
        prompt.suggestions.activate(prompt.suggestions.cursor, 1)
        prompt.set_draft("other")
        await screen.pilot.pause()
        assert prompt.text == "other" and screen.app.screen is screen.main


async def test_any_run_of_editing_keys_can_be_undone_to_the_empty_prompt(project):
    chance = random.Random(0)
    keys = [use.keys.partition(",")[0] for use in GROUPS["Editing text"].values()] + ["ctrl+z", "ctrl+y", "ctrl+j"] * 5
    async with on_screen(project.workbench(), (30, 10)) as screen:
        prompt = screen.main.prompt
        for _ in range(12):
            screen.app.post_message(events.Paste(chance.choice(["a\tb\n" * 9, "x" * 90, "界 " * 30 + "\r\n"])))
            for key in chance.choices(keys, k=8):
                screen.app.post_message(events.Key(key, None))
        await screen.pilot.pause()
        assert prompt.text
        while prompt.history.undo_stack:
            prompt.undo()
        assert prompt.text == ""


async def test_a_path_is_completed_through_a_folder_with_a_space_in_its_name(api, project):
    project.write("my dir/notes.txt", "the notes")
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.type("Read (@my")
        await screen.press("tab", "tab")
        await until(lambda: screen.main.prompt.text == 'Read (@"my dir/notes.txt" ', lambda: screen.text)
        await screen.turn(")")
    assert "the notes" in text_of(api.requests[0].messages[0])
