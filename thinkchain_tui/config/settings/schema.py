"""Every setting, once: the files, /config, the settings screen and the reference are all made from this schema."""

from __future__ import annotations  # so that the types below cost nothing until a value is checked

import dataclasses
import difflib
import functools
import typing
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from thinkchain_tui import lazy
from thinkchain_tui.config.files import ConfigError
from thinkchain_tui.config.platforms import PLATFORMS
from thinkchain_tui.config.settings.values import ALIASES
from thinkchain_tui.config.spelling import plain_key

if TYPE_CHECKING:
    from pydantic import TypeAdapter

    from thinkchain_tui.config.settings import field_types as types

MODEL, PROMPT, TOOLS, AGENT = "Model", "Prompt", "Tools", "Thinking agent"
LIMITS, APPEARANCE = "Limits", "Appearance"
SYSTEM_PROMPT = (
    "You are working with a developer in a terminal, in their project folder. Use the tools on offer when they "
    "help, and check what they return before you rely on it. Answer in concise Markdown."
)


def _setting(
    group: str, default: Any, label: str, help: str, *, unset: str = "none", project_only: bool = False
) -> Any:
    """`group` is its heading on the settings screen. `unset` is shown in place of an empty value."""
    about = {"group": group, "label": label, "help": help, "unset": unset, "project_only": project_only}
    return field(default=default, metadata=about)


def _table(label: str, help: str) -> Any:
    return field(default_factory=dict, metadata={"label": label, "help": help, "unset": "none", "table": True})


@dataclass(frozen=True, slots=True)
class Settings:
    """The values in force for one run."""

    model: types.Model = _setting(MODEL, ALIASES["sonnet"], "Model", "Any model id, or sonnet, opus or haiku.")
    thinking: types.Thinking = _setting(
        MODEL,
        "high",
        "Thinking",
        "An effort (low, medium, high, xhigh, max), a token budget from 1024, or off. "
        "A model that takes only one kind gets the nearest match.",
    )
    max_output_tokens: types.Count = _setting(
        MODEL, 32000, "Max output tokens", "The most that one reply may hold, thinking included."
    )
    provider: types.Provider = _setting(
        MODEL, "auto", "Provider", f"Who serves Claude: {', '.join(PLATFORMS)}, or auto to go by your variables."
    )
    base_url: types.Url = _setting(
        MODEL,
        "",
        "Endpoint",
        "An Anthropic-compatible server. ANTHROPIC_BASE_URL and --base-url come first.",
        unset="the Anthropic API",
    )

    system_prompt: types.Text = _setting(PROMPT, SYSTEM_PROMPT, "System prompt", "Sent with every request.")
    system_prompt_file: types.FileName = _setting(
        PROMPT, "", "System prompt file", "A file that holds the system prompt. Each save of it applies at once."
    )

    builtin_tools: types.Switch = _setting(
        TOOLS, True, "Built-in tools", "Offer the tools that come with the app. [tools] can switch one back on."
    )
    sources: types.Sources = _setting(
        TOOLS, (), "Sources", "The files, modules and objects that hold the project's tools.", project_only=True
    )
    context: types.Text = _setting(
        TOOLS, "", "Context", "A function, as module:name, that makes the context that tools take.", project_only=True
    )
    read_only: types.Names = _setting(
        TOOLS, (), "Read-only tools", "Tools of the sources that change nothing, such as get_*.", project_only=True
    )
    defer: types.Names = _setting(
        TOOLS, (), "Deferred tools", "Tools that the model sees only once a search finds them, such as mcp_github_*."
    )
    tool_search: types.SearchMethod = _setting(
        TOOLS, "bm25", "Tool search", "How the model searches the deferred tools: bm25 (in words) or regex."
    )
    server_tools: types.ServerTools = _setting(
        TOOLS, (), "Server tools", "Tools that the API runs, without approval: web_search, web_fetch, code_execution."
    )
    python: types.FileName = _setting(
        TOOLS,
        "",
        "Interpreter",
        "Runs the project's tools. By default its .venv, else the active one, else the app's own.",
        unset="automatic",
    )

    think_first: types.Switch = _setting(AGENT, False, "Think first", "Run the thinking agent before every answer.")
    agent_model: types.ModelOrNone = _setting(
        AGENT, "", "Agent's model", "The thinking agent's model. Empty means the main model.", unset="the main model"
    )
    agent_tools: types.Switch = _setting(AGENT, False, "Agent's tools", "Let the thinking agent use read-only tools.")

    max_steps: types.Count = _setting(LIMITS, 50, "Step limit", "Model requests in one turn before it pauses.")
    spending_cap: types.Dollars = _setting(
        LIMITS, 0.0, "Spending cap", "Dollars per conversation, checked before each request. 0 or off is no cap."
    )
    tool_timeout: types.Count = _setting(LIMITS, 120, "Tool timeout", "Seconds for a tool that sets no timeout itself.")

    theme: types.Name = _setting(
        APPEARANCE, "ink", "Theme", "The name of a built-in theme, or of a file in a themes folder."
    )
    bell: types.Switch = _setting(APPEARANCE, True, "Bell", "Ring when a long turn ends or a call needs approval.")

    tools: dict[str, types.Switch] = _table("Tools", "Switches a tool on or off, by name.")
    servers: dict[str, types.Switch] = _table("Servers", "Switches an MCP server on or off, by name.")
    guidance: dict[str, types.Text] = _table("Guidance", "Replaces what a tool adds to the system prompt, by name.")
    keys: dict[str, types.Keys] = _table("Keys", 'Rebinds an action, as in `settings = "f9"`.')


SCHEMA = {each.name: each.metadata for each in dataclasses.fields(Settings)}


def canonical(key: str) -> str:
    """The setting that `key` names, however it is spelled."""
    if (name := plain_key(key)) in SCHEMA:
        return name
    close = difflib.get_close_matches(name, SCHEMA, n=1)
    advice = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(SCHEMA)}."
    raise ConfigError(f"There is no setting called {key}. {advice}")


def parse(name: str, value: Any) -> Any:
    """A value from a file, a command or a field in its one proper form. For a table, one of its values."""
    try:
        return _adapter(name).validate_python(value)
    except lazy.pydantic.ValidationError as error:
        raise ConfigError(f"{name} {error.errors()[0]['ctx']['error']}.") from None


@functools.cache
def _adapter(name: str) -> TypeAdapter[Any]:
    from thinkchain_tui.config.settings import field_types

    hint = typing.get_type_hints(Settings, localns={"types": field_types}, include_extras=True)[name]
    return lazy.pydantic.TypeAdapter(typing.get_args(hint)[1] if SCHEMA[name].get("table") else hint)
