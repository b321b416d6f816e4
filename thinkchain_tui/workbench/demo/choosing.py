"""The script's whole mind: it counts the words that a question shares with each tool's name and description."""

import math
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from thinkchain_tui.core.journal.records import Json

KEENNESS = 1.5
"""Each shared word multiplies a tool's odds by e to this power."""
FILLER = re.compile(r"a|an|and|are|at|by|can|do|for|from|how|i|in|is|it|its|me|my|of|on|or|the|this|to|what|with|you")


@dataclass(frozen=True, slots=True)
class ToolMatch:
    name: str
    description: str
    shared: list[str]
    calls: list[Json]
    """The arguments of each call that the question asks for."""


def candidates(question: str, tools: Iterable[Json]) -> list[ToolMatch]:
    """The tools whose arguments the question supplies, best first. None, unless one shares a word with it."""
    found = []
    for tool in tools:
        if calls := _calls(question, tool["input_schema"]):
            known = words_in(f"{tool['name']} {tool['description']}")
            shared = [word for stem, word in words_in(question).items() if stem in known]
            found.append(ToolMatch(tool["name"], tool["description"], shared, calls))
    return sorted(found, key=lambda each: -len(each.shared)) if any(each.shared for each in found) else []


def draw(ranked: list[ToolMatch], chance: random.Random) -> ToolMatch:
    best = len(ranked[0].shared)
    return chance.choices(ranked, [math.exp(KEENNESS * (len(each.shared) - best)) for each in ranked])[0]


def words_in(text: str) -> dict[str, str]:
    """The words that count, by their stems."""
    words = (word for word in re.findall(r"[a-z]+", text.lower()) if len(word) > 1 and not FILLER.fullmatch(word))
    return {word.removesuffix("s"): word for word in words}


def _calls(question: str, schema: Json) -> list[Json]:
    """One call for each value of the first required argument."""
    required = schema.get("required", ())
    values = {name: _values(question, schema.get("properties", {}).get(name)) for name in required}
    if not all(values.values()):
        return []
    first = {name: found[0] for name, found in values.items()}
    return [first | {required[0]: value} for value in values[required[0]][:4]] if required else [{}]


def _values(question: str, parameter: object) -> list[Any]:
    match parameter:
        case {"enum": list(options)}:
            return [option for option in options if str(option).lower() in question.lower()]
        case {"type": "integer" | "number"}:
            return [int(digits) for digits in re.findall(r"\d{1,12}", question)]
        case {"type": "string"}:
            return [question]
    return []
