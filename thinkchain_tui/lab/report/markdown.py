"""Reports as Markdown that fits in a pull request's comment.

Whatever a model, a tool or a suite wrote is set as code, where GitHub makes no link, mention or emoji of it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from thinkchain_tui.core.text.figures import plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.findings import Findings, headline
from thinkchain_tui.lab.report.results import Results, RunResult
from thinkchain_tui.lab.report.summary import in_words, mix_ups, token_change
from thinkchain_tui.lab.report.text import GLYPHS, run_name
from thinkchain_tui.store.export.markdown import fenced

COMMENT_LIMIT = 65_536
"""GitHub counts characters. This counts bytes, which are never fewer."""
ALLOWANCES = ((50, 100), (20, 100), (5, 100), (0, 100), (0, 20), (0, 3))
"""The failed runs of a suite, and the rows of any other list, to try in turn. The last always fits."""
REASONS_SHOWN, MIX_UPS_SHOWN = 5, 10


def markdown(suites: Sequence[Findings]) -> str:
    failed_first = sorted(suites, key=lambda each: each.passed)
    drafts = ("\n\n".join(_document(failed_first, runs, rows)) + "\n" for runs, rows in ALLOWANCES)
    return next(draft for draft in drafts if len(draft.encode()) <= COMMENT_LIMIT)


def _document(suites: Sequence[Findings], runs: int, rows: int) -> Iterator[str]:
    yield f"## {headline(suites)}"
    for each in suites[:rows]:
        yield from _suite(each, runs, rows)
    yield from _left_out(suites, rows, "suite")


def _suite(findings: Findings, runs: int, rows: int) -> Iterator[str]:
    report, header, variants = findings.report, findings.report.header, findings.variants
    yield f"### {'✓' if findings.passed else '✗'} {_code(header.suite)}"
    if reasons := findings.shortfalls(_code):
        yield "\n".join(f"- **{reason[0].upper()}{reason[1:]}.**" for reason in reasons[:rows])
        yield from _left_out(reasons, rows, "reason")
    scores = [(_code(each.name), each.score, token_change(variants[0], each)) for each in variants]
    yield from _table(("Variant", "Passed (95% interval)", "Tokens"), scores, rows, "variant")
    differences = [
        (_code(name), _code(other), in_words(result, _code)) for name, other, result in findings.comparisons()
    ]
    yield from _table(("Variant", "Against", "Difference (interval)"), differences, rows, "comparison")
    yield from _failures(report, runs)
    confused = [(_code(expected), _code(taken), str(n)) for (expected, taken), n in mix_ups(report).most_common()]
    yield from _table(("Expected", "Taken", "Runs"), confused, min(rows, MIX_UPS_SHOWN), "mix-up")
    if findings.notes:
        yield fenced("\n".join(one_line(note, 400) for note in findings.notes[:rows]))
        yield from _left_out(findings.notes, rows, "note")
    labels = {"model": header.model, "commit": header.revision, "report": header.id}
    yield " · ".join([*findings.facts, *(f"{label} {_code(value)}" for label, value in labels.items() if value)])


def _failures(report: Results, most: int) -> Iterator[str]:
    def described(run: RunResult) -> str:
        title = f"{GLYPHS[run.status]} {one_line(run_name(report, run))}{' (error)' if run.status == 'error' else ''}"
        reasons = [one_line(reason, 400) for reason in run.failures[:REASONS_SHOWN]]
        more = len(run.failures) - REASONS_SHOWN
        return "\n    ".join([title, *reasons, *([f"and {more} more"] if more > 0 else [])])

    failed = report.not_passed
    if shown := failed[:most]:
        opening = "<details open>" if len(shown) <= REASONS_SHOWN else "<details>"
        yield f"{opening}<summary>{plural(len(failed), 'run')} did not pass</summary>"
        yield fenced("\n".join(map(described, shown)))
        yield "</details>"
    yield from _left_out(failed, most, "failed run")


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]], most: int, noun: str) -> Iterator[str]:
    """A column that is empty in every row is dropped."""
    filled = [index for index in range(len(columns)) if any(row[index] for row in rows)]

    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(cell.replace("|", r"\|") for index, cell in enumerate(cells) if index in filled) + " |"

    if rows:
        yield "\n".join(map(line, [columns, ["---" for _ in columns], *rows[:most]]))
        yield from _left_out(rows, most, noun)


def _left_out(items: Sequence[object], shown: int, noun: str) -> Iterator[str]:
    if len(items) > shown:
        yield f"*Left out: {plural(len(items) - shown, noun)}. `--html` and `--json` have everything.*"


def _code(text: str) -> str:
    text = one_line(text, 100) or " "
    if longest := max(map(len, re.findall("`+", text)), default=0):
        return f"{'`' * (longest + 1)} {text} {'`' * (longest + 1)}"
    return f"`{text}`"
