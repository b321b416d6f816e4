"""How the panes show the state of work: always by a glyph or a word, and then also by colour."""

import time
from collections.abc import Sequence

from thinkchain_tui.claude.tokens import estimate_tokens
from thinkchain_tui.core.journal.records import Usage
from thinkchain_tui.core.text import figures
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Step
from thinkchain_tui.ui.drawing.rows import Span

TICKS_A_SECOND = 5
_SPINNER = "◐◓◑◒"
_STATES: dict[str, tuple[str, str, str]] = {
    "queued": ("○", "muted", "queued"),
    "waiting": ("○", "muted", "waiting"),
    "asking": ("?", "warning", "needs approval"),
    "paused": ("‖", "warning", "paused"),
    "ok": ("✓", "success", ""),
    "error": ("✗", "error", "failed"),
    "invalid": ("✗", "error", "invalid"),
    "timeout": ("✗", "error", "timed out"),
    "denied": ("⊘", "warning", "denied"),
    "interrupted": ("■", "warning", "interrupted"),
    "skipped": ("–", "muted", "skipped"),
}


def tick() -> int:
    """Everything that moves does so on the same tick, so that one repaint serves all panes."""
    return int(time.time() * TICKS_A_SECOND)


def spinner(style: str = "primary") -> Span:
    return _SPINNER[tick() % len(_SPINNER)], style


def glyph_of(state: str) -> Span:
    if state in ("writing", "running"):
        return spinner()
    glyph, style, _ = _STATES.get(state, ("·", "muted", ""))
    return glyph, style


def word_of(state: str) -> Span:
    _, style, word = _STATES.get(state, ("", "", ""))
    return word, style


def is_active(call: Call) -> bool:
    return call.state in ("writing", "asking", "paused", "running")


def is_step_active(step: Step) -> bool:
    return step.reply is None or any(map(is_active, step.calls))


def is_working(items: Sequence[Item]) -> bool:
    return any(
        is_step_active(item) if isinstance(item, Step) else isinstance(item, Consultation) and is_working(item.items)
        for item in items
    )


def steps_of(consultation: Consultation) -> list[Step]:
    return [item for item in consultation.items if isinstance(item, Step)]


def result_size(step: Step, call: Call) -> str:
    """Roughly what a result adds to later requests. The server keeps its own results, and those that its code gets."""
    if call.result is None or call.state not in ("ok", "error") or call.on_server or call.caller:
        return ""
    parts = (block.get("text", block) for block in call.result.content)
    count = sum(estimate_tokens(part, step.options.model) for part in parts)
    return f"~{figures.tokens(count)} tokens" if count > 1 else "~1 token"


def expense(seconds: float, usage: Usage) -> str:
    """The time, tokens and cost of some work, written as the timeline writes them."""
    tokens = f"↑{figures.tokens(usage.prompt)} ↓{figures.tokens(usage.output)}" if usage.prompt else ""
    cost = figures.dollars(usage.cost) if usage.cost else ""
    return "  ".join(filter(None, (figures.duration(seconds), tokens, cost)))


def disclosure(expanded: bool) -> str:
    return "▾" if expanded else "▸"
