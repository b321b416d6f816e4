"""Results as the JUnit XML that CI services read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.lab.report.causes import Cause
from thinkchain_tui.lab.report.findings import Findings, regressions
from thinkchain_tui.lab.report.results import RunResult
from thinkchain_tui.lab.report.summary import in_words


@dataclass(frozen=True, slots=True)
class TestCase:
    group: str
    name: str
    seconds: float
    outcome: str | None
    """`failure`, `error` or `skipped`, or None if it passed."""
    message: str = ""
    details: str = ""


def junit_xml(cases: Iterable[TestCase], notes: Sequence[str] = ()) -> bytes:
    suite, seconds = ElementTree.Element("testsuite", name="thinkchain-tui"), 0.0
    for each in cases:
        seconds += each.seconds
        names = {"classname": _legal(each.group), "name": _legal(each.name)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{each.seconds:.3f}")
        if each.outcome:
            ElementTree.SubElement(case, each.outcome, message=_legal(each.message)).text = _legal(each.details)
    if notes:
        ElementTree.SubElement(suite, "system-out").text = _legal("\n".join(notes))
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    suite.set("time", f"{seconds:.3f}")
    (root := ElementTree.Element("testsuites")).append(suite)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def cases_for_junit(findings: Findings) -> Iterator[TestCase]:
    """A test case for each run and each comparison. Some fail or err if, and only if, the report fails."""
    report, suite = findings.report, findings.report.header.suite
    failing = {each.name for each in findings.variants if findings.is_below_pass_rate(each) or any(regressions(each))}
    causes = {run.key: cause for cause in findings.causes for run in cause.runs}
    for task, variant, repeat in report.planned_keys:
        group = f"{suite}.{variant}"
        name = f"{task} (run {repeat})" if report.header.repeats > 1 else task
        if run := report.results.get((task, variant, repeat)):
            outcome, message = _outcome(run, allowed_by="" if variant in failing else findings.required)
            details = _details(findings, run, causes[run.key]) if outcome else ""
            yield TestCase(group, name, run.seconds, outcome, message=message, details=details)
        else:
            yield TestCase(group, name, 0.0, "skipped", message="The evaluation was stopped before this run.")
    for each in findings.variants:
        if each.against:
            reasons = "; ".join(regressions(each))
            yield TestCase(
                group=f"{suite}.{each.name}",
                name="no worse than the earlier report",
                seconds=0.0,
                outcome="failure" if reasons else None,
                message=reasons,
                details="\n".join([in_words(each.against), *findings.notes]),
            )
    if findings.unfinished:
        yield TestCase(suite, "every run finished", 0.0, "error", message=findings.unfinished)


def _details(findings: Findings, run: RunResult, cause: Cause) -> str:
    task = findings.tasks[run.task]
    facts = {
        "Cause": cause.title(),
        "Prompt": task.prompt,
        "Expected": task.expects,
        "The variant changes": "; ".join(findings.report.header.variant_changes.get(run.variant, ())),
    }
    lines = (f"{label}: {text}" for label, text in facts.items() if text)
    return "\n".join([*lines, *run.failures, f"thinkchain-tui export {run.conversation}"])


def _outcome(run: RunResult, allowed_by: str) -> tuple[str | None, str]:
    """A failure that the pass rate allows is skipped, as pytest writes an expected failure."""
    reason = next(iter(run.failures), "")
    if run.status == "failed" and allowed_by:
        return "skipped", f"Failed, which the pass rate of {allowed_by} allows. {reason}"
    return {"failed": "failure", "error": "error"}.get(run.status), reason


def _legal(text: str) -> str:
    return printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
