"""What a terminal sends, and the keys and pastes that it becomes."""

import pytest
from textual.events import Key, Paste

from tests.support.screen import on_screen
from thinkchain_tui.ui.app import LONGEST_PASTE_IN_A_FIELD
from thinkchain_tui.ui.terminal.driver import LONGEST_PASTE, PASTE_END, PASTE_START, InputParser


def heard(*reads):
    parser = InputParser()
    messages = [message for data in reads for message in parser.feed(data)]
    return [(each.key, each.character) if isinstance(each, Key) else each.text for each in messages]


@pytest.mark.parametrize(
    ("report", "key", "typed"),
    [
        ("99;5", "ctrl+c", None),
        ("1089;5", "ctrl+c", None),  # Russian
        ("1057;69", "ctrl+c", None),  # with Caps Lock on
        ("968;5", "ctrl+c", None),  # Greek
        ("1110;5", "ctrl+s", None),  # Ukrainian
        ("1089::99;5", "ctrl+c", None),
        ("1572::99;5:1", "ctrl+c", None),  # Arabic, which only the terminal can place
        ("1092:1060:97;6", "ctrl+shift+a", None),
        ("1090;3", "alt+n", None),
        ("106::99;5", "ctrl+j", None),  # Dvorak keeps its own letters
        ("1089::99;;1089", "с", "с"),
        ("1089:1057:99;2;1057", "С", "С"),
        ("97;65;65", "A", "A"),
        ("47:63;2;63", "question_mark", "?"),
        ("243::111;7;243", "ctrl+ó", "ó"),  # AltGr
        ("13", "enter", "\r"),
        ("13;2", "shift+enter", None),
        ("57400;129;49", "1", "1"),  # the keypad
        ("57363;65;65", "menu", None),
    ],
)
def test_a_key_report_gives_the_latin_shortcut_or_the_typed_text(report, key, typed):
    assert heard(f"\x1b[{report}u") == [(key, typed)]


@pytest.mark.parametrize("report", ["57358;65;65", "57358", "57360;129;49", "57441;2", "57442;5"])
def test_a_lock_or_a_modifier_alone_is_no_key(report):
    assert heard(f"\x1b[{report}ux") == [("x", "x")]


def test_alt_with_a_digit_is_a_shortcut_in_a_terminal_with_no_key_reports():
    assert heard("\x1b4", "4") == [("alt+4", None), ("4", "4")]


def test_a_paste_is_whole_wherever_the_reads_split_it():
    text = "one\r\x1b[31mtwo\x1b[99;5u"
    sent = f"a{PASTE_START}{text}{PASTE_END}b{PASTE_START}c{PASTE_END}"
    for reads in (*((sent[:cut], sent[cut:]) for cut in range(len(sent))), sent):
        assert heard(*reads) == [("a", "a"), text, ("b", "b"), "c"]


def test_only_enough_of_a_huge_paste_is_kept_to_refuse_it():
    paste, after = heard(PASTE_START, *["x" * 100_000] * 100, PASTE_END + "y")
    assert LONGEST_PASTE < len(paste) < LONGEST_PASTE * 1.1 and after == ("y", "y")
    assert len(heard(PASTE_START, "x" * LONGEST_PASTE, *PASTE_END)[0]) == LONGEST_PASTE


async def test_a_paste_past_the_limit_is_refused_and_the_draft_stays(project):
    async with on_screen(project.workbench()) as screen:
        await screen.type("mine ")
        screen.app.post_message(Paste("x" * (LONGEST_PASTE + 1)))
        await screen.see("4,000,000")
        assert screen.main.prompt.draft == "mine "
        await screen.paste(long := "x" * (LONGEST_PASTE_IN_A_FIELD + 1))
        assert screen.main.prompt.draft == f"mine {long}"
        await screen.press("ctrl+p")
        await screen.dialog("Commands")
        await screen.paste(long)
        await screen.see("100,000")
        assert screen.app.focused.value == ""
