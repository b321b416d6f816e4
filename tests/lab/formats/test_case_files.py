import codecs

import pytest

from thinkchain_tui.config.paths import Paths
from thinkchain_tui.lab.cases.case import Case, PinnedCall, read_case

CLEAN = '''\
prompt = "Où est le café?"

[[call]]
tool = "mine"
arguments = {text = "thé"}
exact = """
one
two\\r
"""
'''
WINDOWS = CLEAN.replace("\n", "\r\n")
SAVED = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": WINDOWS.encode(),
    "bom-crlf": WINDOWS.encode("utf-8-sig"),
    "utf-16": WINDOWS.encode("utf-16"),
    "utf-16-be": codecs.BOM_UTF16_BE + WINDOWS.encode("utf-16-be"),
    "utf-16-no-bom": WINDOWS.encode("utf-16-le"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_case_reads_the_same_however_an_editor_saved_it(tmp_path, way):
    (path := tmp_path / "case.toml").write_bytes(SAVED[way])

    case = read_case(path, Paths.under(tmp_path / "home", tmp_path))

    assert case == Case(path, "Où est le café?", (PinnedCall(1, "mine", {"text": "thé"}, "one\ntwo\r\n"),))
