"""Checks the files that people write against pydantic models, and puts what is wrong into plain words.

Importing pydantic is slow enough to notice, so nothing imports this module before the first paint.
"""

import difflib
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import ErrorDetails

from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.spelling import plain_key

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
Location = Sequence[str | int]

EXPECTED = {
    "string": "text in quotes",
    "bool": "true or false",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "list": "a list",
    "tuple": "a list",
    "dict": "a table",
    "model": "a table",
}
"""By the first word of pydantic's name for an error."""


class HandWritten(BaseModel):
    """A table whose keys may be spelled as `plain_key` allows. An unknown key is an error, and never a check skipped.

    A validator's ValueError reads on from its key, as in "must be a URL". One for a whole table is a sentence.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _with_plain_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        plain: dict[str, Any] = {}
        for written, value in data.items():
            key = plain_key(written)
            if key not in cls.model_fields and cls.model_config.get("extra") == "forbid":
                raise Refused(f"{written} is not a known key. {suggestion(key, list(cls.model_fields))}")
            if key in plain:
                raise Refused(f"{key} is given twice.")
            plain[key] = value
        return plain


class Refused(ValueError):
    """A complaint about a whole table, as a sentence."""


def suggestion(key: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(key, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"The keys here are {', '.join(known)}."


def within(least: float, most: float) -> AfterValidator:
    def check(number: float) -> float:
        if not least <= number <= most:
            raise ValueError(f"must be a number from {least:g} to {most:g}")
        return number

    return AfterValidator(check)


def expecting(description: str) -> WrapValidator:
    """Whatever is wrong with a value, its error says what it must be, and quotes it."""

    def check(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(f"must be {description}, not {str(value)[:80]!r}") from None

    return WrapValidator(check)


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text.strip()


Filled = Annotated[str, AfterValidator(_filled)]
OneOrMore = Annotated[tuple[T, ...], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


def validated(model: type[M], data: Any, place: str) -> M:
    """Raises ConfigError with the first fault. `place` names the file."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise ConfigError(complaint(error.errors()[0], place)) from None
    except RecursionError:
        raise ConfigError(f"{place}: its values are nested too deeply.") from None


def complaint(error: ErrorDetails, place: str) -> str:
    """Says, for instance: `a.toml, call 2: exact must be text in quotes.`"""
    location, cause = list(error["loc"]), error.get("ctx", {}).get("error")
    if isinstance(cause, Refused) or not location:
        sentence = str(cause or f"it {_predicate(error)}.")
    else:
        while isinstance(location[-1], int) and location[1:]:
            location.pop()
        sentence = f"{location.pop()} {str(cause or _predicate(error)).removesuffix('.')}"
        sentence += "" if sentence.endswith("?") else "."
    return f"{place}{_path(location)}: {sentence}"


def _predicate(error: ErrorDetails) -> str:
    if error["type"] == "missing":
        return "is missing"
    if error["type"] == "literal_error":
        return f"must be {error['ctx']['expected']}, not {error['input']!r}"
    expected = EXPECTED.get(error["type"].partition("_")[0])
    return f"must be {expected}" if expected else f"is not valid: {error['msg']}"


def _path(location: Location) -> str:
    return "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in location)
