"""What the second release stored opens whole, and is used: journals, reports, a search, suites and a project file.

That release wrote fixtures/release-2, whose files never change.
"""

import dataclasses
import json

import pytest

from tests.store.test_journal import KINDS_OF_FORMAT_1, holds
from tests.support.api import say
from tests.support.releases import FIXTURES, restore
from tests.support.shop import GET, REFUND, follow, prompt_of
from thinkchain_tui.core.journal.codec import encode
from thinkchain_tui.lab.report.store import ReportStore
from thinkchain_tui.store.journal import read_journal

RELEASE = FIXTURES / "release-2"
FINISHED, BATCH = "20270101-054048-0433", "20270101-054050-65ca"
CAPPED, STOPPED_BATCH = "20270101-054051-a9d6", "20270101-054051-5fb5"
STATUSES = {
    ("refund", "baseline"): "passed",
    ("refund", "terse"): "failed",
    ("look", "baseline"): "passed",
    ("look", "terse"): "passed",
}


@pytest.fixture
def stored(project):
    restore(project, RELEASE, *RELEASE.rglob("*"))
    return project


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines() if line]


def evaluated(project, *arguments):
    done = project.invoke("eval", *arguments, "--trust", "--yes", "--json")
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def statuses(report):
    return {(run["task"], run["variant"]): run["status"] for run in report["runs"]}


def test_every_entry_of_every_journal_keeps_its_type_and_its_fields(stored):
    types = set()
    for path in stored.paths.conversations.parent.glob("*/*.jsonl"):
        _, *entries = lines_of(path)
        assert holds(list(map(encode, read_journal(path).entries)), entries), path.name
        types |= {entry["type"] for entry in entries}
    assert types == KINDS_OF_FORMAT_1 | {"edit", "import"}


async def test_an_edit_is_undone_and_its_conversation_goes_on(stored, api):
    api.otherwise = [say("Fine.")]
    bench = await stored.open(resume="every-kind")
    await bench.undo()
    assert (stored.dir / "notes.txt").read_text() == "before\n"
    assert await bench.send("again") == "done"


@pytest.mark.parametrize(
    ("name", "is_complete"), [(FINISHED, True), (BATCH, True), (CAPPED, False), (STOPPED_BATCH, False)]
)
def test_a_report_opens_whole(stored, name, is_complete):
    first, *lines = lines_of(stored.paths.reports / f"{name}.jsonl")

    report = ReportStore(stored.paths).open(name).report

    assert report.is_complete == is_complete
    assert holds(dataclasses.asdict(report.header), first["header"])
    runs = [line["run"] for line in lines if line.get("run")]
    assert holds([dataclasses.asdict(run) for run in report.results.values()], runs)
    assert report.spent.cost == [line["spent"]["cost"] for line in lines if "spent" in line][-1]


@pytest.mark.parametrize("earlier", [FINISHED, "baseline.json"])
def test_a_new_report_is_compared_with_a_stored_one(stored, api, earlier):
    def answer(request):
        if not request.tools:
            return [say('{"reason": "It is.", "passed": true}')]
        return follow(request, REFUND if prompt_of(request).startswith("Refund") else GET)

    api.otherwise = answer

    report = evaluated(stored, "evals/shop.toml", "--against", earlier)

    assert statuses(report) == dict.fromkeys(STATUSES, "passed")
    assert [variant["against"]["difference"] for variant in report["variants"]] == [0, 0.5]


def test_a_report_is_regraded_from_its_stored_checks_and_judgements(stored, api):
    assert statuses(evaluated(stored, "--regrade", FINISHED)) == STATUSES

    suite = stored.dir / "evals" / "shop.toml"
    suite.write_text(suite.read_text().replace("max_calls = 1", 'answer = {contains = "Tuesday"}'))

    assert set(statuses(evaluated(stored, "--regrade", BATCH)).values()) == {"failed"}
    assert not api.requests


@pytest.mark.parametrize("name", [CAPPED, STOPPED_BATCH])
def test_an_unfinished_report_is_refused_with_the_reason_and_left_as_it_was(stored, api, name):
    before = (path := stored.paths.reports / f"{name}.jsonl").read_bytes()

    done = stored.invoke("eval", "--resume", name, "--trust", "--yes")

    assert done.returncode != 0 and "version of thinkchain-tui" in done.stderr
    assert path.read_bytes() == before and not api.requests


def test_a_new_search_knows_that_the_held_out_tasks_have_been_used(stored, api):
    def answer(request):
        if not request.tools:
            return [say('{"description": "Finds a parcel.", "parameters": []}')]
        return GET if "parcel" in request.tools["get_order"]["description"] else [say("?")]

    api.otherwise = answer

    done = stored.invoke("improve", "evals/choices.toml", "--trust", "--yes")

    assert "have given 1 verdict before" in done.stdout + done.stderr
