"""What each stop reason means for the turn."""

from dataclasses import dataclass

from thinkchain_tui.core.journal.records import Notice, Reply
from thinkchain_tui.core.request.blocks import calls_in, sendable

CANCELLED = "cancelled"


@dataclass(frozen=True, slots=True)
class Stop:
    goes_on: bool = False
    failed: bool = False
    notice: Notice | None = None
    why_not_run: str = ""
    """If set, no call of the reply runs, and the model is told this."""


def read_stop(reply: Reply) -> Stop:
    calls = bool(calls_in(reply))
    match reply.stop_reason:
        case "tool_use" | "end_turn" | "stop_sequence" if calls:
            return Stop(goes_on=True)
        case "tool_use" | "end_turn" | "stop_sequence":
            return Stop(notice=None if sendable(reply) else Notice("info", "The model ended its turn with no answer."))
        case "pause_turn":
            return Stop(goes_on=True)
        case "max_tokens":
            limit = f"the limit of {reply.options.max_tokens} output tokens"
            unrun = ", so none of its calls ran" if calls else ""
            return Stop(
                goes_on=calls,
                notice=Notice(
                    "warning", f"The reply was cut at {limit}{unrun}. Raise max_output_tokens to allow more."
                ),
                why_not_run=f"Not run: your reply was cut at {limit}. Do the work in smaller calls.",
            )
        case "refusal":
            details = reply.stop_details or {}
            reason = details.get("explanation") or ""
            category = f" ({details['category']})" if details.get("category") else ""
            return _failure(
                f"The model declined to answer{category}. {reason} Rephrase, or /rewind.".replace("  ", " ")
            )
        case "model_context_window_exceeded":
            return _failure("The conversation has filled the model's context. /compact makes room.")
        case "schema_enforcement_failed":
            return _failure("The model's replies did not fit the schema, so nothing ran. /continue tries again.")
    return _failure(f"The reply stopped for a reason that this version does not know: {reply.stop_reason}.")


def _failure(text: str) -> Stop:
    return Stop(failed=True, notice=Notice("error", text), why_not_run="Not run: the reply ended abnormally.")
