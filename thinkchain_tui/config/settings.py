"""Every setting, once: the file, /config, the settings screen and the reference are all made from this schema."""

import dataclasses
import difflib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.keys import key_name

EFFORTS = ("low", "medium", "high", "xhigh", "max")
SMALLEST_BUDGET = 1024
ALIASES = {"sonnet": "claude-sonnet-5-6", "opus": "claude-opus-5-6", "haiku": "claude-haiku-5-5"}
SYSTEM_PROMPT = (
    "You are working with a developer in a terminal, in their project folder. Use the tools on offer when they "
    "help, and check what they return before you rely on it. Answer in concise Markdown."
)
Parse = Callable[[Any], Any]


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError("text in quotes")
    return value.strip()


def _word(value: Any) -> str:
    return _text(value).strip("\"' ")


def _name(value: Any) -> str:
    if not (name := _word(value).lower()):
        raise ValueError("a name")
    return name


def _optional_model(value: Any) -> str:
    name = _word(value)
    return ALIASES.get(name.lower(), name.lower() if name.lower().startswith("claude-") else name)


def _model(value: Any) -> str:
    if not (name := _optional_model(value)):
        raise ValueError(f"a model id, or one of {', '.join(ALIASES)}")
    return name


def _whole(least: int) -> Parse:
    def parse(value: Any) -> int:
        digits = str(value).strip().replace("_", "").replace(",", "").removesuffix(".0")
        if not digits.isdecimal() or len(digits) > 12 or int(digits) < least:
            raise ValueError(f"a whole number of at least {least}")
        return int(digits)

    return parse


def _thinking(value: Any) -> str | int:
    word = str(value).strip("\"' ").lower()
    if word in (*EFFORTS, "off"):
        return word
    try:
        return int(_whole(SMALLEST_BUDGET)(word))
    except ValueError:
        raise ValueError(f"{', '.join(EFFORTS)}, off, or a budget of at least {SMALLEST_BUDGET} tokens") from None


def _dollars(value: Any) -> float:
    try:
        word = str(value).strip().lower().removeprefix("$")
        amount = 0.0 if word in ("", "off", "none") else float(word)
    except ValueError:
        amount = -1
    if amount < 0 or not math.isfinite(amount):
        raise ValueError("an amount in dollars, such as 2.50, or off")
    return amount


def switch(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "on", "yes", "1", "false", "off", "no", "0"):
        raise ValueError("true or false")
    return word in ("true", "on", "yes", "1")


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and url.isprintable()
    except ValueError:
        return False


def _url(value: Any) -> str:
    url = _word(value).rstrip("/").removesuffix("/v1")
    if url and not is_http_url(url):
        raise ValueError("a URL such as http://127.0.0.1:8080")
    return url


def _keys(value: Any) -> str:
    names = value if isinstance(value, list) else _text(value).split(",")
    return ",".join(map(key_name, filter(None, map(_text, names))))


def _texts(value: Any) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple) else _text(value).split(",")
    return tuple(filter(None, map(_text, items)))


@dataclass(frozen=True, slots=True)
class DispatchedSource:
    """Tools that are plain dicts, with one function that takes all their calls. Each is written as `module:name`."""

    definitions: str
    call: str


def _sources(value: Any) -> tuple[str | DispatchedSource, ...]:
    def source(item: Any) -> str | DispatchedSource:
        if isinstance(item, dict) and {key.lower() for key in item} == {"definitions", "call"}:
            return DispatchedSource(**{key.lower(): _text(each) for key, each in item.items()})
        if not isinstance(item, str | DispatchedSource):
            raise ValueError('a list of files, modules, or tables such as {definitions = "a:TOOLS", call = "a:run"}')
        return item.strip() if isinstance(item, str) else item

    return tuple(filter(None, map(source, value if isinstance(value, list | tuple) else _texts(value))))


def _setting(default: Any, label: str, help: str, parse: Parse, **more: bool) -> Any:
    return field(default=default, metadata={"label": label, "help": help, "parse": parse, **more})


def _table(label: str, help: str, parse: Parse) -> Any:
    return field(default_factory=dict, metadata={"label": label, "help": help, "parse": parse, "table": True})


@dataclass(frozen=True, slots=True)
class Settings:
    model: str = _setting(ALIASES["sonnet"], "Model", "Any model id, or sonnet, opus or haiku.", _model)
    thinking: str | int = _setting(
        "high",
        "Thinking",
        "An effort (low, medium, high, xhigh, max), a token budget from 1024, or off. "
        "A model that takes only one kind gets the nearest match.",
        _thinking,
    )
    max_output_tokens: int = _setting(
        32000, "Max output tokens", "The most that one reply may hold, thinking included.", _whole(1)
    )
    system_prompt: str = _setting(SYSTEM_PROMPT, "System prompt", "Sent with every request.", _text)
    theme: str = _setting("ink", "Theme", "The name of a built-in theme, or of a file in a themes folder.", _name)
    base_url: str = _setting(
        "", "Endpoint", "An Anthropic-compatible server. ANTHROPIC_BASE_URL and --base-url come first.", _url
    )
    max_steps: int = _setting(50, "Step limit", "Model requests in one turn before it pauses.", _whole(1))
    spending_cap: float = _setting(
        0.0, "Spending cap", "Dollars per conversation, checked before each request. 0 or off is no cap.", _dollars
    )
    tool_timeout: int = _setting(120, "Tool timeout", "Seconds for a tool that sets no timeout itself.", _whole(1))
    think_first: bool = _setting(False, "Think first", "Run the thinking agent before every answer.", switch)
    agent_model: str = _setting(
        "", "Agent's model", "The thinking agent's model. Empty means the main model.", _optional_model
    )
    agent_tools: bool = _setting(False, "Agent's tools", "Let the thinking agent use read-only tools.", switch)
    bell: bool = _setting(True, "Bell", "Ring when a long turn ends or a call needs approval.", switch)
    system_prompt_file: str = _setting(
        "", "System prompt file", "A file that holds the system prompt. Each save of it applies at once.", _word
    )
    builtin_tools: bool = _setting(
        True, "Built-in tools", "Offer the tools that come with the app. `[tools]` can switch one back on.", switch
    )
    python: str = _setting(
        "", "Interpreter", "Runs the project's tools. By default its .venv, else the active one, else the app's.", _word
    )
    sources: tuple[str | DispatchedSource, ...] = _setting(
        (), "Sources", "The files, modules and objects that hold the project's tools.", _sources, project_only=True
    )
    read_only: tuple[str, ...] = _setting(
        (), "Read-only tools", "Tools of the sources that change nothing, such as get_*.", _texts, project_only=True
    )
    tools: dict[str, bool] = _table("Tools", "Switches a tool on or off, by name.", switch)
    servers: dict[str, bool] = _table("Servers", "Switches an MCP server on or off, by name.", switch)
    guidance: dict[str, str] = _table("Guidance", "Replaces what a tool adds to the system prompt, by name.", _text)
    keys: dict[str, str] = _table("Keys", 'Rebinds an action, as in `settings = "f9"`.', _keys)


SCHEMA = {each.name: each.metadata for each in dataclasses.fields(Settings)}


def canonical(key: str) -> str:
    """The setting that `key` names, however it is spelled."""
    name = key.strip().lower().replace("-", "_").replace(" ", "_")
    if name in SCHEMA:
        return name
    close = difflib.get_close_matches(name, SCHEMA, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(SCHEMA)}."
    raise ConfigError(f"There is no setting called {key}. {advice}")


def to_toml(value: Any) -> Any:
    """A parsed value as tomlkit should write it."""
    import tomlkit

    if isinstance(value, DispatchedSource):
        table = tomlkit.inline_table()
        table.update(dataclasses.asdict(value))
        return table
    if isinstance(value, tuple):
        array = tomlkit.array()
        array.extend(map(to_toml, value))
        return array.multiline(len(value) > 1)
    return tomlkit.string(value, multiline=True) if isinstance(value, str) and "\n" in value else value


def parse(name: str, value: Any) -> Any:
    """A value from a file, a flag or a field in its one proper form. For a table, one of its values."""
    try:
        return SCHEMA[name]["parse"](value)
    except ValueError as error:
        raise ConfigError(f"{name} must be {error}, not {str(value)[:80]!r}.") from None
