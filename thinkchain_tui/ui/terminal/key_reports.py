"""Fixes the key reports of the kitty keyboard protocol, so that a shortcut works on any keyboard layout."""

import re

REPORT_LAYOUT_KEYS = "\x1b[=4;2u"
"""Asks the terminal to add, to each report, the key in the same place on a US keyboard."""
_REPORT = re.compile(
    r"\x1b\[(?P<key>\d{1,6})(?::\d*(?::(?P<us>\d*))?)?(?:;(?P<held>\d*)[\d:]*(?:;(?P<text>[\d:]*))?)?u"
)
_ALT, _CTRL, _SUPER = 2, 4, 8
_LOCKS_AND_MODIFIERS = {*range(57358, 57361), *range(57441, 57455)}
_FUNCTION_KEYS, _KEYPAD = range(57344, 63744), range(57399, 57417)
_US_LETTERS = "qwertyuiopasdfghjklzxcvbnm"
_LAYOUTS = (
    "йцукенгшщзфывапролдячсмить",  # Russian
    "йцукенгшщзфівапролдячсмить",  # Ukrainian
    ";ςερτυθιοπασδφγηξκλζχψωβνμ",  # Greek
    "/'קראטוןםפשדגכעיחלךזסבהנמצ",  # Hebrew
)
_US_KEYS = {ord(key): ord(us) for layout in _LAYOUTS for key, us in zip(layout, _US_LETTERS, strict=True)}
"""For a terminal that does not say which US key it was."""


def fixed(sequence: str) -> str:
    """The report in the simple form that Textual reads. It is empty for a key that does nothing alone."""
    if digit := re.fullmatch(r"\x1b([0-9])", sequence):  # Textual would type what Option gives on a US Mac
        return f"\x1b[{ord(digit[1])};{1 + _ALT}u"
    if not (report := _REPORT.fullmatch(sequence)):
        return sequence
    key, held, text = int(report["key"]), int(report["held"] or 1), report["text"] or ""
    if key in _LOCKS_AND_MODIFIERS:
        return ""
    modifiers = (held - 1) & (_ALT | _CTRL | _SUPER)
    is_shortcut = modifiers and not (text and modifiers & _ALT)  # Option and AltGr type characters
    if key in _FUNCTION_KEYS:
        text = text if key in _KEYPAD else ""
    elif is_shortcut:
        text = ""
        key = key if key < 128 else int(report["us"] or _US_KEYS.get(ord(chr(key).lower()[0]), key))
    return f"\x1b[{key};{held if report['held'] else ''};{text}u"
