import pytest

from tests.ui.stage import THEMES, staged, strips
from thinkchain_tui import toolkit
from thinkchain_tui.config.settings import Settings
from thinkchain_tui.config.themes import COLORS, load_themes
from thinkchain_tui.ui.styles.theming import register_themes
from thinkchain_tui.ui.widgets.blocks_view import BlocksView


def luminance(color):
    shares = [channel / 255 for channel in bytes.fromhex(color[1:])]
    red, green, blue = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


def test_all_text_in_the_built_in_themes_has_the_contrast_that_wcag_asks():
    themes, faults = load_themes([THEMES])
    assert not faults and themes[Settings().theme].dark and not themes["paper"].dark
    for theme in themes.values():
        for text in set(COLORS) - {"background", "surface", "panel", "faint", "selection", "added", "removed"}:
            for ground in ("background", "surface"):
                low, high = sorted(luminance(theme.colors[name]) + 0.05 for name in (text, ground))
                assert high / low >= (7 if theme.name == "high-contrast" else 4.5), (theme.name, text, ground)


def test_the_manual_names_every_colour_and_theme():
    manual = (THEMES.parent / "docs" / "reference.md").read_text()
    manual = manual.split("\n### Theme files\n")[1].split("\n### ")[0]
    assert [name for name in (*COLORS, *load_themes([THEMES])[0]) if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_later_folder_wins_however_its_file_was_saved(tmp_path, encoding):
    (tmp_path / "Ink.TOML").write_text('  Background = " #FFF " \r\n', encoding=encoding)
    themes, faults = load_themes([THEMES, tmp_path / "absent", tmp_path])
    assert not faults and not themes["ink"].dark
    assert themes["ink"].colors["background"] == "#ffffff"
    assert themes["ink"].colors["foreground"] == themes["paper"].colors["foreground"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("primary = #fff", "line 1"),
        ('primry = "#fff"', "Did you mean primary?"),
        ("error = 3", "error must be a colour"),
    ],
)
def test_a_bad_theme_is_left_out_with_its_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text + "\n")
    themes, [fault] = load_themes([tmp_path])
    assert not themes and "bad.toml" in fault and cause in fault


async def test_code_follows_a_change_of_theme_and_an_edit_of_the_one_in_use(tmp_path):
    view = BlocksView([toolkit.code("import os", "python")])

    async def keyword_color():
        await pilot.pause()
        return next(segment.style.color.name for segment in strips(view)[0] if segment.text == "import")

    async with staged(view) as pilot:
        pilot.app.theme = "paper"
        assert await keyword_color() == load_themes([THEMES])[0]["paper"].colors["keyword"]
        (tmp_path / "paper.toml").write_text('keyword = "#123456"\nbackground = "#fffefd"')
        register_themes(pilot.app, load_themes([tmp_path])[0].values())
        assert await keyword_color() == "#123456"
        assert pilot.app.screen.styles.background.hex == "#FFFEFD"
