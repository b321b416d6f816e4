import itertools
import re
from pathlib import Path

import pytest
from textual.geometry import Size

from tests.support.api import call, say, think
from tests.support.screen import on_screen
from tests.support.waiting import until
from thinkchain_tui.ui import bindings
from thinkchain_tui.ui.arrangement import PANES, Arrangement
from thinkchain_tui.ui.keys import Keymap


@pytest.mark.parametrize("size", [Size(160, 48), Size(120, 20), Size(80, 24), Size(20, 3)])
def test_whatever_is_hidden_the_panes_fill_the_screen_exactly(size):
    for hidden in itertools.chain.from_iterable(itertools.combinations(PANES, count) for count in range(5)):
        regions = Arrangement(set(hidden)).regions(size).values()
        assert sum(region.area for region in regions) == size.area
        assert not any(one.overlaps(other) for one, other in itertools.combinations(regions, 2))


async def test_toggles_and_zoom_are_remembered(project):
    async with on_screen(project.workbench()) as screen:
        await screen.see("─ Conversation", "─ Thinking", "─ Timeline", "─ Tools")
        await screen.press("ctrl+t")
        await screen.miss("─ Thinking")
        await screen.focus("timeline")
        await screen.press("z")
        await screen.miss("─ Conversation")
    async with on_screen(project.workbench()) as screen:
        await screen.see("Timeline · zoomed")
        await screen.press("escape")
        await screen.see("─ Conversation", "─ Tools")
        assert "─ Thinking" not in screen.text


async def test_a_narrow_screen_shares_one_pane_between_three_tabs(project):
    async with on_screen(project.workbench(), (80, 24)) as screen:
        await screen.see("thinking will appear here", "claude-sonnet-5-6")
        await screen.press("ctrl+o")
        await screen.see("createfolderstool")
        await screen.click_on("Timeline")
        await screen.see("waterfall")
        await screen.press("ctrl+l")
        await screen.miss("Timeline")


async def test_selecting_a_step_in_one_pane_selects_it_in_the_others(api, project):
    api.script([think("One."), call("think", thought="x")], [think("Two."), say("Done")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("go")
        await screen.focus("timeline")
        await screen.press("up")
        first = screen.bench.conversation.transcript.turns[0].steps[0]
        assert [pane.selected_step is first for pane in screen.main.panes] == [True] * 3


async def test_clear_empties_the_screen_but_not_the_conversation(api, project):
    api.script([say("Old answer")], [say("New answer")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("one")
        await screen.send("/clear")
        await screen.miss("Old answer")
        await screen.turn("two")
        await screen.see("New answer")
    assert len(api.requests[1].messages) == 3


async def test_search_scrolls_to_a_match_and_says_when_there_is_none(api, project):
    api.script([say("a needle here\n\n" + "hay\n\n" * 200)])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("go")
        await screen.miss("a needle here")
        await screen.press("ctrl+f")
        await screen.type("needle")
        await screen.see("a needle here")
        await screen.type("s")
        await screen.see("no match")
        await screen.press("escape")
        assert screen.main.prompt.has_focus


async def test_a_rebound_key_works_at_once_and_help_shows_it(project):
    async with on_screen(project.workbench()) as screen:
        project.paths.settings.write_text('[keys]\nthinking = "Ctrl+Y"\n"dialog.close" = "q"\n')
        await screen.see("^y ^l ^o")
        await screen.press("ctrl+t", "ctrl+y")
        await screen.miss("─ Thinking")
        await screen.press("f1")
        await screen.dialog("Help")
        await screen.press("pagedown")
        await screen.see("ctrl+y")
        await screen.press("q")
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
    source = "".join(path.read_text() for path in Path(bindings.__file__).parent.rglob("*.py"))
    assert set(re.findall(r'bind\("([\w.]+)"', source)) == set(bindings.USES)
    assert source.count("Binding(") == 1, "a binding made without `bind` has no name to be rebound by"
    families = "|".join({name.partition(".")[0] for name in bindings.USES})
    hinted = re.findall(rf"\{{((?:{families})\.\w+)\}}+ ", source)
    assert hinted and set(hinted) <= set(bindings.USES)


async def test_a_bad_key_or_action_is_named_and_the_default_stays(project):
    project.paths.settings.write_text('[keys]\nsettings = "hyper+banana"\nsttings = "f9"\n')
    async with on_screen(project.workbench()) as screen:
        await screen.see("hyper+banana", "sttings", "^s settings")


def test_a_key_given_to_another_action_is_lost_to_its_old_one():
    keys = Keymap({"help": "ctrl+t"})
    assert (keys.label("help"), keys.label("thinking")) == ("^t", "F2")


async def test_a_theme_of_the_users_own_reloads_on_save(project):
    theme = project.home / "themes" / "mine.toml"
    theme.parent.mkdir()
    theme.write_text('background = "#101010"\n')
    async with on_screen(project.workbench(theme="mine")) as screen:
        assert screen.app.current_theme.background == "#101010"
        theme.write_text('background = "#202040"\n')
        await until(lambda: screen.main.styles.background.hex == "#202040")


def test_no_action_can_take_a_key_that_the_prompt_needs_and_a_clash_is_named():
    keys = Keymap({"exit": "enter", "settings": "f9", "find": "f9"})
    assert keys.label("exit") == "/exit"
    assert sorted(keys.faults()) == [
        "[keys] cannot give enter to exit: the prompt needs it.",
        "[keys] gives f9 to both settings and find, which keeps it.",
    ]
