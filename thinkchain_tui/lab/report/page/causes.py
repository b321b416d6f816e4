"""The page's first panel: why runs did not pass. Each cause is a bar, which opens to its tasks."""

from collections.abc import Callable

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.causes import Cause
from thinkchain_tui.lab.report.findings import Findings
from thinkchain_tui.lab.report.page.charts import table
from thinkchain_tui.lab.report.results import RunResult, TaskOutline
from thinkchain_tui.store.export.markup import Html, element

CAUSES_SHOWN = 8
Link = Callable[[RunResult], Html]
"""Draws a run's mark, which opens its transcript."""


def cause_list(findings: Findings, link: Link) -> Html | None:
    if not findings.causes:
        return None
    most = max(len(cause.runs) for cause in findings.causes)
    drawn = [_cause(cause, findings, link, share=len(cause.runs) / most) for cause in findings.causes]
    rest = drawn[CAUSES_SHOWN:]
    more = element("details", element("summary", plural(len(rest), "more cause")), *rest) if rest else None
    return element("div.causes", *drawn[:CAUSES_SHOWN], more)


def _cause(cause: Cause, findings: Findings, link: Link, *, share: float) -> Html:
    by_task, tasks = cause.by_task, findings.tasks
    first = tasks[cause.runs[0].task]
    spread = [plural(len(by_task), "task"), cause.by_variant(findings.report.header.variants)]
    expects = f" Expected: {first.expects}" if first.expects else ""
    summary = element(
        "summary",
        element("b", *_title(cause)),
        element("span.note.spread", " · ".join(filter(None, spread))),
        element("i", style=f"width:{share:.1%}"),
        element("span.note.example", f"Such as “{one_line(first.prompt, 120)}”{expects}"),
    )
    rows = (_row(tasks[name], runs, link) for name, runs in by_task.items())
    tasks_table = table("cause", ("Task and prompt", "Expected", "Result", "Runs"), rows)
    return element(f"details.{cause.status}", summary, tasks_table, **({} if findings.causes[1:] else {"open": ""}))


def _title(cause: Cause) -> list[Html | str]:
    return [element("code", text) if is_name else text for text, is_name in cause.parts]


def _row(task: TaskOutline, runs: list[RunResult], link: Link) -> Html:
    return element(
        "tr",
        element("th", task.id, element("span.note", task.prompt), scope="row"),
        element("td", task.expects),
        element("td", *(element("p", one_line(reason, 400)) for reason in runs[0].failures)),
        element("td", *map(link, runs)),
    )
