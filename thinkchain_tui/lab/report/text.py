"""A report in lines of text, for a terminal or a log."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

from thinkchain_tui import toolkit
from thinkchain_tui.core.display.blocks import heading, hint, styled, warning_blocks
from thinkchain_tui.core.journal.records import Json
from thinkchain_tui.core.text.figures import age, dollars, duration, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.causes import Cause
from thinkchain_tui.lab.report.findings import Findings, Quote
from thinkchain_tui.lab.report.results import Header, Results, RunKey, RunResult
from thinkchain_tui.lab.report.summary import in_brief, in_words, mix_ups, token_change, tool_uses

GLYPHS = {"passed": "✓", "failed": "✗", "error": "!"}
FILE_NAMES = re.compile(r"\A--- .*\n\+\+\+ .*\n")
CAUSES_SHOWN, EXAMPLES_SHOWN, REASONS_SHOWN, NAMES_SHOWN, ROWS_SHOWN = 15, 6, 5, 8, 10


def report_blocks(findings: Findings) -> list[Json]:
    """The causes of failure first and the verdicts last, where the eye falls."""
    report, earlier = findings.report, findings.earlier
    header, summaries = report.header, findings.variants
    shape = f"{plural(len(header.tasks), 'task')}, {plural(len(report.results), 'run')}"
    blocks = [heading(f"{header.suite}: {shape}, {dollars(report.spent.cost)}"), *_causes(findings)]
    blocks += filter(None, [tool_table(report, ROWS_SHOWN)])
    lines = {}
    for each in summaries:
        said = [each.score, *(f"changes {change}" for change in header.variant_changes.get(each.name, ()))]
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
        *([hint(header.sandbox)] if header.sandbox else []),
        verdict,
        hint(f"Saved as report {header.id}."),
    ]


def listing(reports: Iterable[Results], now: float) -> Json:
    def row(report: Results) -> tuple[str, ...]:
        header = report.header
        return header.id, age(now - header.started), header.suite, header.revision, in_brief(report)

    return toolkit.table(("Id", "Began", "Suite", "Commit", "Result"), map(row, reports))


def run_name(report: Results, run: RunResult | RunKey) -> str:
    task, variant, repeat = run.key if isinstance(run, RunResult) else run
    variants = [variant] if report.header.variants[1:] else []
    return " · ".join([task, *variants, *([f"run {repeat}"] if report.header.repeats > 1 else [])])


def change_blocks(run: RunResult) -> list[Json]:
    """The files that a run changed, as diffs."""
    diffs = (
        {"type": "diff", "text": FILE_NAMES.sub("", diff).rstrip("\n"), "path": path}
        for path, diff in run.changes.items()
    )
    return [heading(f"{plural(len(run.changes), 'file')} changed"), *diffs] if run.changes else []


def variant_table(header: Header) -> Json | None:
    """What each variant changes."""
    changes = {name: "\n".join(each) for name, each in header.variant_changes.items() if each}
    return toolkit.fields(changes) if changes else None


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


def _example(findings: Findings, runs: Sequence[RunResult]) -> list[str]:
    """The lines that explain one task's runs of one cause: which they are, the prompt, and what fell short."""
    run, task = runs[0], findings.tasks[runs[0].task]
    more = f" (and {len(runs) - 1} more)" if runs[1:] else ""
    reasons = [one_line(reason, 400) for reason in run.failures[:REASONS_SHOWN]]
    if run.failures[REASONS_SHOWN:]:
        reasons.append(f"and {len(run.failures) - REASONS_SHOWN} more")
    labelled = [("prompt", task.prompt), ("expected", task.expects), *(("result", reason) for reason in reasons)]
    title = f"{one_line(run_name(findings.report, run))}{more}  {run.conversation}"
    return [title.rstrip(), *(f"  {label:<9} {one_line(text, 400)}" for label, text in labelled if text)]


def cause_line(findings: Findings, cause: Cause, quote: Quote = str) -> str:
    spread = cause.by_variant(findings.report.header.variants, quote)
    return f"{GLYPHS[cause.status]} {cause.title(quote)}" + (f" ({spread})" if spread else "")


def examples(findings: Findings, cause: Cause, most: int) -> Iterator[str]:
    """So many of a cause's tasks in full, and the names of some more."""
    by_task = cause.by_task
    for runs in itertools.islice(by_task.values(), most):
        yield from _example(findings, runs)
    if others := list(by_task)[most:]:
        names = ", ".join(one_line(name, 40) for name in others[:NAMES_SHOWN])
        yield f"and {plural(len(others), 'more task')}: {names}{', …' if others[NAMES_SHOWN:] else ''}"


def _causes(findings: Findings) -> Iterator[Json]:
    """Every cause in a line, then each with its examples."""
    if not (shown := findings.causes[:CAUSES_SHOWN]):
        return
    overview = [f"  {cause_line(findings, cause)}" for cause in shown] if shown[1:] else []
    if left_out := len(findings.causes) - len(shown):
        overview.append(f"  and {left_out} more. --html and --json have them all.")
    yield toolkit.text("\n".join([f"{findings.failure_count}:", *overview]))
    for cause in shown:
        lines = (f"    {line}" for line in examples(findings, cause, max(EXAMPLES_SHOWN // len(shown), 1)))
        style = "error" if cause.status == "failed" and not findings.passed else "warning"
        yield styled("\n".join([cause_line(findings, cause), *lines]), style)
