"""The rows of the tool browser."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from thinkchain_tui.commands.front_end import Subject
from thinkchain_tui.core.text.figures import age, plural, tokens
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.toolbox.tool import AGENT, BUILT_IN, PROJECT, USER, Fault, Tool
from thinkchain_tui.ui.drawing.rows import Row, Span, Spans, cells, clip, hang, pad, spread, width_of, wrap
from thinkchain_tui.ui.widgets.row_list import ListRow
from thinkchain_tui.workbench.workbench import Workbench

if TYPE_CHECKING:
    from thinkchain_tui.lab.cases.monitor import Monitor
    from thinkchain_tui.toolbox.toolset import Toolset

RECENT = 60
UNUSED = "off"
"""The group of the built-in tools that are off. It begins folded."""
WIDE_ENOUGH_FOR_TOKENS, TOKENS_COLUMN = 56, 7
SERVER_GLYPHS = {
    "connected": ("●", "success"),
    "connecting": ("◐", "primary"),
    "failed": ("✗", "error"),
    "untrusted": ("?", "warning"),
    "off": ("○", "muted"),
}


@dataclass(frozen=True, slots=True)
class BrowserRow:
    subject: Subject
    group: str
    glyph: Span
    state: Span
    about: str
    server: str = ""
    """The server that it is, or that it comes from."""
    tokens: Callable[[], int] | None = None
    """Estimates its definition. It is called only for the rows on screen."""

    @property
    def fold(self) -> str:
        """The name under which it is folded away. A server's tools fold into the server's own row."""
        return f"mcp:{self.server}" if self.server else self.group

    @property
    def indent(self) -> int:
        return 2 if self.server and self.subject.kind != "server" else 0

    def matches(self, query: str) -> bool:
        text = f"{self.subject.name} {self.group} {self.state[0]} {self.about}".lower()
        return all(word in text for word in query.lower().split())


def listings(bench: Workbench, monitor: Monitor) -> Iterator[BrowserRow]:
    """Lists the project's tools and servers, then the user's, and then the built-in ones."""
    by_source: dict[str, list[BrowserRow]] = {}
    tools = bench.toolset
    for tool in sorted(tools.by_name.values(), key=lambda tool: (_is_unused(tools, tool), tool.category)):
        by_source.setdefault(tool.source, []).append(_tool(bench, monitor, tools, tool))
    if bench.is_watched or bench.awaits_agent:  # nothing of the project's is on offer there
        yield from by_source.get(AGENT, ())
        return
    for fault in tools.faults:
        row = BrowserRow(
            Subject("fault", fault.name, fault), _group(fault.source), ("✗", "error"), _brief(fault), str(fault)
        )
        by_source.setdefault(fault.source, []).insert(0, row)
    for file in (unit for source in bench.shared.toolbox.file_sources for unit in source.files.values()):
        if file.progress:
            subject = Subject("loading", file.snapshot.path.stem)
            row = BrowserRow(subject, file.source, ("◐", "primary"), (file.progress, "muted"), file.progress)
            by_source.setdefault(file.source, []).insert(0, row)
    if bench.shared.toolbox.folders.claims and not bench.shared.consents.trusted:
        subject = Subject("trust", plural(len(bench.shared.toolbox.folders.claims), "file"))
        yield BrowserRow(
            subject, PROJECT, ("?", "warning"), ("not trusted", "warning"), "Open this row to review them."
        )
    for source in (PROJECT, USER, BUILT_IN):
        yield from by_source.pop(source, ())
        for server in (each for each in bench.shared.servers.states if each.source == source):
            glyph = SERVER_GLYPHS[server.status]
            state = (server.status, "muted" if server.status in ("off", "connected") else glyph[1])
            about = f"{server.detail} {server.description}" if server.status != "failed" else server.detail
            yield BrowserRow(Subject("server", server.name), "mcp", glyph, state, about, server.name)
            yield from by_source.pop(f"mcp:{server.name}", ())
    for rest in by_source.values():
        yield from rest


def folded(listed: list[BrowserRow], folds: set[str]) -> list[BrowserRow]:
    """The same rows, with one in the place of each folded group."""
    groups: dict[str, list[BrowserRow]] = {}
    for each in listed:
        groups.setdefault(each.fold, []).append(each)
    return [
        _fold_row(groups[each.fold]) if each.fold in folds else each
        for each in listed
        if each.fold not in folds or each is groups[each.fold][0]
    ]


def _fold_row(members: list[BrowserRow]) -> BrowserRow:
    first, inside = members[0], [each for each in members if each.subject.kind != "server"]
    failed = sum(each.subject.kind == "fault" for each in inside)
    state = (f"{failed} failed", "error") if failed else (plural(len(inside), "tool"), "muted")
    if first.subject.kind == "server":
        return replace(first, state=(f"▸ {state[0]}", state[1])) if inside else first
    names = ", ".join(each.subject.name for each in inside)
    title = BUILT_IN if first.group == UNUSED else first.group
    return BrowserRow(Subject("group", title), first.group, ("▸", "primary"), state, names)


def rows_for(listed: list[BrowserRow], *, explains: bool) -> list[ListRow]:
    """With `explains`, the current row opens to say what it is, for want of a preview."""
    column = min(max((width_of(each.group) for each in listed), default=0), 12)
    groups = ["", *(each.group for each in listed)]
    return [
        ListRow(each.subject, partial(_draw, each, "" if each.group == above else each.group, column, explains))
        for each, above in zip(listed, groups, strict=False)
    ]


def note_row(text: str) -> ListRow:
    return ListRow(None, lambda width, _: wrap([(text, "muted")], width))


def _draw(listing: BrowserRow, group: str, column: int, explains: bool, width: int, is_current: bool) -> list[Row]:
    margin = (*pad([(one_line(group), "muted")], column), ("  " + " " * listing.indent, ""))
    name = (" " + one_line(listing.subject.name), "muted" if listing.glyph[0] == "○" else "")
    left = [*margin, listing.glyph, name]
    rows = [spread(left, _aside(listing, width - cells(left) - 1, width), width)]
    if explains and is_current and listing.about.strip():
        inner = max(width - column - 4, 8)
        rows += hang(
            wrap(clip([(one_line(listing.about), "muted")], inner * 2 - 12), inner)[:2], ((" " * (column + 4), ""),)
        )
    return rows


def _aside(listing: BrowserRow, room: int, width: int) -> Spans:
    """The state, and then the tokens. Only bad news may cut the name."""
    text, style = one_line(listing.state[0]), listing.state[1]
    size = ((f"~{tokens(listing.tokens())}" if listing.tokens else "").rjust(TOKENS_COLUMN), "muted")
    if width >= WIDE_ENOUGH_FOR_TOKENS and width_of(text) + TOKENS_COLUMN <= room:
        return (text, style), size
    if style == "muted" and width_of(text) > room and room < width // 6:
        return ()
    return clip([(text, style)], room if style == "muted" else max(room, width // 3))


def _tool(bench: Workbench, monitor: Monitor, tools: Toolset, tool: Tool) -> BrowserRow:
    glyph = ("●", "success") if tools.is_on(tool) else ("○", "muted")
    if tool.stale:
        glyph = (glyph[0], "warning")
    group = (tool.category or BUILT_IN) if tool.source == BUILT_IN else _group(tool.source)
    group = UNUSED if _is_unused(tools, tool) else group
    about = str(tool.stale) if tool.stale else tool.spec.description
    about = f"{tool.category} · {about}" if tool.category and tool.source in (PROJECT, USER) else about
    server = tool.source.removeprefix("mcp:") if group == "mcp" else ""
    size = partial(monitor.tokens, tool.name)
    return BrowserRow(
        Subject("tool", tool.name), group, glyph, _state(bench, monitor, tools, tool), about, server, size
    )


def _is_unused(tools: Toolset, tool: Tool) -> bool:
    return tool.source == BUILT_IN and not tools.is_on(tool)


def _state(bench: Workbench, monitor: Monitor, tools: Toolset, tool: Tool) -> Span:
    if tool.stale:
        return f"stale · {_brief(tool.stale)[0]}", "warning"
    cases = ["failed" if case.status == "error" else case.status for case in monitor.cases(tool.name)]
    findings = monitor.findings(tool.name)
    calls, since = bench.conversation.transcript.call_counts[tool.name], time.time() - (tool.reloaded or 0)
    tally = f"{cases.count('passed')}/{len(cases)} cases" if "passed" in cases else plural(len(cases), "case")
    errors = bench.conversation.transcript.error_counts[tool.name]
    facts = [
        (f"{plural(cases.count('failed'), 'case')} failed", "error", "failed" in cases),
        ("reworded", "accent", tool.source == AGENT and _is_reworded(bench, tool)),
        ("breakpoint", "warning", tool.name in bench.breakpoints),
        (f"reloaded {age(since)}", "accent", since < RECENT),
        (f"{len(findings)} lint", "warning", findings and tool.source in (PROJECT, USER, AGENT)),
        (f"{plural(cases.count('stale'), 'case')} stale", "warning", "stale" in cases),
        ("off", "muted", not tools.is_on(tool)),
        ("deferred", "muted", tools.is_on(tool) and tools.definition(tool).is_deferred),
        (tally, "muted", cases and "failed" not in cases and "stale" not in cases),
        (plural(calls, "call"), "muted", calls),
        (plural(errors, "error"), "muted", errors),
    ]
    shown = [(text, style) for text, style, holds in facts if holds]
    return " · ".join(text for text, _ in shown), shown[0][1] if shown else ""


def _is_reworded(bench: Workbench, tool: Tool) -> bool:
    return any(key.partition(".")[0] == tool.name for key in bench.descriptions)


def _group(source: str) -> str:
    return source.partition(":")[0]


def _brief(fault: Fault) -> Span:
    kind = fault.message.partition(":")[0]
    cause = kind if kind.endswith(("Error", "Exception")) and " " not in kind else "failed"
    return cause + (f", line {fault.line}" if fault.line else ""), "error"
