"""Trials as bars, each over a bracket for its 95% interval."""

from collections.abc import Sequence

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.graders.choice import INVALID, NO_TOOL
from thinkchain_tui.lab.report.statistics import wilson
from thinkchain_tui.lab.trials.tally import LONGEST_VALUE, Tally, arguments_of, rows_of
from thinkchain_tui.ui.drawing.rows import BLANK, Row, Span, cells, pad, width_of

LABELS_ON_BOTH_SIDES = 110
"""From this width each side names its rows, and lines up with the list below it."""
INTERVAL = len("100–100%")
FEWEST_ARGUMENTS, MOST_ARGUMENTS, SHORTEST_VALUE = 2, 5, 8
_TOOL_STYLES = ("primary", "secondary", "accent", "success")


def style_of(choice: str, tools: Sequence[str]) -> str:
    """`tools` is in the order that they were first seen, so that a colour stays with its tool."""
    if choice in tools:
        return _TOOL_STYLES[tools.index(choice) % len(_TOOL_STYLES)]
    return {NO_TOOL: "muted", INVALID: "warning"}.get(choice, "error")


def chart_rows(
    columns: Sequence[tuple[Sequence[Span], Tally]], tools: Sequence[str], width: int, *, is_tall: bool
) -> list[Row]:
    """A heading's last span goes if there is no room for it, and the brackets if there is no height."""
    tallies = [tally for _, tally in columns]
    choices = [*tools, *rows_of()]
    label_width = min(max(width_of(one_line(choice)) for choice in choices), width // 4) + 2
    repeats = width >= LABELS_ON_BOTH_SIDES
    gutter = 4 if repeats else 2
    labels = label_width * (len(columns) if repeats else 1)
    room = (width - labels - gutter * (len(columns) - 1)) // len(columns)
    figures = 2 * len(str(max(tally.answered for tally in tallies))) + 1
    bar = max(room - figures - INTERVAL - 2, 1)

    def row(label: Span, parts: Sequence[Sequence[Span]]) -> Row:
        spans: list[Span] = []
        for index, part in enumerate(parts):
            spans += [(" " * gutter, "")] if index else []
            spans += pad([label], label_width) if repeats or not index else ()
            spans += pad(part, room)
        return Row(tuple(spans))

    if repeats:
        titles = [span for title, _ in columns for span in (*pad(title, label_width + room), (" " * gutter, ""))]
        rows = [Row(tuple(titles[:-1]))]
    else:
        rows = [row(("", ""), [title if cells(title) <= room else title[:-1] for title, _ in columns])]
    rows += [BLANK] if is_tall else []
    for choice in choices:
        style = style_of(choice, tools)
        rows.append(row((one_line(choice), style), [_bar(each, choice, style, bar, figures) for each in tallies]))
        if is_tall:
            rows.append(row(("", ""), [_whisker(tally, choice, bar) for tally in tallies]))
    if any(tally.failures for tally in tallies):
        failed = (len(tally.failures) for tally in tallies)
        counts = (f"{plural(count, 'request')}, not counted" if count else "" for count in failed)
        rows.append(row(("failed", "error"), [[(count, "error")] for count in counts]))
    for tool, name in arguments_of(*tallies)[: MOST_ARGUMENTS if is_tall else FEWEST_ARGUMENTS]:
        rows.append(row((one_line(tool), "muted"), [_values(tally, tool, name, room) for tally in tallies]))
    return rows


def _values(tally: Tally, tool: str, parameter: str, width: int) -> list[Span]:
    """Where room is short the values are cut, so that their counts still show."""
    label = f"{one_line(parameter)} "
    texts = (tally.values(tool, parameter, longest) for longest in range(LONGEST_VALUE, SHORTEST_VALUE, -2))
    fitted = next((text for text in texts if width_of(label + text) <= width), None)
    return [(label, "muted"), (fitted or tally.values(tool, parameter, SHORTEST_VALUE) or "–", "")]


def _bar(tally: Tally, choice: str, style: str, width: int, figures: int) -> list[Span]:
    count = tally.counts[choice]
    filled = max(round(width * count / tally.answered), 1) if count else 0
    bar = [("█" * filled, style), ("·" * (width - filled), "faint")]
    if not tally.answered:
        return bar
    share = (f" {tally.share(choice):>{figures}}", "bold" if count else "muted")
    return [*bar, share, (f" {tally.interval(choice):>{INTERVAL}}", "muted")]


def _whisker(tally: Tally, choice: str, width: int) -> list[Span]:
    low, high = (round(bound * (width - 1)) for bound in wilson(tally.counts[choice], tally.answered))
    return [(" " * low + "╰" + "─" * (high - low - 1) + "╯", "muted")] if tally.counts[choice] else []
