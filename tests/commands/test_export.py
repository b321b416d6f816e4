import json

import pytest

from tests.support.api import say
from tests.support.commands import perform
from tests.support.disk import full_disk
from thinkchain_tui.core.journal.records import Prompt
from thinkchain_tui.errors import UserError


def begin(bench, prompt):
    bench.new_conversation()
    bench.conversation.save(Prompt(prompt))
    return bench.conversation.journal.id


async def test_export_prints_a_conversation_that_is_still_open(project):
    assert "no saved conversation" in project.invoke("export").stderr
    held = begin(project.workbench(), "QUESTION")
    assert project.invoke("export").stdout.startswith("# QUESTION\n")
    assert json.loads(project.invoke("export", held[-6:], "--format", "JSON").stdout)["id"] == held
    assert project.invoke("export", "--format", "pdf").returncode == 2


async def test_conversations_are_searched_renamed_and_deleted(project):
    bench = project.workbench()
    apples, pears = begin(bench, "About apples"), begin(bench, "About pears")
    assert [each["id"] for each in json.loads(project.invoke("conversations", "--json", "APPLES").stdout)] == [apples]
    assert project.invoke("conversations", "rename", apples, "Plums").returncode == 0
    assert all(word in project.invoke("conversations").stdout for word in ("Plums", "About pears", apples, pears))
    assert "open in another" in project.invoke("conversations", "delete", pears).stderr
    assert [project.invoke("conversations", "delete", each).returncode for each in ("", apples[-6:], apples)] == [
        2,
        2,
        0,
    ]
    assert [each.id for each in bench.shared.catalogue.summaries()] == [pears]


async def test_an_export_to_a_full_disk_leaves_no_file(project, api):
    api.script([say("Hello.")])
    bench = await project.open()
    await bench.send("Go")
    with pytest.raises(UserError, match="Cannot write"), full_disk():
        await perform(bench, "export", "out.html")
    assert [path.name for path in project.dir.iterdir()] == ["tools"]
