"""The page's charts. Each is a few boxes placed by CSS, beside the same figures in words."""

import math
from collections.abc import Callable, Iterable

from thinkchain_tui.core.text.figures import duration
from thinkchain_tui.lab.report.findings import Findings
from thinkchain_tui.lab.report.results import Results
from thinkchain_tui.lab.report.statistics import Interval
from thinkchain_tui.lab.report.summary import ToolUse, in_words, mix_ups, token_change, tool_uses
from thinkchain_tui.store.export.markup import Html, element

STATES = {"better": "passed", "worse": "failed", "inconclusive": "unsure"}
MEASURES: dict[str, tuple[Callable[[ToolUse], float], Callable[[float], str]]] = {
    "Calls": (lambda use: use.calls, "{:,.0f}".format),
    "Errors": (lambda use: use.errors, "{:,.0f}".format),
    "Time": (lambda use: use.seconds / use.calls, duration),
    "Result tokens": (lambda use: use.result_tokens / use.calls, "{:,.0f}".format),
}
"""By column, a tool's figure and how it is written."""


def pass_rates(findings: Findings) -> Html:
    wanted, rows = findings.report.header.pass_rate, []
    for each in findings.variants:
        rate, label = each.pass_rate, element("div", element("b", each.name))
        state = "failed" if findings.is_below_pass_rate(each) else "passed"
        marks = () if rate is None else _estimate(rate, each.interval, state)
        figures = " · ".join(filter(None, [each.score, token_change(findings.variants[0], each)]))
        rows.append(_row(label, marks, wanted, figures))
    return element("div", *rows, _axis(f"{share}%" for share in range(0, 101, 25)))


def differences(findings: Findings) -> Html | None:
    if not (compared := list(findings.comparisons())):
        return None
    widest = max(abs(end) for *_, result in compared for end in (*result.interval, result.difference))
    reach, rows = max(math.ceil(widest * 10), 1) * 10, []
    for name, other, result in compared:
        low, high, centre = (0.5 + share * 50 / reach for share in (*result.interval, result.difference))
        label = element("div", element("b", name), element("span.note", f"against {other}"))
        rows.append(_row(label, _estimate(centre, (low, high), STATES[result.verdict]), 0.5, in_words(result)))
    return element("div", *rows, _axis([f"−{reach}", f"−{reach // 2}", "0", f"+{reach // 2}", f"+{reach}"]))


def mix_up_counts(report: Results) -> Html | None:
    if not (counts := mix_ups(report).most_common()):
        return None
    rows = (
        element("tr", element("th", expected), element("th", f"→ {taken}"), _bar(count, counts[0][1], f"{count:,}"))
        for (expected, taken), count in counts
    )
    return table("bars", ("Expected", "Taken", "Runs"), rows)


def tool_totals(report: Results) -> Html | None:
    if not (uses := tool_uses(report)):
        return None
    columns = [[element("th", use.name) for use in uses]]
    for measure, written in MEASURES.values():
        values = [measure(use) for use in uses]
        columns.append([_bar(value, max(values), written(value)) for value in values])
    return table("bars", ("Tool", *MEASURES), (element("tr", *cells) for cells in zip(*columns, strict=True)))


def table(kind: str, columns: Iterable[str], rows: Iterable[Html]) -> Html:
    """A table that scrolls under its heading. `kind` is its class."""
    head = element("thead", element("tr", *(element("th", column, scope="col") for column in columns)))
    return element("div.scrolls", element(f"table.{kind}", head, element("tbody", *rows)), tabindex="0")


def _row(label: Html, marks: Iterable[Html], rule: float, figures: str) -> Html:
    scale = element("div.scale", element("i.rule", style=f"left:{rule:.1%}"), *marks, **{"aria-hidden": "true"})
    return element("div.estimate", label, scale, element("div.figures", figures))


def _estimate(centre: float, interval: Interval, state: str) -> tuple[Html, ...]:
    """A point and its interval, each given as a share of the scale's width."""
    low, high = interval
    whisker = element(f"i.interval.{state}", style=f"left:{low:.1%};width:{high - low:.1%}")
    return whisker, element(f"i.point.{state}", style=f"left:{centre:.1%}")


def _axis(labels: Iterable[str]) -> Html:
    ticks = element("div.axis.note", *(element("span", label) for label in labels))
    return element("div.estimate", element("div"), ticks, **{"aria-hidden": "true"})


def _bar(value: float, greatest: float, text: str) -> Html:
    return element("td", text, element("i", style=f"width:{value / (greatest or 1):.1%}"))
