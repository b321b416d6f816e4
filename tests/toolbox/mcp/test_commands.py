import json

import pytest

from tests.support.api import say
from tests.support.commands import perform
from tests.support.person import ScriptedPerson
from tests.support.waiting import until
from tests.toolbox.mcp.setups import configure, rough
from thinkchain_tui.commands.mcp_prompts import prompt_commands, send_prompt
from thinkchain_tui.errors import UserError


@pytest.fixture
async def bench(project, web):
    configure(project, **{"my notes": {"url": f"{web}/mcp"}, "plain": rough(), "gone": {"command": "no-such-program"}})
    return await project.open(person=ScriptedPerson({"tone": "kind"}))


async def sent(bench, api):
    await until(lambda: api.requests)
    return [block["text"] for block in api.requests[0].blocks("text")]


async def test_servers_shows_every_status_and_one_servers_log(bench):
    (table,) = await perform(bench, "servers", "")
    assert ["plain", "project", "connected", "13 tools"] in table["rows"]
    _, card, _, log = await perform(bench, "servers", "gone")
    assert ["Target", "no-such-program"] in card["fields"] and "was not found" in log["text"]
    assert (await perform(bench, "reconnect", ""))[0]["text"] == "Reconnecting to gone."
    with pytest.raises(UserError, match="/switch sqlite turns it on"):
        await perform(bench, "reconnect", "sqlite")


async def test_a_resource_is_listed_and_goes_with_the_next_prompt(bench, api):
    assert (await perform(bench, "resources", ""))[0]["rows"] == [
        ["my notes", "memo://plan", "The plan"],
        ["my notes", "memo://notes/{title}", "Note"],
    ]
    await perform(bench, "resources", "my notes memo://plan")
    api.script([say("Friday.")])
    await bench.send("When?")
    assert "Ship on Friday." in json.dumps(api.requests[0].messages)


async def test_a_template_asks_for_its_variables(bench):
    bench.shared.user_prompts.answers = [{"title": "to do/today"}]
    await perform(bench, "resources", "my notes memo://notes/{title}")
    await perform(bench, "resources", "my notes memo://notes/{title}")  # this form is closed
    assert [each["name"] for each in bench.attached] == ["my notes:memo://notes/to%20do%2Ftoday"]


async def test_a_prompt_is_a_slash_command_that_asks_for_what_is_missing(bench, api):
    assert prompt_commands(bench) == {"my-notes:review-it": "Review"}
    with pytest.raises(UserError, match="takes only file, tone"):
        await send_prompt(bench, "my-notes:review-it", "a b c")
    api.script([say("Done.")])
    await send_prompt(bench, "my-notes:review-it", "'my app.py'")
    assert await sent(bench, api) == ["Review my app.py and be kind."]
    assert bench.shared.user_prompts.asked[0][2]["required"] == ["tone"]


async def test_a_servers_prompt_cannot_attach_the_users_files(bench, api, project):
    project.write("diary.txt", "PRIVATE")
    api.script([say("Done.")])
    await send_prompt(bench, "my-notes:review-it", "tone=blunt @diary.txt")
    texts = await sent(bench, api)
    assert "Review @diary.txt and be blunt." in texts and "PRIVATE" not in str(texts)
