"""Each private name of Textual still does what the app relies on. Run these first after moving its pin."""

import re
from pathlib import Path

import pytest
from textual.app import App
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, TextArea

from tests.support.waiting import until
from thinkchain_tui.ui import textual_internals
from thinkchain_tui.ui.screens.backdrop import BackdropScreen
from thinkchain_tui.ui.textual_internals import AppInternals, SequenceParser, forget_layout, rewrap, set_border_title


class Sample(AppInternals):
    def compose(self):
        yield Widget(TextArea("one"))

    def crashed(self, error):
        self.error = error
        self.panic()

    def key_f1(self):
        raise KeyError("ours")


async def test_toasts_are_listed_and_withdrawn_and_layouts_and_wrapping_are_made_again():
    async with (app := Sample()).run_test() as pilot:
        app.notify("first")
        app.notify("second")
        await pilot.pause()
        app.withdraw(app.toasts[0])
        assert [toast.message for toast in app.toasts] == ["second"]

        area = app.query_one(TextArea)
        kept = area.parent.arrange(app.size)
        assert area.parent.arrange(app.size) is kept
        forget_layout(area.parent)
        assert area.parent.arrange(app.size) is not kept

        area.document.replace_range((0, 0), (0, 0), "\n\n")
        rewrap(area)
        assert area.virtual_size.height == 3


async def test_a_backdrop_is_dimmed_as_textual_dims_it_and_follows_the_screen_behind():
    def cells(app):
        strips = app.screen._compositor.render_strips()
        return [(cell, (style.color, style.bgcolor)) for strip in strips for text, style, _ in strip for cell in text]

    async with (app := Sample()).run_test() as pilot:
        area = app.query_one(TextArea)
        area.cursor_blink, area.styles.background = False, "red"
        await app.push_screen(BackdropScreen())
        await pilot.pause()
        area.text = "one\ntwo"
        await until(lambda: "two" in "".join(cell for cell, _ in cells(app)))
        await app.switch_screen(BackdropScreen())
        await pilot.pause()
        dimmed = cells(app)
        assert len({colors for _, colors in dimmed}) > 1
        await app.switch_screen(ModalScreen())
        await pilot.pause()
        assert cells(app) == dimmed


async def test_a_new_border_title_shows():
    async with (app := Sample()).run_test() as pilot:
        (area := app.query_one(TextArea)).styles.border = ("round", "red")
        for title in ("first", "second"):
            set_border_title(area, Content(title))
            await pilot.pause()
            assert title in app.screen._compositor.render_strips()[0].text


async def test_a_crash_is_handed_to_the_app():
    with pytest.raises(KeyError):
        async with (app := Sample()).run_test() as pilot:
            await pilot.press("f1")
    assert app.error.args == ("ours",)


def test_a_key_s_sequence_can_be_rewritten_or_ignored():
    parser = SequenceParser()
    parser.rewrite = lambda sequence: {"\x1b[97u": "\x1b[98;5u", "\x1b[99u": ""}.get(sequence, sequence)
    assert [event.key for event in parser.feed("\x1b[97u\x1b[99u\x1b[A")] == ["ctrl+b", "up"]


def test_no_other_module_uses_a_private_name_of_textual_or_asks_whether_it_is_under_test():
    private = {name for kind in (App, TextArea, Input) for name in dir(kind) if re.match("_[a-z]", name)}
    ours = Path(textual_internals.__file__)
    for path in set(ours.parent.rglob("*.py")) - {ours}:
        source = path.read_text()
        assert not re.search(r"textual[\w.]*\._|is_headless", source), path
        assert not private & set(re.findall(r"\b(_\w+)\(", source)), path
