"""A suite's runs on the page: the grid, and the transcript that each links to.

A transcript is hidden until the address names it, so a browser lays out one at most, however many there are.
"""

from collections.abc import Callable, Iterator

from thinkchain_tui.core.text.figures import dollars, duration, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.errors import UserError
from thinkchain_tui.lab.report.page.charts import table
from thinkchain_tui.lab.report.results import Results, RunKey, RunResult, TaskOutline
from thinkchain_tui.lab.report.text import GLYPHS, change_blocks, run_name
from thinkchain_tui.store.export.markup import Html, display, element, prose
from thinkchain_tui.store.export.page import turns

ReadTranscript = Callable[[RunResult], Transcript]
"""Raises UserError if the run's journal is gone."""


class Runs:
    """Draws one report's runs. `anchor` keeps its ids apart from another report's."""

    def __init__(self, anchor: str, report: Results) -> None:
        self._report = report
        self._ids = {key: f"{anchor}-run-{number}" for number, key in enumerate(report.planned_keys, 1)}

    def link(self, run: RunResult) -> Html:
        href, name = f"#{self._ids[run.key]}", run_name(self._report, run)
        return element(f"a.mark.{run.status}", GLYPHS[run.status], href=href, title=name)

    def grid(self) -> Html:
        header = self._report.header
        switch = element("label.note", element("input", type="checkbox"), "Hide the tasks that passed every run")
        return element("div.runs", switch, table("grid", ("Task", *header.variants), map(self._row, header.tasks)))

    def transcripts(self, read: ReadTranscript) -> Iterator[Html]:
        runs, expects = self._report.runs, {task.id: task.expects for task in self._report.header.tasks}
        for before, run, after in zip([None, *runs], runs, [*runs[1:], None], strict=False):
            steps = (("← Previous", before), ("Next →", after))
            links = [element("a", label, href=f"#{self._ids[other.key]}") for label, other in steps if other]
            back = element("a", "✕ Close", href=f"#{self._ids[run.key]}-mark")
            facts = [duration(run.seconds), plural(len(run.calls), "call"), dollars(run.usage.cost), run.conversation]
            yield element(
                "aside.run",
                element("nav", *links, back),
                element(f"h2.{run.status}", self._title(run)),
                element("p.note", " · ".join(filter(None, [run.status, *facts]))),
                element("p.reason", f"Expected: {expects[run.task]}") if expects[run.task] else None,
                *(element(f"p.reason.verbatim.{run.status}", reason) for reason in run.failures),
                *(
                    element("p.reason", f"The judge accepted “{claim}”: {each.reason}")
                    for claim, each in run.evidence.judgements.items()
                    if each.passed
                ),
                *map(display, change_blocks(run)),
                *_conversation(run, read),
                id=self._ids[run.key],
            )

    def _title(self, run: RunResult) -> str:
        return f"{GLYPHS[run.status]} {run_name(self._report, run)}"

    def _row(self, task: TaskOutline) -> Html:
        header, results = self._report.header, self._report.results
        cells = [[(task.id, name, repeat) for repeat in range(1, header.repeats + 1)] for name in header.variants]
        is_clean = all(key in results and results[key].status == "passed" for keys in cells for key in keys)
        name = element("th", task.id, element("span.note", one_line(task.prompt, 120)), scope="row")
        marks = (element("td", *map(self._mark, keys)) for keys in cells)
        return element("tr.clean" if is_clean else "tr", name, *marks)

    def _mark(self, key: RunKey) -> Html:
        if not (run := self._report.results.get(key)):
            return element("span.mark", "·", title="not run")
        name, words = self._ids[key], one_line(": ".join([run.status, *run.failures[:1]]))
        return element(f"a.mark.{run.status}", GLYPHS[run.status], href=f"#{name}", id=f"{name}-mark", title=words)


def _conversation(run: RunResult, read: ReadTranscript) -> list[Html]:
    try:
        return turns(read(run), has_anchors=False)
    except UserError as error:
        return [element("p.reason.error", f"The transcript cannot be shown. {error}"), prose(run.answer)]
