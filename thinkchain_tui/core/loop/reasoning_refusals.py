"""The API declines a request that seems to ask for the model's reasoning as text. This finds what may have asked."""

import json
import re

from thinkchain_tui.core.journal.records import Recovery, Reply
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.request.fitting import unanswered
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.request.setup import Setup

ASKS_FOR_REASONING = re.compile(
    r"scratch.?pad|reasoning|rationale|step.by.step|(?<![a-z])(think|thinking|thoughts?)(?![a-z])", re.IGNORECASE
)


def stale_setup_recovery(reply: Reply, history: History, setup: Setup) -> Recovery | None:
    """Gives up the frozen setup if the cause may be there, where switching a tool off does not reach."""
    keeps_frozen = reply.options.takes_changes or reply.options.takes_references
    if not (_is_refused(reply) and history.frozen and keeps_frozen) or "rewrite" in history.remedies:
        return None
    changes = [message for message in history.messages if message["role"] == "system"]
    is_suspect = _suspects(history.frozen) or ASKS_FOR_REASONING.search(json.dumps(changes))
    if not is_suspect or (history.frozen == setup and not changes):
        return None
    return Recovery(
        "rewrite",
        note="The model declined to show its reasoning. An earlier tool or system prompt may have asked for it, so "
        "only the current ones are sent from here on. Earlier thinking may be dropped.",
    )


def advice(reply: Reply, history: History, setup: Setup) -> str:
    """Sentences to follow the notice of such a refusal. Empty for any other reply."""
    if not _is_refused(reply):
        return ""
    suspects = _suspects(setup)
    if any(ASKS_FOR_REASONING.search(text_of(message["content"])) for message in unanswered(history.messages)):
        suspects.append("your prompt")
    where = f" Look at: {', '.join(suspects)}. /switch NAME turns a tool off." if suspects else ""
    return f" A prompt or a tool that asks for reasoning in text or in an argument can cause this.{where}"


def _is_refused(reply: Reply) -> bool:
    return reply.stop_reason == "refusal" and (reply.stop_details or {}).get("category") == "reasoning_extraction"


def _suspects(setup: Setup) -> list[str]:
    tools = [name for name, spec in setup.tools.items() if ASKS_FOR_REASONING.search(json.dumps(spec.entry))]
    system = ["the system prompt or a tool's guidance"] if ASKS_FOR_REASONING.search(setup.system) else []
    return [*(f"the tool {name}" for name in tools), *system]
