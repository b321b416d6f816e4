"""What the lab's TOML files share: a format number, and the kinds of value that several of them hold."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator

from thinkchain_tui.config.files import ConfigError, parse_toml, read_text
from thinkchain_tui.config.spelling import key_in
from thinkchain_tui.config.validation import HandWritten, validated, within
from thinkchain_tui.core.values import strict_json

FORMAT = 1
M = TypeVar("M", bound=HandWritten)


def _as_json(value: Any) -> Any:
    try:
        return strict_json(json.dumps(value))
    except (ValueError, TypeError) as error:
        raise ValueError(f"must hold only JSON values, with dates in quotes: {error}") from None


def _as_arguments(written: Any) -> Any:
    """TOML has no null, so arguments may also be given as JSON text."""
    try:
        arguments = strict_json(written) if isinstance(written, str) else written
    except ValueError as error:
        raise ValueError(f"is text, but not JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise ValueError('must be a table, such as {text = "hi"}')
    return _as_json(arguments)


def valid_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"is not a valid pattern: {error}") from None
    return pattern


Arguments = Annotated[dict[str, Any], BeforeValidator(_as_arguments)]
JsonValue = Annotated[Any, AfterValidator(_as_json)]
Pattern = Annotated[str, AfterValidator(valid_pattern)]
Share = Annotated[float, within(0, 1)]


def read_document(path: Path, shown: str, model: type[M]) -> M:
    values = parse_toml(read_text(path), shown)
    version = values.pop(key_in(values, "format"), FORMAT)
    if str(version).strip().removesuffix(".0") != str(FORMAT):
        raise ConfigError(f"{shown} has format {version}, and this version reads {FORMAT}.")
    return validated(model, values, shown)
