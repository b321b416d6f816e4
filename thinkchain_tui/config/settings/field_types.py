"""The pydantic types that the schema gives its settings. This module is imported only when a value is checked."""

import re
import unicodedata
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, TypeAdapter

from thinkchain_tui.config.platforms import PLATFORMS, platform_name
from thinkchain_tui.config.settings.keys import key_name
from thinkchain_tui.config.settings.values import (
    ALIASES,
    EFFORTS,
    SMALLEST_BUDGET,
    DispatchedSource,
    endpoint,
    model_id,
    switch,
    unquoted,
)
from thinkchain_tui.config.validation import Filled, HandWritten, expecting

LARGEST_COUNT = 10**12 - 1


def _word(value: Any) -> str:
    """A value as if it had been typed, so that `true` is no number, and `"20"` is one."""
    return unquoted(unicodedata.normalize("NFKC", str(value))).lower()


def _number(value: Any) -> int:
    """A comma may group thousands. Any other may be a decimal comma, and "32.000" may mean thousands: neither reads."""
    word = _word(value)
    if not re.fullmatch(r"(\d[\d_]*|[1-9]\d{0,2}(,\d{3})+)(\.0)?", word):
        raise ValueError(word)
    return int(re.sub(r"[,_]|\.0", "", word))


def _amount(value: Any) -> float:
    word = _word(value).removeprefix("$")
    return 0 if word in ("", "off", "none") else float(word)


def _items(value: Any) -> Any:
    """A list without its blanks. One line of text is a list with commas."""
    items = value.split(",") if isinstance(value, str) else value
    return [each for each in items if str(each).strip()] if isinstance(items, list | tuple) else items


def _key_names(value: Any) -> str:
    return ",".join(map(key_name, TypeAdapter(Names).validate_python(value)))


class _Dispatched(HandWritten):
    definitions: Filled
    call: Filled


def _source(item: Any) -> Any:
    if isinstance(item, dict):
        return DispatchedSource(**_Dispatched.model_validate(item).model_dump())
    return item


_Text = Annotated[str, StringConstraints(strict=True, strip_whitespace=True)]
_Budget = Annotated[int, Field(ge=SMALLEST_BUDGET, le=LARGEST_COUNT), BeforeValidator(_number)]
_Effort = Annotated[str, Field(pattern=f"^({'|'.join(EFFORTS)}|off)$"), BeforeValidator(_word)]

Text = Annotated[_Text, expecting("text in quotes")]
FileName = Annotated[_Text, Field(pattern=r"^[^\x00-\x1f]*$"), AfterValidator(unquoted), expecting("a path in quotes")]
Name = Annotated[_Text, AfterValidator(_word), Field(min_length=1), expecting("a name in quotes")]
ModelOrNone = Annotated[_Text, AfterValidator(model_id), expecting(f"a model id, or one of {', '.join(ALIASES)}")]
Model = Annotated[ModelOrNone, Field(min_length=1), expecting(f"a model id, or one of {', '.join(ALIASES)}")]
Url = Annotated[_Text, AfterValidator(endpoint), expecting("a URL such as http://127.0.0.1:8080")]
Provider = Annotated[
    _Text,
    Field(pattern=f"^({'|'.join(PLATFORMS)}|auto)$"),
    BeforeValidator(lambda value: platform_name(_word(value)) or "auto"),
    expecting(f"{', '.join(PLATFORMS)} or auto"),
]
Switch = Annotated[bool, BeforeValidator(switch), expecting("true or false")]
Count = Annotated[
    int, Field(ge=1, le=LARGEST_COUNT), BeforeValidator(_number), expecting("a whole number of at least 1")
]
Thinking = Annotated[
    _Effort | _Budget, expecting(f"{', '.join(EFFORTS)}, off, or a budget of at least {SMALLEST_BUDGET} tokens")
]
Dollars = Annotated[
    float,
    Field(ge=0, allow_inf_nan=False),
    BeforeValidator(_amount),
    expecting("an amount in dollars, such as 2.50, or off"),
]
Names = Annotated[tuple[_Text, ...], BeforeValidator(_items), expecting('a list of names, such as ["get_*"]')]
SearchMethod = Annotated[Literal["bm25", "regex"], BeforeValidator(_word), expecting("bm25 or regex")]
_ServerTool = Annotated[
    Literal["web_search", "web_fetch", "code_execution"],
    BeforeValidator(lambda value: re.sub("[- ]", "_", _word(value))),
]
ServerTools = Annotated[
    tuple[_ServerTool, ...], BeforeValidator(_items), expecting("a list of web_search, web_fetch and code_execution")
]
Sources = Annotated[
    tuple[Annotated[_Text | DispatchedSource, BeforeValidator(_source)], ...],
    BeforeValidator(_items),
    expecting('a list of files, modules, or tables such as {definitions = "shop:TOOLS", call = "shop:run"}'),
]
Keys = Annotated[str, BeforeValidator(_key_names), expecting("keys such as ctrl+y or f9, with commas between them")]
