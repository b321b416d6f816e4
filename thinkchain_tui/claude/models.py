"""What each model takes. The API's own list lacks some of this and may be out of reach, hence the table."""

import dataclasses
import functools
import re
from dataclasses import dataclass

from thinkchain_tui.config.settings import ALIASES, EFFORTS
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.model_traits import StrictLimits

THINKING_OFF = ("disabled", "between_tools")


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """What one model accepts. The defaults are those of the newest."""

    thinking: tuple[str, ...] = ("adaptive",)
    efforts: tuple[str, ...] = EFFORTS
    binds_thinking: bool = True
    takes_changes: bool = True
    compacts: bool = True
    context: int | None = 1_000_000
    max_tokens: int = 128_000
    takes_references: bool = False
    takes_forced_calls: bool = False
    """Whether `tool_choice` may be `any` or `tool`. With a thinking budget it never may."""
    before_4_7: bool = False
    """Such a model has the older tokenizer, sees images smaller, and needs Bedrock's older request format."""
    strict_limits: StrictLimits = dataclasses.field(default_factory=StrictLimits)
    deprecation: str = ""
    """The rest of a sentence that begins with the model's name, if it is deprecated."""


_OPTIONAL = ("adaptive", "disabled")
_BEFORE_5_6 = ModelInfo(strict_limits=StrictLimits(tools=20, optional_parameters=24, unions=16))
_UNBOUND = dataclasses.replace(_BEFORE_5_6, thinking=_OPTIONAL, binds_thinking=False, takes_forced_calls=True)
_FIXED_TOOLS = dataclasses.replace(_UNBOUND, takes_changes=False)
_BUDGETED = dataclasses.replace(
    _FIXED_TOOLS, thinking=(*_OPTIONAL, "enabled"), efforts=("low", "medium", "high", "max"), before_4_7=True
)
_BUDGET_ONLY = dataclasses.replace(
    _BUDGETED, thinking=("enabled", "disabled"), efforts=(), compacts=False, context=200_000, max_tokens=64_000
)
MODELS = {
    "claude-sonnet-5-6": ModelInfo(),
    "claude-opus-5-6": ModelInfo(),
    "claude-fable-5-2": _BEFORE_5_6,
    "claude-haiku-5-5": dataclasses.replace(_BEFORE_5_6, thinking=_OPTIONAL, takes_forced_calls=True),
    "claude-sonnet-5-5": dataclasses.replace(_BEFORE_5_6, thinking=("adaptive", "between_tools")),
    "claude-opus-5-5": _BEFORE_5_6,
    "claude-sonnet-5": _FIXED_TOOLS,
    "claude-opus-5": _UNBOUND,
    "claude-opus-4-8": _UNBOUND,
    "claude-opus-4-7": _FIXED_TOOLS,
    "claude-opus-4-6": _BUDGETED,
    "claude-sonnet-4-6": _BUDGETED,
    "claude-opus-4-5": dataclasses.replace(_BUDGET_ONLY, deprecation="is deprecated, and ends on 2027-01-22"),
    "claude-haiku-4-5": _BUDGET_ONLY,
}
THIRD_PARTY = dataclasses.replace(_BUDGETED, efforts=EFFORTS, compacts=False, context=None)
_RETIRED = re.compile(r"claude-(instant|[123]\b|(sonnet|opus)-4(-[01])?$|sonnet-4-5$)")


@functools.lru_cache(maxsize=256)
def claude_name(model: str) -> str:
    """The API's undated name for a Claude, however a gateway or a cloud spells it. Any other model gives ""."""
    if not (found := re.search(r"(?:^|[/.]|anthropic-+)(claude-[a-z0-9._-]+)[^/]*$", model.lower())):
        return ""
    name = re.sub(r"(-\d{8}|-latest)?(-v\d+)?$", "", re.sub(r"[._]", "-", found[1]), count=1)
    return re.sub(r"^claude-([4-9](?:-\d)?)-([a-z]+)$", r"claude-\2-\1", name)


def describe(model: str, listed: Json | None = None, *, is_claude: bool = False) -> ModelInfo:
    """The table's entry, corrected by the API's own listing. An unknown Claude is taken to be like the newest."""
    name = claude_name(model)
    unlisted = _BUDGET_ONLY if _RETIRED.match(name) else ModelInfo() if name or is_claude else THIRD_PARTY
    info = MODELS.get(name, unlisted)
    listed = listed or {}
    capabilities = listed.get("capabilities") or {}
    facts: Json = {"context": listed.get("max_input_tokens"), "max_tokens": listed.get("max_tokens")}
    facts = {name: value for name, value in facts.items() if isinstance(value, int) and value > 0}
    if not isinstance(capabilities, dict):  # another server's own notion of capabilities
        capabilities = {}
    if isinstance(thinking := capabilities.get("thinking"), dict):
        kinds = thinking.get("types") or {}
        # Older lists do not mention the ways to turn thinking off, so there the table decides.
        unmentioned = [kind for kind in info.thinking if kind not in kinds and kind in THINKING_OFF]
        facts["thinking"] = (*(kind for kind in kinds if _supported(kinds[kind])), *unmentioned)
    if isinstance(effort := capabilities.get("effort"), dict):
        facts["efforts"] = tuple(level for level in EFFORTS if _supported(effort.get(level)))
    if "compaction" in capabilities:
        facts["compacts"] = _supported(capabilities["compaction"])
    if listed.get("lifecycle") == "deprecated":
        end = str(listed.get("retires_at") or "")[:10]
        facts["deprecation"] = f"is deprecated, and ends on {end}" if end else info.deprecation or "is deprecated"
    return dataclasses.replace(info, **facts)


def successor(model: str) -> str:
    """The current model of the same line."""
    return next((newest for line, newest in ALIASES.items() if line in model.lower()), ALIASES["sonnet"])


def retirement(model: str) -> str:
    """A message if the model is known to be retired on Anthropic's own API. A cloud has its own dates."""
    if not _RETIRED.match(claude_name(model)):
        return ""
    return f"{model} has been retired. Its successor is {successor(model)}: /config model {successor(model)}"


def _supported(capability: object) -> bool:
    return isinstance(capability, dict) and bool(capability.get("supported"))
