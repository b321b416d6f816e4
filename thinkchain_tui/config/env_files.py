"""Reads .env files. This is the only module that uses python-dotenv, whose parser is not among its public names."""

import io
from collections.abc import Mapping
from pathlib import Path

from thinkchain_tui.config.files import read_text


def read_env_file(path: Path) -> tuple[dict[str, str], list[str]]:
    """The variables as written, and a message for each line that is not one. `NAME=` is set, and empty."""
    if not (text := read_text(path)):
        return {}, []
    from dotenv.parser import parse_stream

    values, faults = {}, []
    for binding in parse_stream(io.StringIO(text)):
        written, first = binding.original  # with the blank lines before it
        if binding.error or (binding.key and binding.value is None) or "\0" in written:
            line = first + written.count("\n") - written.lstrip().count("\n")
            # The line is not quoted, since it may be a secret.
            faults.append(f"{path}, line {line}: expected NAME=value, so it was skipped.")
        elif binding.key:
            values[binding.key] = binding.value or ""
    return values, faults


def expanded(values: Mapping[str, str]) -> dict[str, str]:
    """The variables with each ${NAME} filled in, from the environment or else from an earlier line."""
    if not any("${" in value for value in values.values()):
        return dict(values)
    from dotenv.main import resolve_variables

    return {name: value or "" for name, value in resolve_variables(values.items(), override=False).items()}
