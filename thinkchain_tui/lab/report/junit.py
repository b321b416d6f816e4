"""Verdicts as the JUnit XML that CI services read."""

from collections.abc import Sequence
from xml.etree import ElementTree

from thinkchain_tui.core.text.printable import printable
from thinkchain_tui.lab.formats.cases import FOLDER
from thinkchain_tui.lab.replay import Verdict


def junit_xml(verdicts: Sequence[Verdict], *, strict: bool) -> bytes:
    """A stale case is skipped, since JUnit has no word for it, unless `strict` makes it a failure."""
    tags = {"failed": "failure", "stale": "failure" if strict else "skipped", "not run": "skipped"}
    suite = ElementTree.Element("testsuite", name="thinkchain-tui")
    for verdict in verdicts:
        name, seconds = _legal(verdict.case.name), f"{verdict.seconds:.3f}"
        case = ElementTree.SubElement(suite, "testcase", classname=FOLDER, name=name, time=seconds)
        if tag := tags.get(verdict.status):
            message = _legal(f"{verdict.status}: {verdict.detail}")
            ElementTree.SubElement(case, tag, message=message).text = _legal(verdict.diff)
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {name: str(len(suite.findall(path))) for name, path in counts.items()}
    suite.set("time", f"{sum(verdict.seconds for verdict in verdicts):.3f}")
    (root := ElementTree.Element("testsuites")).append(suite)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _legal(text: str) -> str:
    return printable(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
