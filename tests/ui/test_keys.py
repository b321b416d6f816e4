import re
from pathlib import Path

import pytest
from textual import events

from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.screen import on_screen
from tests.support.waiting import until
from thinkchain_tui.commands.keys.keymap import Keymap
from thinkchain_tui.commands.keys.widget_keys import USES
from thinkchain_tui.errors import UserError
from thinkchain_tui.ui.keys import bindings, typing_guard


async def test_a_rebound_key_works_at_once_and_help_shows_it(project):
    async with on_screen(project.workbench()) as screen:
        project.paths.settings.write_text('[keys]\nthinking = "Ctrl+Y"\n"dialog.close" = "f9"\n')
        await screen.see("^y ^l ^o")
        await screen.press("ctrl+t", "ctrl+y")
        await screen.miss("─ Thinking")
        await screen.press("f1")
        await screen.dialog("Help")
        await screen.type("thinking pane")
        await screen.see("ctrl+y", "/thinking")
        await screen.press("f9")
        await screen.back()


async def test_the_keys_that_move_the_focus_can_be_rebound(project):
    project.paths.settings.write_text('[keys]\n"focus.next" = "f9"\n')
    async with on_screen(project.workbench()) as screen:
        await screen.press("tab")
        assert screen.main.prompt.has_focus
        await screen.press("f9")
        assert screen.main.grid.focused_pane == "conversation"


async def test_editing_keys_can_be_rebound_in_the_prompt_and_in_a_search_box(project):
    project.paths.settings.write_text('[keys]\n"text.delete_word_left" = "f9"\n')
    async with on_screen(project.workbench()) as screen:
        await screen.type("one two three")
        await screen.press("ctrl+w", "f9")
        assert screen.main.prompt.text == "one two "
        await screen.press("ctrl+p")
        await screen.dialog("Commands")
        await screen.type("one two three")
        await screen.press("ctrl+w", "f9")
        assert screen.app.focused.value == "one two "


async def test_a_dialog_shows_and_obeys_the_keys_in_force(api, project):
    project.paths.settings.write_text('[keys]\n"approval.once" = "o"\n"dialog.close" = "f9"\n')
    project.tool("mine", "return 'it ran'")
    api.script([call("mine")], [say("Done.")])
    async with on_screen(project.workbench(yes=False)) as screen:
        await screen.send("go")
        await screen.dialog("o  Once", "F9 deny and stop")
        await screen.press("o")
        await screen.see("it ran", "Done.")


def test_every_key_of_a_widget_is_bound_and_every_hint_names_a_key():
    source = "".join(path.read_text() for path in Path(bindings.__file__).parents[1].rglob("*.py"))
    assert set(re.findall(r'bind\("([\w.]+)"', source)) == set(USES)
    assert source.count("Binding(") == 1, "a binding made without `bind` has no name to be rebound by"
    families = "|".join({name.partition(".")[0] for name in USES})
    hinted = re.findall(rf"\{{((?:{families})\.\w+)\}}+ ", source)
    assert hinted and set(hinted) <= set(USES)


async def test_a_bad_key_or_action_is_named_and_the_default_stays(project):
    project.paths.settings.write_text('[keys]\nsettings = "hyper+banana"\nsttings = "f9"\n')
    async with on_screen(project.workbench()) as screen:
        await screen.see("hyper+banana", "sttings", "^s settings")


def test_a_key_given_to_another_action_is_lost_to_its_old_one():
    keys = Keymap({"help": "ctrl+t"})
    assert (keys.label("help"), keys.label("thinking")) == ("^t", "F2")


@pytest.mark.parametrize(
    ("rebound", "fault"),
    [
        ({"exit": "enter"}, "exit cannot have enter: the prompt needs it."),
        ({"editor": "ctrl+m"}, "editor cannot have ctrl+m: most terminals send that as another key."),
        ({"text.new_line": "alt+enter"}, "text.new_line cannot have alt+enter: most terminals"),
        ({"text.submit": "s"}, "text.submit cannot have s: it would be typed instead."),
        ({"text.undo": "ctrl+s"}, "text.undo cannot have ctrl+s: settings has it."),
        ({"approval.once": "n"}, "approval.once cannot have n: approval.deny has it."),
        ({"approval.once": "n", "approval.deny": "ctrl+m"}, "approval.once cannot have n: approval.deny has it."),
        ({"settings": "f9", "find": "f9"}, "settings cannot have f9: find has it."),
        ({"view.nosuch": "f9", "find": "f9,ctrl+i"}, "No command or key is named view.nosuch."),
    ],
)
def test_a_key_that_would_not_work_or_would_clash_is_refused_and_the_default_stays(rebound, fault):
    keys = Keymap(rebound)
    assert keys.rebound == {} and fault in " ".join(keys.faults)


def test_keys_can_be_swapped_and_reused_in_places_that_are_apart():
    rebound = {"approval.once": "n", "approval.deny": "y", "confirm.yes": "a", "view.down": "down,ctrl+n", "zoom": ""}
    assert (Keymap(rebound).rebound, Keymap(rebound).faults) == (rebound, [])


async def test_config_refuses_an_unusable_key_unsaved_and_restores_a_default(project):
    bench = await project.open()
    for line, fault in (("keys.nosuch f8", "named nosuch"), ("keys.approval.deny y", "approval.once has it")):
        with pytest.raises(UserError, match=fault):
            await perform(bench, "config", line)
    await perform(bench, "config", "keys.thinking f9")
    await perform(bench, "config", "keys.thinking default")
    assert bench.settings.keys == {"thinking": "ctrl+t,f2"}
    await perform(bench, "config", "keys.help f2")  # as with any default, a command may take it
    assert Keymap(bench.settings.keys).rebound == {"help": "f2"}


async def test_alt_with_a_letter_acts_once_it_is_bound(project):
    project.paths.settings.write_text('[keys]\nhelp = "alt+n"\n')
    async with on_screen(project.workbench()) as screen:
        screen.app.post_message(events.Key("alt+n", "n"))
        await screen.dialog("Help")
        assert screen.main.prompt.draft == ""


@pytest.mark.parametrize("pane", ["conversation", "tools"])
async def test_words_that_begin_with_a_space_in_a_pane_reach_the_prompt_and_switch_nothing(project, pane):
    async with on_screen(project.workbench()) as screen:
        await screen.focus(pane)
        for character in " and":
            screen.app.post_message(events.Key(character.strip() or "space", character))
        await until(lambda: screen.main.prompt.draft == " and", lambda: screen.text)
        assert screen.app.screen is screen.main and not screen.bench.settings.tools


@pytest.mark.parametrize("size", [(160, 48), (80, 24)])
async def test_a_key_goes_straight_to_a_pane_even_one_that_is_hidden(project, size):
    async with on_screen(project.workbench(), size) as screen:
        await screen.type("1")
        await screen.press("ctrl+l")
        assert screen.main.grid.focused_pane == (None if size[0] > 80 else "timeline")
        screen.app.post_message(events.Key("alt+4", "4"))
        await until(lambda: screen.main.grid.focused_pane == "tools")
        for key, pane in (("3", "timeline"), ("2", "thinking"), ("z", "thinking"), ("1", "conversation")):
            await screen.press(key)
            await until(lambda pane=pane: screen.main.grid.focused_pane == pane)
        await screen.see("Conversation · zoomed")
        assert screen.main.prompt.draft == "1"


async def test_j_and_k_move_at_once_and_a_word_that_begins_with_one_is_still_typed(project, monkeypatch):
    monkeypatch.setattr(typing_guard, "HESITATION", 60)
    for name in "abc":
        project.tool(f"tool_{name}", "return 1")
    async with on_screen(project.workbench()) as screen:
        await screen.focus("tools")
        await screen.type("jjk")
        await until(lambda: screen.main.browser.subject.name == "tool_b")
        assert screen.main.prompt.draft == ""
        await screen.press("question_mark")
        await screen.dialog("Help")
        await screen.press("escape")
        await screen.back()
        await screen.type("just ask")
        await until(lambda: screen.main.prompt.draft == "just ask", lambda: screen.text)


async def test_a_click_on_a_hint_presses_its_key(project):
    async with on_screen(project.workbench()) as screen:
        await screen.click_on("^l ^o")
        await screen.miss("─ Timeline")
        await screen.click_on("Tab focus")
        await until(lambda: screen.main.grid.focused_pane == "conversation")
        await screen.click_on("z zoom")
        await screen.see("zoomed")
        await screen.press("ctrl+p")
        await screen.dialog("Commands")
        await screen.click_on("Esc close")
        await screen.back()


async def test_help_opens_on_the_chat_and_typing_searches_it(project):
    async with on_screen(project.workbench(), (80, 24)) as screen:
        await screen.press("f1")
        await screen.dialog("Help", "/settings", "/login")
        assert "/eval" not in screen.text
        await screen.type("yes")
        await screen.see("confirm.yes")
        assert "/settings" not in screen.text and not screen.app.toasts
        await screen.type(" zebra")
        await screen.see("Nothing matches.")


async def test_a_list_of_commands_leaves_out_their_flags_and_says_when_nothing_matches(project):
    async with on_screen(project.workbench(), (80, 24)) as screen:
        await screen.type("/e")
        await screen.see("/eval [SUITE]", "Run and grade a suite of tasks")
        assert "--failed" not in screen.text
        await screen.type("v")
        await screen.see("--failed")
        await screen.press("ctrl+p")
        await screen.dialog("Commands")
        await screen.type("zzzz")
        await screen.see("Nothing matches.")
