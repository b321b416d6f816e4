"""From the user's settings to what one model accepts."""

import math

from thinkchain_tui.claude.models import THINKING_OFF, ModelInfo, claude_name, successor
from thinkchain_tui.config.settings import EFFORTS, Settings
from thinkchain_tui.core.journal.records import Json, Options

BUDGETS = {"low": 2048, "medium": 4096, "high": 16000, "xhigh": 32000, "max": 60000}
ROOM_TO_ANSWER = 4096
INTERLEAVED = "interleaved-thinking-2025-05-14"


def choose_options(settings: Settings, info: ModelInfo) -> tuple[Options, str]:
    """Fit the settings to the model. The text tells the user what had to change, and of a deprecation."""
    thinking, effort, note = _thinking(settings.thinking, info)
    max_tokens = min(settings.max_output_tokens, info.max_tokens)
    if max_tokens < settings.max_output_tokens:
        note = note or f"gives at most {max_tokens} output tokens"
    betas: tuple[str, ...] = ()
    if thinking and "budget_tokens" in thinking:
        if thinking["budget_tokens"] > (most := info.max_tokens - ROOM_TO_ANSWER):
            thinking["budget_tokens"], note = most, f"can think for at most {most} tokens"
        if thinking["budget_tokens"] >= max_tokens:
            max_tokens = thinking["budget_tokens"] + ROOM_TO_ANSWER
            note = note or f"needs room beyond its thinking budget, so max output tokens is {max_tokens}"
        betas = (INTERLEAVED,) if claude_name(settings.model) else ()
    options = Options(
        model=settings.model,
        max_tokens=max_tokens,
        thinking=thinking,
        effort=effort,
        betas=betas,
        takes_changes=info.takes_changes,
        binds_thinking=info.binds_thinking,
        compacts=info.compacts,
        context=info.context,
        takes_references=info.takes_references,
    )
    ending = info.deprecation and f"{info.deprecation}. Its successor is {successor(settings.model)}"
    return options, " ".join(f"{settings.model} {each}." for each in (ending, note) if each)


def summary(options: Options) -> str:
    """A few words for the status line."""
    if not options.thinking or options.thinking["type"] in THINKING_OFF:
        return "thinking off"
    if budget := options.thinking.get("budget_tokens"):
        return f"budget {budget}"
    return f"effort {options.effort}" if options.effort else "adaptive thinking"


def _thinking(wanted: str | int, info: ModelInfo) -> tuple[Json | None, str | None, str]:
    adaptive = {"type": "adaptive", "display": "summarized"}  # without `display` the text comes back empty
    if not {"adaptive", "enabled"} & set(info.thinking):
        return None, None, "" if wanted == "off" else "has no thinking of its own; /think-first gives it some"
    if wanted == "off":
        if "disabled" in info.thinking or "adaptive" not in info.thinking:
            return {"type": "disabled"}, None, ""
        if "between_tools" in info.thinking:
            return {"type": "between_tools"}, None, ""
        return adaptive, _nearest_effort(0, info), "cannot turn thinking off, so it uses the lowest effort"
    if isinstance(wanted, int):
        if "enabled" in info.thinking:
            return {"type": "enabled", "budget_tokens": wanted}, None, ""
        effort = _nearest_effort(wanted, info)
        return adaptive, effort, f"takes an effort and no token budget, so {wanted} tokens became effort {effort}"
    if "adaptive" not in info.thinking:
        budget = {"type": "enabled", "budget_tokens": BUDGETS[wanted]}
        return budget, None, f"takes a token budget and no effort, so {wanted} became {BUDGETS[wanted]} tokens"
    effort = _nearest_effort(BUDGETS[wanted], info)
    return adaptive, effort, "" if effort in (wanted, None) else f"has no effort {wanted}, so it uses {effort}"


def _nearest_effort(budget: int, info: ModelInfo) -> str | None:
    levels = [level for level in EFFORTS if level in info.efforts]
    return min(levels, key=lambda level: abs(math.log(BUDGETS[level] / max(budget, 1))), default=None)
