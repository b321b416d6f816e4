"""A report in lines of text, for a terminal or a log."""

from collections.abc import Iterable, Iterator

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading, hint, styled, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import age, dollars, duration, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.findings import Findings
from thinkchain_tui.lab.report.results import Results, RunKey, RunResult
from thinkchain_tui.lab.report.summary import first_score, in_words, mix_ups, token_change, tool_uses

GLYPHS = {"passed": "✓", "failed": "✗", "error": "!"}
FAILURES_SHOWN, ROWS_SHOWN = 20, 10


def report_blocks(findings: Findings) -> list[Json]:
    """The failures first and the verdicts last, where the eye falls."""
    report, earlier = findings.report, findings.earlier
    header, summaries = report.header, findings.variants
    shape = f"{plural(len(header.tasks), 'task')}, {plural(len(report.results), 'run')}"
    blocks = [heading(f"{header.suite}: {shape}, {dollars(report.spent.cost)}"), *_failures(report)]
    blocks += filter(None, [mix_up_table(report, ROWS_SHOWN), tool_table(report, ROWS_SHOWN)])
    lines = {}
    for each in summaries:
        said = [each.score]
        if each.comparison:
            said += [f"against {summaries[0].name}: {in_words(each.comparison)}", token_change(summaries[0], each)]
        if earlier and each.against:
            said.append(f"against report {earlier.header.id}: {in_words(each.against)}")
        lines[each.name] = "\n".join(filter(None, said))
    reasons = findings.shortfalls()
    verdict = styled(f"✗ Failed: {'; '.join(reasons)}.", "error") if reasons else styled("✓ Passed.", "success")
    return [
        *blocks,
        toolkit.fields(lines),
        *warning_blocks(*findings.notes),
        verdict,
        hint(f"Saved as report {header.id}."),
    ]


def listing(reports: Iterable[Results], now: float) -> Json:
    def row(report: Results) -> tuple[str, ...]:
        header = report.header
        state = "" if report.is_complete else f", stopped at {len(report.results)} of {report.planned}"
        return header.id, age(now - header.started), header.suite, header.revision, first_score(report) + state

    return toolkit.table(("Id", "Began", "Suite", "Commit", "Result"), map(row, reports))


def run_name(report: Results, run: RunResult | RunKey) -> str:
    task, variant, repeat = run.key if isinstance(run, RunResult) else run
    variants = [variant] if report.header.variants[1:] else []
    return " · ".join([task, *variants, *([f"run {repeat}"] if report.header.repeats > 1 else [])])


def mix_up_table(report: Results, most: int | None = None) -> Json | None:
    rows = [(*pair, count) for pair, count in mix_ups(report).most_common(most)]
    return toolkit.table(("Expected", "Taken", "Runs"), rows) if rows else None


def tool_table(report: Results, most: int | None = None) -> Json | None:
    """Of the tools that ran."""
    rows = [
        (use.name, use.calls, use.errors, duration(use.seconds / use.calls), use.result_tokens // use.calls)
        for use in tool_uses(report)
        if use.seconds or use.errors
    ]
    return toolkit.table(("Tool", "Calls", "Errors", "Mean time", "Mean result tokens"), rows[:most]) if rows else None


def _failures(report: Results) -> Iterator[Json]:
    failed = report.not_passed
    for run in failed[:FAILURES_SHOWN]:
        reasons = (f"    {one_line(reason, 400)}" for reason in run.failures)
        kind = " (error)" if run.status == "error" else ""
        title = f"{GLYPHS[run.status]} {run_name(report, run)}{kind}  {run.conversation}"
        yield styled("\n".join([title, *reasons]), "error" if run.status == "failed" else "warning")
    if len(failed) > FAILURES_SHOWN:
        yield hint(f"{len(failed) - FAILURES_SHOWN} more did not pass. --html and --json have them all.")
