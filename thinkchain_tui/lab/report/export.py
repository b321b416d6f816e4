"""The reports of one command as one file."""

from collections.abc import Callable, Sequence

from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.lab.report.findings import Findings
from thinkchain_tui.lab.report.junit import cases_for_junit, junit_xml
from thinkchain_tui.lab.report.results import RunResult

FORMATS = ("junit", "markdown", "html")


def export(kind: str, suites: Sequence[Findings], read: Callable[[RunResult], Transcript]) -> str | bytes:
    """`kind` is one of FORMATS. The Markdown parser and the highlighter load only when they are needed."""
    if kind == "markdown":
        from thinkchain_tui.lab.report.markdown import markdown

        return markdown(suites)
    if kind == "html":
        from thinkchain_tui.lab.report.page.document import page

        return page(suites, read)
    notes = dict.fromkeys(note for each in suites for note in each.notes)
    return junit_xml((case for each in suites for case in cases_for_junit(each)), list(notes))
