import shutil

import pytest

from tests.support.api import say
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.lab.formats.suite_tables import TaskTable
from thinkchain_tui.lab.formats.task_digests import TaskDigests

TASK = {"id": "a", "prompt": "Refund 1.", "calls": ["refund"], "workspace": "start", "check": "checks.py:paid"}
FILES = {
    "shop.py": "RATE = 1\n",
    "evals/helpers.py": "def near(a, b):\n    return a == b\n",
    "evals/start/books/ledger": "opening\n",
    "evals/checks.py": """import shop
from helpers import near
LIMIT = 20
SPARE = 1

def total():
    return shop.RATE * 2

def paid(run):
    assert near(total(), LIMIT)

def other(run):
    return SPARE
""",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (path := tmp_path / "one" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return tmp_path / "one"


def digest_in(folder, prompts=(), **keys):
    return TaskDigests(folder / "evals/shop.toml", folder).of(TaskTable.model_validate(TASK | keys), prompts)


def test_a_digest_is_the_same_in_another_checkout_and_in_every_release(folder):
    other = shutil.copytree(folder, folder.with_name("two"))
    for name, text in FILES.items():
        (other / name).write_bytes(text.replace("\n", "\r\n").encode())
    (other / "evals/start/.DS_Store").write_text("litter")
    (other / "evals/start/books/loop").symlink_to("..")
    (other / "evals/start/outside").symlink_to(folder)
    (other / "evals/start/itself").symlink_to("itself")
    assert digest_in(folder) == digest_in(other) == "862aa19f1271b354"  # committed baselines hold these


@pytest.mark.parametrize(
    ("name", "old", "new", "is_a_change"),
    [
        ("evals/start/books/ledger", "opening", "closing", True),
        ("evals/checks.py", "assert near", "assert not near", True),
        ("evals/checks.py", "* 2", "* 3", True),
        ("evals/checks.py", "LIMIT = 20", "LIMIT = 2", True),
        ("evals/checks.py", "def other", "def other)", True),
        ("evals/helpers.py", "==", "<=", True),
        ("evals/checks.py", "SPARE = 1", "import json\nSPARE = 2\ndef new(run): ...", False),
        ("shop.py", "1", "2", False),
    ],
)
def test_it_follows_the_files_that_ask_and_grade_and_not_the_code_under_test(folder, name, old, new, is_a_change):
    before = digest_in(folder)
    (folder / name).write_text(FILES[name].replace(old, new))
    assert (digest_in(folder) != before) == is_a_change


def test_it_follows_the_keys_that_ask_and_grade_and_not_labels_or_the_setup_under_test(folder):
    same = [{"id": "b"}, {"tags": "x"}, {"system_prompt": "Be brief."}, {"tools": "refund"}, {"order": "in_order"}]
    different = [{"prompt": "Refund 2."}, {"calls": []}, {"never": "x"}, {"data": 1}, {"judge": "It is polite."}]
    different += [{"mocks": {"tool": "x", "result": 1}}, {"calls": {"tool": "refund", "arguments": {"id": 1}}}]
    assert {digest_in(folder, **keys) for keys in same} == {digest_in(folder)}
    assert len({digest_in(folder, **keys) for keys in [{}, *different]}) == len(different) + 1
    assert digest_in(folder, [Prompt("@a", ({"name": "a", "blocks": ["text"]},))]) != digest_in(folder)


async def test_a_report_holds_the_digests_of_its_suite_s_tasks(shop, api):
    api.otherwise = [say("Done.")]
    task = {"calls": [], "stop": "first_call"}
    earlier = await shop.evaluate({"same": task, "edited": task})

    report = await shop.evaluate({"same": task, "edited": task | {"prompt": "An easier one."}})

    match = report.against(earlier).findings.match
    assert (match.paired, match.changed, match.by_id) == ({"same": "same"}, ("edited",), False)
