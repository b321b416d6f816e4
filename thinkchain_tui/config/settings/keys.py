"""Names of keys, as people write them and as Textual wants them."""

import re

MODIFIERS = {"ctrl", "alt", "shift", "super"}
NAMED = re.compile(
    r"f([1-9]|1\d|2[0-4])|up|down|left|right|home|end|pageup|pagedown|insert|delete|backspace|tab|enter|escape|space"
    r"|comma|plus|minus|slash|backslash|underscore"
)
SPELLINGS = {
    "esc": "escape",
    "return": "enter",
    "control": "ctrl",
    "del": "delete",
    "pgup": "pageup",
    "pgdn": "pagedown",
}


def key_name(written: str) -> str:
    """A single character keeps its case, since `R` is not `r`."""
    if len(written) == 1:
        return written
    spelt_out = f"ctrl+{written[1:]}" if written.startswith("^") else written
    words = re.split(r"[+\-\s]+", spelt_out.lower())
    *modifiers, key = (SPELLINGS.get(word, word) for word in words)
    if not MODIFIERS.issuperset(modifiers) or not (len(key) == 1 or NAMED.fullmatch(key)):
        raise ValueError(f"{written} is not a key")
    return "+".join([*sorted(modifiers), key])
