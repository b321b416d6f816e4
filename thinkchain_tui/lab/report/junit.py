"""Results as the JUnit XML that CI services read."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.lab.report.results import Report


@dataclass(frozen=True, slots=True)
class TestCase:
    group: str
    name: str
    seconds: float
    outcome: str | None
    """`failure`, `error` or `skipped`, or None if it passed."""
    message: str = ""
    details: str = ""


def junit_xml(cases: Iterable[TestCase]) -> bytes:
    suite, seconds = ElementTree.Element("testsuite", name="thinkchain-tui"), 0.0
    for each in cases:
        seconds += each.seconds
        names = {"classname": _legal(each.group), "name": _legal(each.name)}
        case = ElementTree.SubElement(suite, "testcase", names, time=f"{each.seconds:.3f}")
        if each.outcome:
            ElementTree.SubElement(case, each.outcome, message=_legal(each.message)).text = _legal(each.details)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    suite.set("time", f"{seconds:.3f}")
    (root := ElementTree.Element("testsuites")).append(suite)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def runs_for_junit(report: Report) -> Iterator[TestCase]:
    """A test case for each run. One that was never made is skipped."""
    for task, variant, repeat in report.planned_keys:
        group = f"{report.header.suite}.{variant}"
        name = f"{task} (run {repeat})" if report.header.repeats > 1 else task
        if run := report.results.get((task, variant, repeat)):
            outcome = {"failed": "failure", "error": "error"}.get(run.status)
            details = "\n".join([*run.failures, f"thinkchain-tui export {run.conversation}"])
            yield TestCase(group, name, run.seconds, outcome, next(iter(run.failures), ""), details)
        else:
            yield TestCase(group, name, 0.0, "skipped", "The evaluation was stopped before this run.")


def _legal(text: str) -> str:
    return printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
