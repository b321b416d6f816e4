"""ANTHROPIC_CUSTOM_HEADERS, which holds one `Name: value` on each line."""

import re

from thinkchain_tui.config.secrets import SECRET_NAME

HEADERS = "ANTHROPIC_CUSTOM_HEADERS"


def header_lines(text: str) -> list[tuple[str, str | None]]:
    """The names and values. A line with no colon has no value, and a line break may be written as \\n."""
    lines = (line.partition(":") for line in re.split(r"\n|\\n", text) if line.strip())
    return [(name.strip(), value.strip() if colon else None) for name, colon, value in lines]


def header_secrets(text: str) -> list[str]:
    return [value.split()[-1] for name, value in header_lines(text) if value and SECRET_NAME.search(name)]
