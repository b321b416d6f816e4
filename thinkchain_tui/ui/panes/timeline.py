"""The timeline pane: each turn as a waterfall of waiting, thinking, writing and tool time."""

from __future__ import annotations

import time
from collections.abc import Hashable, Iterator, Sequence

from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.steps import Call, Consultation, Item, Step, Turn
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.ui.drawing.blocks import Block
from thinkchain_tui.ui.drawing.rows import Row, cells
from thinkchain_tui.ui.panes import status
from thinkchain_tui.ui.panes.lanes import call_lane, consultation_lanes, step_end, step_lane
from thinkchain_tui.ui.panes.transcript_pane import StepOpened, StepSection, TranscriptPane
from thinkchain_tui.ui.panes.waterfall import Columns, Lane, extras_of, fit_columns, lane_row, total_row
from thinkchain_tui.ui.widgets.view.section import Section


class Axis:
    """The time of one turn. Its steps lie end to end, so that one retried a day later does not squash the others."""

    def __init__(self) -> None:
        self._last: Step | Consultation | None = None
        self._last_offset = 0.0

    def extend(self, item: Step | Consultation) -> float:
        """Add an item, and say how many seconds of the axis lie before it."""
        self._last_offset, self._last = self.length(time.time()), item
        return self._last_offset

    def end_at(self, item: Step | Consultation | None, offset: float = 0.0) -> None:
        self._last, self._last_offset = item, offset

    def length(self, now: float) -> float:
        steps = _steps(self._last)
        return self._last_offset + (step_end(steps[-1], now) - steps[0].started if steps else 0)


def _steps(item: Step | Consultation | None) -> list[Step]:
    return [] if item is None else [item] if isinstance(item, Step) else status.steps_of(item)


class Chart:
    """What the rows of one turn share: an axis, and columns as wide as the widest label needs."""

    def __init__(self, extras: set[str]) -> None:
        self.axis = Axis()
        self.tracks: list[Track] = []
        self.version: Hashable = None
        """Changes when the turn should be drawn again."""
        self._extras = extras  # the whole pane's, so that the figures of its turns line up
        self._columns: dict[Hashable, Columns] = {}

    def clear(self) -> None:
        self.axis.end_at(None)
        self.tracks.clear()

    def stamp(self) -> Hashable:
        return self.version, len(self.tracks), len(self._extras)

    def columns(self, width: int) -> Columns:
        if (key := (width, self.stamp())) not in self._columns:
            widest = max((track.label_width() for track in self.tracks), default=0)
            self._columns = {key: fit_columns(width, widest, self._extras)}
        return self._columns[key]


class TurnTotals(Section):
    """The row that heads a turn, with its prompt and its totals."""

    def __init__(self, turn: Turn, extras: set[str]) -> None:
        self.chart, self._turn = Chart(extras), turn

    def source(self) -> str:
        return f"Turn {self._turn.number} {self._turn.prompt.text[:800]}"

    def make_blocks(self) -> Sequence[Block]:
        return [Block(self._draw, stamp=lambda: (self.chart.stamp(), self._turn.usage))]

    def _draw(self, width: int) -> list[Row]:
        label = [(f"Turn {self._turn.number}  ", "bold"), (one_line(self._turn.prompt.text), "muted")]
        return [total_row(label, self.chart.axis.length(time.time()), self._turn.usage, self.chart.columns(width))]


class Track(StepSection):
    """The lane of a step, of the thinking before a turn, or of a call with its consultations."""

    spaced = False
    lines = 1

    def __init__(self, item: Step | Consultation, chart: Chart) -> None:
        self.item, self.chart, self.offset, self.index = item, chart, 0.0, 0
        self._label_width, self._size = 0, ""
        self.step = item if isinstance(item, Step) else None

    def follow(self, call: Call | None, offset: float) -> None:
        """Take the next place in the chart."""
        self.call, self.offset, self.index, self._label_width = call, offset, len(self.chart.tracks), 0
        self.chart.tracks.append(self)

    def label_width(self) -> int:
        """Measured when its turn is first drawn, and again only if it is unsettled."""
        self._label_width = self._label_width or max((cells(lane.label) for lane in self._lanes(0)), default=0)
        return self._label_width

    def source(self) -> str:
        return " ".join(text for lane in self._lanes(time.time()) for text, _ in [*lane.label, lane.remark])

    def make_blocks(self) -> Sequence[Block]:
        return [Block(self._draw, stamp=self.chart.stamp)]

    def _lanes(self, now: float) -> list[Lane]:
        if isinstance(self.item, Consultation):
            label = "think first" if self.item.as_thinking else one_line(self.item.call_id)
            return consultation_lanes(self.item, now, label, " ↳ ")
        if self.call is None:
            return [step_lane(self.item, now)]
        nested = [lane for each in self.call.consultations for lane in consultation_lanes(each, now, "model", "   ↳ ")]
        return [call_lane(self.call, now), *nested]

    def _draw(self, width: int) -> list[Row]:
        now, steps = time.time(), _steps(self.item)
        origin = steps[0].started - self.offset if steps else 0
        length, columns = self.chart.axis.length(now), self.chart.columns(width)
        lanes = self._lanes(now)
        if self.step and self.call and not lanes[0].remark[0]:
            self._size = self._size or status.result_size(self.step, self.call)
            lanes[0] = lanes[0]._replace(remark=(self._size, "muted"))
        return [lane_row(lane, origin, length, columns) for lane in lanes]


class TimelinePane(TranscriptPane):
    ROWS_TAKE_FOCUS = True
    PLACEHOLDER = "Each step and call will appear here, with its time and its tokens."

    def begin(self) -> list[Section]:
        self._extras: set[str] = set()
        self._chart = Chart(self._extras)
        return []

    def is_animated(self) -> bool:
        return super().is_animated() and self._chart.version != _version(self.transcript)

    def catch_up(self) -> None:
        super().catch_up()
        self._chart.version = _version(self.transcript)

    def resume_after(self, section: Section | None) -> None:
        if isinstance(section, Track):
            self._chart = section.chart
            self._chart.axis.end_at(section.item, section.offset)
            del self._chart.tracks[section.index + 1 :]
        else:
            self._chart.clear()

    def sections_for(self, item: Item) -> Iterator[Section]:
        if isinstance(item, Turn):
            totals = self.kept(item, TurnTotals, self._extras)
            self._chart.version = "over"
            self._chart = totals.chart
            self._chart.clear()
            yield totals
        elif isinstance(item, Step | Consultation):
            offset = self._chart.axis.extend(item)
            self._extras.update(*(extras_of(step.reply.usage) for step in _steps(item) if step.reply))
            for slot, call in enumerate([None, *(item.all_calls if isinstance(item, Step) else ())]):
                track = self.kept(item, Track, self._chart, slot=slot)
                track.follow(call, offset)
                yield track

    def activate(self, section: Section, clicks: int) -> None:
        if clicks != 1 and isinstance(section, Track) and section.step:
            self.post_message(StepOpened(section.step, section.call))


def _version(transcript: Transcript) -> Hashable:
    """While work goes on, bars move with the clock and with each change of state, but not with every delta."""
    if not status.is_working(transcript.unsettled):
        return transcript.revision
    steps = [item for item in transcript.items[transcript.settled :] if isinstance(item, Step)]
    states = [
        (len(step.parts), step.entry_id, step.retrying, *(call.state for call in step.all_calls)) for step in steps
    ]
    return status.tick(), len(transcript.items), *states
