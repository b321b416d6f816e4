import pytest
from textual import events

from tests.ui.stage import lines, screen, staged, strips
from thinkchain_tui import toolkit
from thinkchain_tui.ui.widgets.blocks_view import BlocksView
from thinkchain_tui.ui.widgets.view.section import DisplaySection
from thinkchain_tui.ui.widgets.view.virtual_view import VirtualView

NUMBERED = [toolkit.text("\n".join(f"line {number}" for number in range(1000)))]


async def drag(pilot, view, start, end):
    await pilot.mouse_down(view, start)
    await pilot.hover(view, end)
    await pilot.mouse_up(view, end)


async def test_keys_and_the_thumb_scroll():
    view = BlocksView(NUMBERED)
    async with staged(view, size=(30, 10)) as pilot:
        assert lines(view)[0] == "line 0"
        await pilot.press("pagedown", "down")
        assert lines(view)[0] == "line 10"
        await pilot.press("end", "pageup")
        assert lines(view)[-1] == "line 990"
        await pilot.press("home")
        await drag(pilot, view, (29, 0), (29, 5))
        assert 500 < int(lines(view)[0].split()[1]) < 600
        assert strips(view)[5].text.endswith("▕")


async def test_the_wheel_scrolls_and_so_does_a_selection_dragged_past_the_edge():
    view = BlocksView(NUMBERED)
    view.styles.height = 5
    async with staged(view) as pilot:
        view.post_message(events.MouseScrollDown(view, 2, 2, 0, 0, 0, False, False, False))
        await pilot.pause()
        assert lines(view)[0] == "line 3"
        await pilot.mouse_down(view, (1, 0))
        await pilot.hover(offset=(5, 9))
        while "line 12" not in view.selected_text:
            await pilot.pause()
        await pilot.mouse_up(offset=(5, 9))
        assert view.selected_text.startswith("line 3\nline 4") and pilot.app.mouse_captured is None


def lose_sections(view):
    view.viewport.replace(1, [])


def lose_everything(view):
    view.viewport.replace(0, [])


def lose_blocks(view):
    for section in view.viewport.sections:
        section.blocks().clear()


def press_the_mouse(view, x):
    at = (view, x, 3, 0, 0, 1, False, False, False, x, 3)
    view.on_mouse_down(events.MouseDown(*at))
    view.on_mouse_up()


BETWEEN_FRAMES = [
    lambda view: press_the_mouse(view, 2),
    lambda view: press_the_mouse(view, 29),
    lambda view: view.on_click(events.Click(view, 2, 3, 0, 0, 1, False, False, False, 2, 3)),
    lambda view: view.action_move(1),
    lambda view: view.action_move(-1),
    lambda view: view.action_activate(),
    lambda view: view.action_page(1),
    lambda view: view.find("line 7", backwards=True),
    lambda view: view.watch_has_focus(True),
]


@pytest.mark.parametrize("shrink", [lose_sections, lose_everything, lose_blocks])
async def test_input_that_comes_after_the_content_shrank_and_before_the_next_frame_is_harmless(shrink):
    view = VirtualView()
    async with staged(view, size=(30, 10)):
        for act in BETWEEN_FRAMES:
            sections = [DisplaySection([toolkit.text(f"line {number}")]) for number in range(40)]
            for section in sections:
                section.selectable = section.collapsible = True
            view.set_sections(sections)
            view.find("line 20")
            view.cursor = sections[20]
            shrink(view)
            act(view)
            view.redraw()
            assert screen(view) == ("line 0" if shrink is lose_sections else "")


async def test_a_selection_is_copied_without_wraps_gutters_or_padding():
    view = BlocksView([toolkit.markdown("日本 one two three four five\n\n```python\n  x = 1\n```")])
    async with staged(view, size=(20, 10)) as pilot:
        await drag(pilot, view, (3, 0), (18, 4))
        assert view.selected_text == "本 one two three four five\n\n  x = 1"
        await pilot.click(view, (3, 8))
        assert view.selected_text == ""


async def test_a_selection_is_reversed_without_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    view = BlocksView(NUMBERED)
    async with staged(view) as pilot:
        await drag(pilot, view, (1, 0), (4, 0))
        assert [segment.text for segment in strips(view)[0] if segment.style.reverse] == ["line"]


async def test_find_goes_from_match_to_match_across_wraps_and_round_the_end():
    view = BlocksView([toolkit.markdown("a **Needle** here"), *NUMBERED, toolkit.text("xxxxxxxxxx needle here")])
    async with staged(view, size=(20, 6)):

        def found():
            return "".join(segment.text for strip in strips(view) for segment in strip if segment.style.reverse)

        assert view.find("needle here") and found() == "Needle here"
        assert view.find("needle here") and found() == "needle here"
        assert view.find("needle here") and found() == "Needle here"
        assert view.find("needle here", backwards=True) and found() == "needle here"
        assert not view.find("absent") and found() == ""


async def test_find_marks_every_match_on_screen_and_the_current_one_differently():
    view = BlocksView([toolkit.text("a pin, a PIN\nno\nthe third pin"), *NUMBERED, toolkit.text("last Pin")])
    async with staged(view, size=(20, 6)):

        def marked(look):
            return [segment.text for strip in strips(view) for segment in strip if getattr(segment.style, look)]

        view.find("pin")
        assert (marked("reverse"), marked("underline")) == (["pin"], ["PIN", "pin"])
        view.action_scroll_end()
        assert (marked("reverse"), marked("underline")) == ([], ["Pin"])
        view.clear_selection()
        assert not marked("underline")


async def test_auto_height_fits_the_content_up_to_its_limit():
    view = BlocksView([{"type": "heading", "text": "Title"}, toolkit.text("body")])
    view.styles.height, view.styles.max_height = "auto", 7
    async with staged(view) as pilot:
        assert lines(view) == ["Title", "body"]
        view.show([toolkit.text("x" * 1_000_000)])
        await pilot.pause()
        assert screen(view) == "\n".join(["x" * 58] * 7)


async def test_only_changed_rows_are_repainted(monkeypatch):
    view = BlocksView(NUMBERED)
    async with staged(view):
        view.find("line 0")
        repainted = []
        monkeypatch.setattr(view, "refresh", lambda *regions: repainted.extend(region.y for region in regions))
        view.clear_selection()
        view.redraw()
        assert repainted == [0]
        monkeypatch.undo()
