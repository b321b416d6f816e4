import re

import pytest

from thinkchain_tui.toolbox.access import Access
from thinkchain_tui.toolbox.sandbox.refusals import hints


def keys(text):
    return [
        re.search("network|writable|readable|--jobs", hint.rpartition(". ")[2])[0] for hint in hints([text], Access())
    ]


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("socket.create_server(('127.0.0.1', 0))", ["network"]),
        ("open('../beside', 'w')", ["writable"]),
        ("open(Path.home() / 'data/rates.csv')", ["readable"]),
        ("open('/dev/full', 'wb', 0).write(b'.')", ["--jobs"]),
        ("open('absent')", []),
        ("{}['filePermissions'], {}['tableAccess']", []),
    ],
)
async def test_a_failure_names_the_key_that_would_help_and_no_other(site, script, named):
    said = await site.run(script)
    assert "Error" in said
    assert keys(said) == named


async def test_a_manager_of_multiprocessing_works_or_names_the_key(site):
    said = await site.run("import multiprocessing\nmultiprocessing.get_context('fork').Manager().shutdown()")
    assert said == "" or keys(said) == ["network"]
