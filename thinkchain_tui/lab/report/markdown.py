"""Reports as Markdown that fits in a pull request's comment.

Whatever a model, a tool or a suite wrote is set as code, where GitHub makes no link, mention or emoji of it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from thinkchain_tui.core.text.figures import first_few, plural
from thinkchain_tui.core.text.printable import one_line
from thinkchain_tui.lab.report.findings import Findings, headline
from thinkchain_tui.lab.report.summary import in_words, token_change
from thinkchain_tui.lab.report.text import cause_line, examples
from thinkchain_tui.store.export.markdown import fenced

COMMENT_LIMIT = 65_536
"""GitHub counts characters. This counts bytes, which are never fewer."""
ALLOWANCES = ((10, 100), (3, 100), (1, 100), (1, 20), (0, 20), (0, 3))
"""The examples of a cause, and the rows of any other list, to try in turn. The last always fits."""
LINES_LEFT_OPEN = 25


def markdown(suites: Sequence[Findings]) -> str:
    failed_first = sorted(suites, key=lambda each: each.passed)
    drafts = ("\n\n".join(_document(failed_first, *allowance)) + "\n" for allowance in ALLOWANCES)
    return next(draft for draft in drafts if len(draft.encode()) <= COMMENT_LIMIT)


def _document(suites: Sequence[Findings], examples_shown: int, rows: int) -> Iterator[str]:
    yield f"## {headline(suites)}"
    for each in suites[:rows]:
        yield from _suite(each, examples_shown, rows)
    yield from _left_out(suites, rows, "suite")


def _suite(findings: Findings, examples_shown: int, rows: int) -> Iterator[str]:
    header, variants = findings.report.header, findings.variants
    yield f"### {'✓' if findings.passed else '✗'} {_code(header.suite)}"
    if reasons := findings.shortfalls(_code):
        yield "\n".join(f"- **{reason[0].upper()}{reason[1:]}.**" for reason in reasons[:rows])
        yield from _left_out(reasons, rows, "reason")
    yield from _causes(findings, examples_shown, rows)
    changes = {name: first_few(list(map(_code, each)), rows) for name, each in header.variant_changes.items()}
    scores = [
        (_code(each.name), each.score, changes.get(each.name, ""), token_change(variants[0], each)) for each in variants
    ]
    yield from _table(("Variant", "Passed (95% interval)", "Changes", "Tokens"), scores, rows, "variant")
    differences = [
        (_code(name), _code(other), in_words(result, _code)) for name, other, result in findings.comparisons()
    ]
    yield from _table(("Variant", "Against", "Difference (interval)"), differences, rows, "comparison")
    if findings.notes:
        yield fenced("\n".join(one_line(note, 400) for note in findings.notes[:rows]))
        yield from _left_out(findings.notes, rows, "note")
    if header.sandbox:
        yield _code(header.sandbox, 400)
    labels = {"model": findings.report.model, "commit": header.revision, "report": header.id}
    yield " · ".join([*findings.facts, *(f"{label} {_code(value)}" for label, value in labels.items() if value)])


def _causes(findings: Findings, examples_shown: int, rows: int) -> Iterator[str]:
    if not (shown := findings.causes[:rows]):
        return
    yield f"{findings.failure_count}:"
    yield "\n".join(f"- {cause_line(findings, cause, _code)}" for cause in shown)
    yield from _left_out(findings.causes, rows, "cause")
    if examples_shown:
        lines = []
        for cause in shown:
            lines.append(cause_line(findings, cause))
            lines += (f"    {line}" for line in examples(findings, cause, examples_shown))
        is_short = len(lines) <= LINES_LEFT_OPEN
        yield f"<details{' open' if is_short else ''}><summary>Their prompts, and what was expected</summary>"
        yield fenced("\n".join(lines))
        yield "</details>"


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


def _code(text: str, longest_text: int = 100) -> str:
    text = one_line(text, longest_text) or " "
    if longest := max(map(len, re.findall("`+", text)), default=0):
        return f"{'`' * (longest + 1)} {text} {'`' * (longest + 1)}"
    return f"`{text}`"
