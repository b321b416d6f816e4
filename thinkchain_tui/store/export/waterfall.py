"""A turn's waterfall, for the HTML export: one lane for each request and each call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from thinkchain_tui.core.figures import duration, tokens
from thinkchain_tui.core.steps import Call, Part, Step, Thought
from thinkchain_tui.core.transcript import Consultation, Item
from thinkchain_tui.store.export.markup import Html, element

PHASES = ("waiting", "thinking", "writing", "tool")


@dataclass(frozen=True, slots=True)
class Lane:
    label: str
    depth: int
    remark: str
    phases: list[tuple[str, float, float]]
    """What was done, from when and until when."""


def waterfall(items: Iterable[Item]) -> Html | None:
    lanes = list(_lanes(items, 0))
    if not (moments := [moment for lane in lanes for _, *span in lane.phases for moment in span]):
        return None
    start, length = min(moments), max(max(moments) - min(moments), 0.001)
    legend = element("span.legend", *(element("span", element(f"i.{phase}"), phase) for phase in PHASES))
    summary = element("summary", element("b", "Timeline"), element("span.note", duration(length)), legend)
    return element("details.waterfall", summary, *(_drawn(lane, start, length) for lane in lanes), open="")


def _lanes(items: Iterable[Item], depth: int) -> Iterator[Lane]:
    for item in items:
        if isinstance(item, Consultation):
            yield from _lanes(item.transcript.items, depth + 1)
        elif isinstance(item, Step) and (reply := item.reply):
            phases = [("waiting", reply.started, item.parts[0].started if item.parts else reply.ended)]
            phases += [(_phase(part), part.started, part.ended or reply.ended) for part in item.parts]
            written = f"{tokens(reply.usage.output)} out" if reply.usage.output else ""
            yield Lane(f"{'Side step' if depth else 'Step'} {item.number}", depth, written, phases)
            for call in item.calls:
                yield _call_lane(call, depth + 1)
                yield from _lanes(call.consultations, depth + 1)


def _phase(part: Part) -> str:
    is_thought = isinstance(part, Thought) or (isinstance(part, Call) and part.thought_argument)
    return "thinking" if is_thought else "writing"


def _call_lane(call: Call, depth: int) -> Lane:
    """A call that never ran is dated when it was closed, which after a crash may be days later. So it has no bar."""
    result = call.result
    phases = [("tool", result.started, result.ended)] if result and result.ended > result.started else []
    return Lane(call.name, depth, result.status if result else "no result", phases)


def _drawn(lane: Lane, start: float, length: float) -> Html:
    bars = (
        element(
            f"i.{phase}",
            style=f"left:{(began - start) / length:.2%};width:{max(ended - began, 0) / length:.2%}",
            title=f"{phase} {duration(ended - began)}",
        )
        for phase, began, ended in lane.phases
    )
    took = duration(lane.phases[-1][2] - lane.phases[0][1]) if lane.phases else ""
    label = element("span.label", lane.label, style=f"padding-left:{lane.depth}em", title=lane.label)
    figures = element("span.note", took), element("span.note", lane.remark)
    return element("div.lane", label, element("span.track", *bars), *figures)
