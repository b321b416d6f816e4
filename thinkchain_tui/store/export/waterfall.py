"""A turn's waterfall, for the HTML export: one lane for each request and each call."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from thinkchain_tui.core.text.figures import duration, tokens
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Phase, Step
from thinkchain_tui.store.export.markup import Html, element

PHASES = ("waiting", "thinking", "writing", "startup", "tool", "approval")


@dataclass(frozen=True, slots=True)
class PageLane:
    label: str
    depth: int
    remark: str
    phases: list[Phase]
    seconds: float | None


def waterfall(items: Iterable[Item]) -> Html | None:
    lanes = list(_lanes(items, 0))
    if not (moments := [moment for lane in lanes for _, *span in lane.phases for moment in span]):
        return None
    start, length = min(moments), max(max(moments) - min(moments), 0.001)
    legend = element("span.legend", *(element("span", element(f"i.{phase}"), phase) for phase in PHASES))
    summary = element("summary", element("b", "Timeline"), element("span.note", duration(length)), legend)
    return element("details.waterfall", summary, *(_drawn(lane, start, length) for lane in lanes), open="")


def _lanes(items: Iterable[Item], depth: int) -> Iterator[PageLane]:
    for item in items:
        if isinstance(item, Consultation):
            yield from _lanes(item.items, depth + 1)
        elif isinstance(item, Step) and (reply := item.reply):
            phases = item.phases(reply.ended)
            seconds = phases[-1].ended - phases[0].started
            written = f"{tokens(reply.usage.output)} out" if reply.usage.output else ""
            yield PageLane(f"{'Side step' if depth else 'Step'} {item.number}", depth, written, phases, seconds)
            for call in item.all_calls:
                yield _call_lane(call, depth + (2 if call.caller else 1))
                yield from _lanes(call.consultations, depth + 1)


def _call_lane(call: Call, depth: int) -> PageLane:
    if not (result := call.result):
        return PageLane(call.name, depth, "no result", [], None)
    seconds = result.seconds if result.ended > result.started else None
    return PageLane(call.name, depth, result.status, call.phases(result.ended), seconds)


def _drawn(lane: PageLane, start: float, length: float) -> Html:
    bars = (
        element(
            f"i.{phase}",
            style=f"left:{(began - start) / length:.2%};width:{max(ended - began, 0) / length:.2%}",
            title=f"{phase} {duration(ended - began)}",
        )
        for phase, began, ended in lane.phases
    )
    took = "" if lane.seconds is None else duration(lane.seconds)
    label = element("span.label", lane.label, style=f"padding-left:{lane.depth}em", title=lane.label)
    figures = element("span.note", took), element("span.note", lane.remark)
    return element("div.lane", label, element("span.track", *bars), *figures)
