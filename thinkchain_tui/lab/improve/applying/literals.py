"""Text as a Python string literal that gives exactly that text."""

import re

WIDTH = 100
STEP = "    "


def escaped(text: str, quote: str, encoding: str) -> str:
    """The text as it must stand between these quotes. Only triple quotes hold a line break as it is."""
    is_triple, mark = len(quote) == 3, quote[0]
    spelled = (
        each if (each.isprintable() and each != "\\") or (is_triple and each == "\n") else ascii(each)[1:-1]
        for each in text
    )
    closing = rf"{mark}(?={mark}{mark}|\Z)" if is_triple else mark
    return re.sub(closing, r"\\\g<0>", "".join(spelled)).encode(encoding, "backslashreplace").decode(encoding)


def quoted(text: str, quote: str, encoding: str) -> str:
    return f"{quote}{escaped(text, quote, encoding)}{quote}"


def wrapped(text: str, quote: str, encoding: str, indent: str) -> list[str]:
    """Literals that fit a line each, and that Python joins into the text."""
    pieces, room = [""], max(WIDTH - len(indent.expandtabs(4)) - 2, 40)
    for word in re.findall(r"\S+\s*|\s+", text):
        if pieces[-1] and (pieces[-1].endswith("\n") or len(pieces[-1] + word) > room):
            pieces.append("")
        pieces[-1] += word
    return [quoted(piece, quote, encoding) for piece in pieces]


def deeper(indent: str) -> str:
    return indent + ("\t" if "\t" in indent else STEP)


def same_words(one: str, other: str) -> bool:
    """Libraries indent, strip and join a text in their own ways."""
    return one.split() == other.split()
