"""Finds a phrase in text as a reader would: letter case and typography do not count, and a number is found whole."""

import re
import unicodedata

PLAIN_QUOTES = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u2032\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u00ab\u00bb\u2033", '"'),
}
MINUS = "\u2212"
GROUPED = re.compile(
    r"(?<!\d)(?<!\d[.,])"
    r"(?:[1-9]\d{0,2}([,'\u2019\u00a0\u2009\u202f])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})"
    r"(?!,?\d)"
)
"""A number with separators: 1,500,000, or 15,00,000 as India writes it."""
SPACED = re.compile(r"(?<!\d)(?<!\d[.,])[1-9]\d{0,2}(?: \d{3})+(?!\d)")
"""This may be one number or several, so both readings are tried."""
PRICE_ZERO = re.compile(r"([$€£¥₹]\d+\.[1-9])0(?!\d)")
"""$19.90 is 19.9, though version 3.10 is not 3.1."""
EMPHASIS = re.compile(r"(?<!\w)(\*{1,3}|_{1,3}|`)(?=[^\s*_`])([^\n]{1,300}?)(?<=\S)\1(?!\w)")
NUMBER_START = r"(?<!\d)(?<![\d\s]\.)(?<!^\.)(?<![\s(\[*_`|:=$€£¥₹]-)(?<!^-)"
INTEGER_END = r"(?!\d|\.\d*[1-9]|\.\d+\.\d)"
"""15.00 is 15."""
FRACTION_END = r"(?!\.?\d)"


def has_phrase(text: str, phrase: str) -> bool:
    text, phrase = _plain(text), _plain(phrase)
    readings = (str, _other_reading, _as_rendered)
    return any(has_whole(read(text), read(phrase)) for read in readings)


def has_whole(text: str, phrase: str) -> bool:
    """Whether the text holds this phrase, with or without separators, and not as a part of another number."""
    text, phrase = GROUPED.sub(_digits, text), GROUPED.sub(_digits, phrase)
    start = NUMBER_START if phrase[:1].isdecimal() else ""
    end = FRACTION_END if re.search(r"\.\d+$", phrase) else INTEGER_END if phrase[-1:].isdecimal() else ""
    return re.search(start + re.escape(phrase) + end, text) is not None


def _plain(text: str) -> str:
    text = GROUPED.sub(_digits, text)  # while a no-break space can still be told from a plain one
    text = text.translate({ord(character): _plain_character(character) for character in set(text)})
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Pd" or character == MINUS:
        return "-"
    if category == "Cf":  # invisible, such as a soft hyphen
        return ""
    if category == "No":  # 10² is not 102
        return character
    return PLAIN_QUOTES.get(character) or unicodedata.normalize("NFKC", character)


def _other_reading(text: str) -> str:
    return PRICE_ZERO.sub(r"\1", SPACED.sub(_digits, text))


def _as_rendered(text: str) -> str:
    """As Markdown shows it: without marks of emphasis or code, and with a line break as a space."""
    while (plainer := EMPHASIS.sub(r"\2", text)) != text:
        text = plainer
    return re.sub(r"[ \t]+\n?[ \t]*|\n[ \t]*", " ", _other_reading(text))


def _digits(number: re.Match[str]) -> str:
    return "".join(filter(str.isdecimal, number[0]))
