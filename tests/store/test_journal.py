import json
import random
import stat
import typing
from pathlib import Path

import pytest

from tests.support.api import call, say, think
from tests.support.reading import assert_journal_matches_screen, notices
from tests.support.rules import Request, check
from thinkchain_tui.core.journal.codec import ENTRY_TYPES, encode
from thinkchain_tui.core.journal.records import Options, Prompt, Record, SetupChange, Unknown
from thinkchain_tui.core.journal.tree import Tree
from thinkchain_tui.core.request.building import next_request
from thinkchain_tui.core.request.history import History
from thinkchain_tui.core.transcript.transcript import Transcript
from thinkchain_tui.errors import UserError
from thinkchain_tui.store.journal import LOCK_PATIENCE, JournalFile, read_journal

FORMAT_1 = Path(__file__).parent.parent / "fixtures" / "journal-1.jsonl"
LINES = FORMAT_1.read_bytes().splitlines(keepends=True)
ODD_WAIT = json.loads(next(line for line in LINES if line.startswith(b'{"type":"result"'))) | {"waits": [[1]]}
KINDS_OF_FORMAT_1 = {
    *("prompt", "reply", "result", "aside", "analysis", "notice", "recovery", "compaction", "undo", "trial"),
    *("expense", "title", "move"),
}


@pytest.fixture(autouse=True)
def answers(api):
    api.otherwise = [think("Hm."), say("Fine.")]


def saved(project, data):
    project.paths.conversations.mkdir(parents=True, exist_ok=True)
    (path := project.paths.conversations / "saved.jsonl").write_bytes(data)
    return path


def holds(whole, part):
    """Later versions may add fields, but must keep the value of each that was stored."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


async def test_a_journal_of_format_1_still_opens_whole_and_goes_on(project):
    path = saved(project, FORMAT_1.read_bytes())
    stored = [json.loads(line) for line in LINES[1:]]
    assert {entry["type"] for entry in stored} == KINDS_OF_FORMAT_1

    bench = await project.open(resume="saved")

    assert holds([encode(entry) for entry in bench.conversation.tree.entries.values()], stored)
    assert (bench.conversation.tree.title, project.alerts) == ("Every kind of entry", [])
    assert await bench.send("again") == "done"
    assert path.read_bytes().startswith(FORMAT_1.read_bytes())


def test_the_manual_names_every_kind_of_entry_and_every_field():
    manual = (Path(__file__).parents[2] / "docs" / "reference.md").read_text()
    manual = manual.split("\n## The journal\n")[1].split("\n## ")[0]
    names = [
        name for kind, record in ENTRY_TYPES.items() if record is not Unknown for name in (kind, *record.__slots__)
    ]

    assert [name for name in names if f"`{name}`" not in manual] == []


def test_a_journal_cut_anywhere_keeps_every_whole_entry_and_gives_a_valid_request(tmp_path):
    data, path = FORMAT_1.read_bytes(), tmp_path / "cut.jsonl"
    ends = [index for index, byte in enumerate(data) if byte == ord("\n")]
    for cut in [*ends, *random.Random(1).sample(range(len(data)), 150)]:
        path.write_bytes(data[:cut])

        entries = read_journal(path).entries

        assert len(entries) == sum(end <= cut for end in ends[1:])
        branch = Tree(entries).branch
        assert len(Transcript(branch).turns) == sum(isinstance(entry.record, Prompt) for entry in branch)
        history = History([*(entry.record for entry in branch), Prompt("again")])
        options = Options("claude-sonnet-5-6", 100, {"type": "adaptive"}, None, (), True, True, True)
        request = next_request(history, options, SetupChange())
        check(Request(request.body, set(request.betas)))


async def test_whichever_line_is_lost_the_rest_loads_with_a_warning_and_the_conversation_goes_on(api, project):
    bench = await project.open()
    for lost, line in enumerate(LINES):
        bench.new_conversation()
        path = saved(project, b"".join([*LINES[:lost], b"\0" * len(line) + b"\n", *LINES[lost + 1 :]]))
        assert len(read_journal(path).entries) == len(LINES) - 1 - bool(lost)

        await bench.open_conversation("saved")

        assert "Skipped 1 damaged line" in project.alerts.pop()
        assert await bench.send("again") == "done", notices(bench)
    # One gap loses a tool's definition while a later entry still refers to it, which a recovery then fixes.
    assert api.refused == ["messages.0: tool_reference_unresolved: ratio"]
    api.refused.clear()


async def test_new_entries_start_on_a_fresh_line_after_a_torn_one(project):
    saved(project, FORMAT_1.read_bytes() + b'{"type":"prompt","text":"caf\xc3')
    bench = await project.open(resume="")

    await bench.send("again")

    assert_journal_matches_screen(bench)


@pytest.mark.parametrize(
    "damage",
    [{"text": 3}, {"parent": []}, {"time": "noon"}, {"attachments": [1]}, {"type": "reply"}, ODD_WAIT],
    ids=str,
)
def test_an_entry_of_the_wrong_shape_is_skipped(tmp_path, damage):
    entry = {"type": "prompt", "id": "a", "parent": None, "time": 0, "text": "hi"}
    (path := tmp_path / "odd.jsonl").write_text(f"{json.dumps(entry | damage)}\n{json.dumps(entry)}\n")

    contents = read_journal(path)

    assert ([entry.record for entry in contents.entries], bool(contents.warning)) == ([Prompt("hi")], True)


def test_kinds_and_fields_from_a_later_version_keep_their_place(tmp_path):
    later = {"type": "bookmark", "id": "a", "parent": None, "time": 0}
    prompt = {"type": "prompt", "id": "b", "parent": "a", "time": 0, "text": "hi", "mood": "calm"}
    (path := tmp_path / "later.jsonl").write_text(f"{json.dumps(later)}\n{json.dumps(prompt)}\n")

    assert [entry.record for entry in Tree(read_journal(path).entries).branch] == [Unknown(), Prompt("hi")]


async def test_a_newer_format_is_refused_by_name_and_left_untouched(project):
    path = saved(project, newer := FORMAT_1.read_bytes().replace(b'"format":1', b'"format":2', 1))
    bench = await project.open()

    with pytest.raises(UserError, match="has journal format 2"):
        await bench.open_conversation("saved")
    with pytest.raises(UserError, match="has journal format 2"):
        bench.shared.catalogue.rename("saved", "New")

    assert "format 2" in bench.shared.catalogue.summaries()[0].title
    assert path.read_bytes() == newer


async def test_a_journal_is_private_and_has_one_writer_at_a_time(project):
    first = await project.open()
    assert not first.conversation.journal.path.exists()
    await first.send("go")
    assert stat.S_IMODE(first.conversation.journal.path.stat().st_mode) == 0o600

    with pytest.raises(UserError, match="open in another thinkchain-tui"):
        await project.open(resume="")
    await first.close()
    assert len((await project.open(resume="")).conversation.transcript.turns) == 1


def test_a_lock_that_is_about_to_be_released_is_waited_for(tmp_path, monkeypatch):
    dying, next_one = (JournalFile(tmp_path / "one.jsonl", tmp_path) for _ in range(2))
    dying.claim()
    monkeypatch.setattr("thinkchain_tui.store.journal.LOCK_PATIENCE", LOCK_PATIENCE * 100)
    monkeypatch.setattr("time.sleep", lambda seconds: dying.close())  # it lets go only once the other is waiting

    next_one.append(entry := Tree().add(Prompt("hi")))

    assert read_journal(next_one.path).entries == [entry]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
async def test_a_full_disk_is_reported_once_and_what_was_held_is_written_by_the_end(api, project):
    bench = await project.open()
    await bench.send("saved")
    path = bench.conversation.journal.path
    kept = path.rename(path.with_suffix(".kept"))
    path.symlink_to("/dev/full")
    api.script([call("think", thought="held")])

    assert await bench.send("held") == "done"
    kept.replace(path)
    await bench.close()

    assert ["not being saved: No space left" in alert for alert in project.alerts] == [True]
    assert_journal_matches_screen(bench)


async def test_a_home_that_cannot_be_written_costs_only_the_saving(project):
    project.paths.state.touch()
    bench = await project.open()

    assert await bench.send("held") == "done"
    assert "not being saved" in project.alerts[0]
    project.paths.state.unlink()
    await bench.send("again")
    assert_journal_matches_screen(bench)


async def test_conversations_are_listed_found_renamed_and_deleted(project):
    bench = await project.open()
    await bench.send("A first\nprompt")
    name = bench.conversation.journal.id
    bench.new_conversation()
    (summary,) = bench.shared.catalogue.summaries()
    assert (summary.title, summary.model, summary.turns) == ("A first prompt", "claude-sonnet-5-6", 1)

    bench.shared.catalogue.rename(name[-6:], "Renamed")
    assert bench.shared.catalogue.summaries()[0].title == "Renamed"
    with pytest.raises(UserError, match="No conversation has the id"):
        bench.shared.catalogue.find("*")
    bench.shared.catalogue.delete(name)
    assert not list(project.paths.conversations.iterdir())


async def test_a_list_reads_only_the_journals_that_have_changed(project, monkeypatch):
    path, catalogue = saved(project, FORMAT_1.read_bytes()), project.workbench().shared.catalogue
    path.with_stem("other").write_bytes(FORMAT_1.read_bytes())
    first, read = catalogue.summaries(), []
    monkeypatch.setattr(
        "thinkchain_tui.store.summaries.read_journal", lambda path: read.append(path) or read_journal(path)
    )

    assert (catalogue.summaries(), read) == (first, [])
    catalogue.rename("saved", "Renamed")
    assert ({each.title for each in catalogue.summaries()}, read) == ({"Renamed", "Every kind of entry"}, [path])
    (cache,) = project.paths.cache.glob("summaries/*")
    cache.write_text(cache.read_text().replace('"turns"', '"damaged"'))
    assert [each.turns for each in catalogue.summaries()] == [each.turns for each in first]


def test_every_record_has_one_stored_type():
    assert sorted(ENTRY_TYPES.values(), key=str) == sorted(typing.get_args(Record), key=str)
