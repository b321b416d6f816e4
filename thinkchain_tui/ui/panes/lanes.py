"""Steps and calls as lanes of the timeline: what each spent its time on."""

from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.request.blocks import text_of
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Call, Consultation, Step
from thinkchain_tui.ui.drawing.rows import Span
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.panes.waterfall import Lane

_ENDINGS = {"tool_use": "calls", "end_turn": "answer", "stop_sequence": "answer", "pause_turn": "paused"}
_FAULTS = {"max_tokens": "cut short", "refusal": "refused", "model_context_window_exceeded": "context full"}


def step_end(step: Step, now: float) -> float:
    """When the step and all of its calls were over."""
    if step.reply is None or status.is_step_active(step):
        return max(now, step.started)
    return max([step.reply.ended, *(call.result.ended for call in step.calls if call.result and _took_time(call))])


def step_lane(step: Step, now: float, name: str = "", indent: str = "") -> Lane:
    ended = step.reply.ended if step.reply else max(now, step.started)
    phases = step.phases(now)
    glyph, word = _step_state(step, phases[-1].kind)
    number = "" if indent else f"{step.number:>2} "
    label = [(indent, "muted"), (number, "muted"), glyph, (f" {name or word}", "")]
    return Lane(label, phases, ended - step.started, step.reply.usage if step.reply else None)


def call_lane(call: Call, now: float, indent: str = "   ") -> Lane:
    phases = call.phases(now)
    has_run = bool(phases) and phases[0].kind == "tool"
    seconds = (call.result.seconds if call.result else now - phases[0].started) if has_run else None
    intervention = call.result.intervention if call.result else ""
    label = [
        (indent + ("↳ " if call.caller else ""), "muted"),
        status.glyph_of(call.state),
        (" ✎" if intervention else "", "warning"),
    ]
    label.append((" search" if call.is_tool_search else f" {one_line(call.name)}", "tool"))
    remark = (one_line(intervention, 24), "warning") if intervention else status.word_of(call.state)
    if call.on_server:
        label.append((f" {one_line(as_text(next(iter(call.arguments.values()), '')), 80)}", "muted"))
        remark = remark if remark[0] else _server_remark(call)
    return Lane(label, phases, seconds, remark=remark)


def _server_remark(call: Call) -> Span:
    if call.result and call.is_tool_search:
        return one_line(text_of(call.result.content), 24), "muted"
    return "server", "muted"


def consultation_lanes(consultation: Consultation, now: float, name: str, indent: str) -> list[Lane]:
    lanes = []
    for step in status.steps_of(consultation):
        lanes.append(step_lane(step, now, name, indent))
        lanes += [call_lane(call, now, indent=" " * (len(indent) + 2)) for call in step.calls]
    return lanes


def _took_time(call: Call) -> bool:
    """A call that was closed unrun is dated when that happened, which after a crash may be days later."""
    if call.result is None:
        return status.is_active(call)
    return (
        call.state not in ("skipped", "invalid", "interrupted")
        or call.result.ended > call.result.started
        or bool(call.waits)
    )


def _step_state(step: Step, phase: str) -> tuple[Span, str]:
    if step.retrying:
        return ("↻", "warning"), "retrying"
    if step.reply is None:
        return status.spinner(phase), phase
    reason = step.reply.stop_reason or ""
    if reason in _ENDINGS:
        return status.glyph_of("ok"), _ENDINGS[reason]
    return ("!", "warning"), _FAULTS.get(reason) or one_line(reason) or "stopped"
