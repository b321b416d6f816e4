import itertools

import pytest
from textual.geometry import Size

from tests.support.api import call, say, think
from tests.support.screen import on_screen
from tests.support.waiting import until
from thinkchain_tui.ui.panes.arrangement import PANES, Arrangement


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
        await screen.see("Each step and call", "· waiting", "─ startup")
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


async def test_on_a_narrow_screen_a_pane_gets_a_cursor_and_the_hints_for_its_row(api, project):
    project.tool("find_orders_by_customer", "raise ToolError('None')", read_only=True)
    api.script([call("find_orders_by_customer")], [say("Done")])
    async with on_screen(project.workbench(yes=False), (80, 24)) as screen:
        await screen.turn("go")
        await screen.press("alt+3")
        await screen.see("▌ 2 ✓ answer", "Enter open  r retry  t trials  y copy")
        await screen.press("up")
        await screen.see("t trials  x rerun", "F1 help")
        await screen.press("4", "z")
        await screen.see("● find_orders_by_customer", "z unzoom  e edit  x run  Space on/off", "F1 help")
        await screen.press("slash")
        await screen.type("zebra")
        await screen.see("No tool matches.")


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


async def test_search_counts_the_matches_that_it_goes_through_hidden_ones_too(api, project):
    project.tool("dig", "return 'a needle\\n' + 'hay\\n' * 9 + 'a deep needle'")
    api.script([call("dig")], [say("[A link](https://needle.test) to a **need**ful Needle\n\n" + "straw " * 1000)])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("find the needle")
        await screen.send("/find a needle")
        await screen.see("1 of 1")
        assert "a deep needle" not in screen.text
        await screen.press("escape")
        await screen.send("/find needle")
        for place in (5, 4, 3, 2, 1, 5):
            await screen.see(f"{place} of 5", *(["a deep needle"] if place == 3 else []))
            await screen.press("enter")
        await screen.click_on("earlier")
        await screen.see("3 of 5")
        await screen.click_on("Esc close")
        await until(lambda: screen.main.prompt.has_focus)
        await screen.send("/find straw")
        await screen.see("over 999 matches")


async def test_the_name_of_one_of_textuals_themes_is_a_theme_that_is_missing(project):
    async with on_screen(project.workbench(theme="textual-light")) as screen:
        await screen.see("There is no theme called textual-light.")
        assert screen.app.theme in screen.main.appearance.themes


async def test_a_theme_of_the_users_own_reloads_on_save(project):
    theme = project.home / "themes" / "mine.toml"
    theme.parent.mkdir()
    theme.write_text('background = "#101010"\n')
    async with on_screen(project.workbench(theme="mine")) as screen:
        assert screen.app.current_theme.background == "#101010"
        theme.write_text('background = "#202040"\n')
        await until(lambda: screen.main.styles.background.hex == "#202040")


async def test_the_prompt_offers_escape_as_the_way_back_only_when_it_is(project):
    async with on_screen(project.workbench()) as screen:
        await screen.press("alt+4")
        await screen.see("Esc returns here")
        await screen.press("z")
        await screen.miss("Esc returns here")
        await screen.press("z")
        await screen.see("Esc returns here")
        await screen.press("escape")
        await screen.see("Ask Claude.")
