"""The tool browser's account of its current row, cut to the room that it has."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from thinkchain_tui.core.display.blocks import as_text
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import age, plural, tokens
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.toolbox.tool import AGENT, BUILT_IN, Tool
from thinkchain_tui.ui.drawing.rows import BLANK, Row, Span, cells, clip, hang, spread, wrap
from thinkchain_tui.ui.panes.tools.listing import BrowserRow
from thinkchain_tui.ui.widgets.lines import Lines
from thinkchain_tui.workbench.workbench import Workbench

if TYPE_CHECKING:
    from thinkchain_tui.lab.cases.monitor import Monitor
    from thinkchain_tui.lab.report.latest import LastEvaluation

LONGEST_TEXT, SHORTEST_DESCRIPTION = 4000, 2


@dataclass(frozen=True, slots=True)
class Preview:
    name: str = ""
    size: str = ""
    facts: str = ""
    about: str = ""
    warnings: list[str] = field(default_factory=list)
    parameters: list[list[Span]] = field(default_factory=list)
    rate: list[Span] = field(default_factory=list)


def preview_of(bench: Workbench, monitor: Monitor, last: LastEvaluation | None, listing: BrowserRow) -> Preview:
    kind, name, _ = listing.subject
    if kind != "tool" or not (tool := bench.toolset.by_name.get(name)):
        return Preview(name, facts=listing.state[0], about=listing.about)
    transcript = bench.conversation.transcript
    use = f"{plural(transcript.call_counts[name], 'call')}, {plural(transcript.error_counts[name], 'error')}"
    place = f"{'read-only' if tool.read_only else 'asks first'} · {_source(bench, tool)}"
    return Preview(
        name,
        f"~{tokens(monitor.tokens(name))} tokens",
        f"{use} · {'sent by the agent' if tool.source == AGENT else place}",
        tool.spec.description,
        [*([str(tool.stale)] if tool.stale else []), *monitor.findings(name)],
        list(_parameters(tool.spec.input_schema)),
        _rate(last, name) if last else [],
    )


def _rate(last: LastEvaluation, name: str) -> list[Span]:
    if not last.graded[name]:
        return [("Last eval: no graded run used it", "muted")]
    suites = one_line(", ".join(last.suites)) + (", in part" if last.is_partial else "")
    score = last.score(name), "success" if last.passed[name] == last.graded[name] else "warning"
    return [("Last eval: ", "muted"), score, (f" · {suites} · {age(time.time() - last.started)}", "muted")]


def _source(bench: Workbench, tool: Tool) -> str:
    return bench.paths.short(tool.path) if tool.path and tool.source != BUILT_IN else tool.source


def _parameters(schema: Json) -> Iterator[list[Span]]:
    """A server's schema may be of any shape, and a property may be just `true`."""
    properties, required = schema.get("properties"), schema.get("required")
    for name, given in properties.items() if isinstance(properties, dict) else ():
        about = given if isinstance(given, dict) else {}
        kinds = about.get("enum") or about.get("type") or []
        kind = "|".join(map(as_text, kinds if isinstance(kinds, list) else [kinds]))
        mark = "" if isinstance(required, list) and name in required else "?"
        does = one_line(as_text(about.get("description", "")), LONGEST_TEXT)
        yield [(one_line(name) + mark, "accent"), (f" {one_line(kind, 40)}  ", ""), (does, "muted")]


class ToolPreview(Lines):
    PLACEHOLDER = "The selected tool will be described here."

    _preview = Preview()

    def describe(self, preview: Preview) -> None:
        if preview != self._preview:
            self._preview = preview
            self.show(self._draw)

    def on_resize(self) -> None:
        self.show(self._draw)

    def _draw(self, width: int) -> list[Row]:
        """In full if that fits. Otherwise each finding and parameter gets one row, and the description what is left."""
        preview, height = self._preview, self.size.height
        if not preview.name:
            return []
        name, size = (one_line(preview.name), "heading"), (preview.size, "muted")
        if cells([name, size]) >= width:
            size = (preview.size.removesuffix("ens"), "muted")
        head = [spread([name], (size,), width)]
        facts = [line for line in ([(one_line(preview.facts), "muted")], preview.rate) if line]
        about = wrap([(one_line(preview.about, LONGEST_TEXT), "")], width)
        warnings = [[("! " + one_line(text, LONGEST_TEXT), "warning")] for text in preview.warnings[:height]]
        lists = [lines for lines in (warnings, preview.parameters[:height]) if lines]
        full = [*head, *(row for line in facts for row in wrap(line, width)), BLANK, *about]
        for lines in lists:
            full += [BLANK, *(row for line in lines for row in hang(wrap(line, width - 2), (), (("  ", ""),)))]
        if len(full) <= height:
            return full
        brief = [Row(clip(line, width)) for lines in lists for line in lines]
        room = max(height - 1 - len(facts) - len(brief), SHORTEST_DESCRIPTION)
        if len(about) > room:
            about[room - 1 :] = [Row(clip([span for row in about[room - 1 : room + 1] for span in row.spans], width))]
        rows = [*head, *(Row(clip(line, width)) for line in facts), *about, *brief]
        if 2 < height < len(rows):
            rows[height - 1 :] = [Row((("… more in the details", "muted"),))]
        return rows[:height]
