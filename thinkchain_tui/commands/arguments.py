"""What handlers share in reading their argument."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from thinkchain_tui.commands.actions import ACTIONS
from thinkchain_tui.errors import UserError

if TYPE_CHECKING:
    from thinkchain_tui.workbench.budget import Cap


def misuse(name: str) -> UserError:
    return UserError(f"Usage: {ACTIONS[name].synopsis}")


def first_word(argument: str) -> tuple[str, str]:
    """The first word, and the rest."""
    word, rest, *_ = [*argument.strip().split(maxsplit=1), "", ""]
    return word, rest


def without_flags(argument: str) -> tuple[str, set[str]]:
    """The other words, and those that begin with two hyphens."""
    words = argument.split()
    flags = {word for word in words if word.startswith("--")}
    return " ".join(word for word in words if word not in flags), {flag.lower() for flag in flags}


def without_option(argument: str, flag: str) -> tuple[str, str | None]:
    """The rest of the argument, and the value of a flag that takes one, if it is there."""
    if found := re.search(rf"(?<!\S){flag}(?:=|\s+|$)(\S*)", argument, re.IGNORECASE):
        return argument[: found.start()] + argument[found.end() :], found[1]
    return argument, None


def without_max_cost(argument: str) -> tuple[str, Cap | None]:
    from thinkchain_tui.workbench.budget import Cap  # the first screen need not wait for it

    rest, amount = without_option(argument, "--max-cost")
    return rest.strip(), None if amount is None else Cap.parse(amount)


def chosen_number(argument: str, count: int, noun: str) -> int:
    """A number from 1 to `count`."""
    if argument.isdecimal() and len(argument) < 10 and 1 <= int(argument) <= count:
        return int(argument)
    choices = f"Give a number from 1 to {count}." if count else "There is none yet."
    raise UserError(f"There is no {noun} {argument}. {choices}")
