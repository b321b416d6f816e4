"""The page's outline: the verdict, then each suite's charts and runs."""

import time
from collections.abc import Sequence
from importlib import resources

from thinkchain_tui.lab.report.findings import Findings, headline
from thinkchain_tui.lab.report.page import charts
from thinkchain_tui.lab.report.page.causes import cause_list
from thinkchain_tui.lab.report.page.runs import ReadTranscript, Runs
from thinkchain_tui.lab.report.text import variant_table
from thinkchain_tui.store.export.markup import Html, display, element
from thinkchain_tui.store.export.page import standalone


def page(suites: Sequence[Findings], read: ReadTranscript) -> str:
    title = headline(suites)
    heading = element("h1.passed" if all(each.passed for each in suites) else "h1.failed", title)
    links = [element("a", _name(each), href=f"#suite-{number}") for number, each in enumerate(suites, 1)]
    return standalone(
        title,
        element("header", heading, element("nav", *links) if links[1:] else None),
        element("main", *(_suite(f"suite-{number}", each, read) for number, each in enumerate(suites, 1))),
        style=resources.files(__package__).joinpath("report.css").read_text(encoding="utf-8"),
    )


def _name(findings: Findings) -> str:
    return f"{'✓' if findings.passed else '✗'} {findings.report.header.suite}"


def _suite(anchor: str, findings: Findings, read: ReadTranscript) -> Html:
    report, header, runs = findings.report, findings.report.header, Runs(anchor, findings.report)
    changes = variant_table(header)
    began = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(header.started))
    model = findings.report.model
    facts = [*findings.facts, model, began, header.revision and f"commit {header.revision}", header.id]
    return element(
        "article.suite",
        element("header", element("h2", _name(findings)), element("ul", *(element("li", f) for f in facts if f))),
        *(element("p.reason.failed", f"Failed: {reason}.") for reason in findings.shortfalls()),
        *(element("p.reason", note) for note in findings.notes),
        _panel("Causes", f"{findings.failure_count}.", cause_list(findings, runs.link)),
        _panel(
            "Pass rate",
            f"95% intervals. The dashed line is the {findings.required} required.",
            charts.pass_rates(findings),
        ),
        _panel("Variants", "What each changes in the project as it stands.", display(changes) if changes else None),
        _panel("Difference", "In points, task by task. The dashed line is no change.", charts.differences(findings)),
        _panel("Runs", "✓ passed, ✗ failed, ! error, · not run. A mark opens its transcript.", runs.grid()),
        _panel("Mix-ups", "Failed runs, by the tool expected and the tool taken.", charts.mix_up_counts(report)),
        _panel("Tools", "Over all runs. Time and tokens are means for a call.", charts.tool_totals(report)),
        element("p.note", header.sandbox) if header.sandbox else None,
        *runs.transcripts(read),
        id=anchor,
    )


def _panel(title: str, caption: str, body: Html | None) -> Html | None:
    return body and element("section.panel", element("h3", title, element("span.note", caption)), body)
