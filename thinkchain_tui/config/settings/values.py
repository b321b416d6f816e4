"""The values that settings hold, and the spellings of them that a launch needs before pydantic is imported."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

EFFORTS = ("low", "medium", "high", "xhigh", "max")
SMALLEST_BUDGET = 1024
ALIASES = {"sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6", "haiku": "claude-haiku-5-5"}


@dataclass(frozen=True, slots=True)
class DispatchedSource:
    """Tools that are plain dicts, with one function that takes all their calls. Each is written as `module:name`."""

    definitions: str
    call: str


def unquoted(text: str) -> str:
    return text.strip().strip("\"' ")


def model_id(written: str) -> str:
    """The id that an alias stands for. Only Claude's own ids lose their case."""
    name = unquoted(written)
    return ALIASES.get(name.lower(), name.lower() if name.lower().startswith("claude-") else name)


def endpoint(written: str) -> str:
    """The URL as the SDK wants it, or nothing for the Anthropic API. Raises ValueError."""
    url = unquoted(written).rstrip("/").removesuffix("/v1")
    if url and not is_http_url(url):
        raise ValueError(f"must be a URL such as http://127.0.0.1:8080, not {written[:80]!r}")
    return url


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def switch(value: Any) -> bool:
    """On or off, as people write it. Raises ValueError."""
    word = str(value).strip().lower()
    if word not in ("true", "on", "yes", "1", "false", "off", "no", "0"):
        raise ValueError("true or false")
    return word in ("true", "on", "yes", "1")
