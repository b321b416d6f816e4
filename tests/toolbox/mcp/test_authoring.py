"""What the author of a server sees of it, and what a server may ask of us."""

import json
import re

import pytest

from tests.support.api import call, say
from tests.support.commands import perform
from tests.support.person import ScriptedPerson
from tests.toolbox.mcp.setups import ROUGH, TOKEN, configure, own_server, rough, said
from thinkchain_tui.core.display.plain_text import plain_text
from thinkchain_tui.core.journal.records import Aside
from thinkchain_tui.toolbox.user_prompts import Verdict


def sampling(*turns, **more):
    messages = [{"role": role, "content": {"type": "text", "text": text}} for role, text in turns]
    return {"method": "sampling/createMessage", "params": {"messages": messages, "maxTokens": 50, **more}}


@pytest.fixture
async def bench(project):
    configure(project, s=rough("author", env={"SHOP_TOKEN": TOKEN}))
    return await project.open()


async def test_stderr_and_logs_during_a_call_are_that_calls_prints_without_secrets(bench):
    prints = (await bench.call("mcp_s_chatty", {})).prints
    assert sorted(prints.splitlines()) == [" looked up [redacted]", 'debug: {"rows": 2}']
    assert "looked up" in (await bench.call("mcp_s_chatty", {"dots": 100_000})).prints
    assert (await bench.call("mcp_s_echo", {})).prints == ""


async def test_the_wire_view_pairs_and_times_the_messages_and_masks_secrets(bench):
    secrets = {"password": "open sesame", "text": f"{TOKEN} postgres://me:hunter2@db", "long": "x" * 10**5}
    await bench.call("mcp_s_echo", {"text": secrets["text"], "long": secrets["long"]})
    await bench.call("mcp_s_shelf", {"isError": True})
    await bench.call("mcp_s_refuse", secrets)
    page = plain_text(await perform(bench, "wire"))
    assert re.search(r"tools/call\W+refuse\W+\S+ ?m?s\W+error -32602\W.*shelf.*tool error.*echo.* ok", page, re.DOTALL)
    assert "older protocol" in page and "← received error of tools/call" in page and "No such customer" in page
    everything = str(bench.shared.servers.connections["s"].peer.wire.messages)
    assert not any(secret in everything for secret in (TOKEN, "open sesame", "hunter2")) and len(everything) < 30_000
    *_, request, response = bench.shared.servers.connections["s"].peer.wire.messages
    assert request.seconds is None and response.seconds > 0 and " after " in response.caption


def test_tools_call_prints_the_logs_and_the_wire_beside_the_result(project):
    configure(project, s=rough("author"))
    done = project.invoke("tools", "call", "mcp_s_chatty", "--trust", "--wire")
    assert done.stdout == '"done"\n' and "\n looked up None" in done.stderr
    assert "← received result of tools/call" in done.stderr


async def test_the_log_has_all_that_an_older_server_says_but_its_complaint_about_the_probe(project):
    configure(project, s=rough("fussy"))
    log = (await project.open()).shared.servers.log("s")
    assert [line for line in log.splitlines() if line[0] != "["] == ["Ready for orders.", "Still ready."]


async def test_without_a_prefix_a_tool_keeps_its_name_unless_another_has_it(project):
    project.tool("die", "return 'local'")
    configure(project, a=rough("author", prefix=False), b=rough(prefix=False))
    bench = await project.open()
    sources = {name: bench.toolset.by_name[name].source for name in ("echo", "mcp_b_echo", "die", "mcp_a_die")}
    assert sources == {"echo": "mcp:a", "mcp_b_echo": "mcp:b", "die": "project", "mcp_a_die": "mcp:a"}
    assert json.loads(await said(bench, "mcp_b_echo", text="hi")) == ["echo", {"text": "hi"}]
    assert "mcp_a_echo" not in bench.toolset.by_name and "begin with" not in bench.toolset.offer().setup.system


async def test_the_pages_show_instructions_annotations_and_the_output_schema(bench):
    server = plain_text(await perform(bench, "servers", "s"))
    tool = plain_text(await perform(bench, "tools", "mcp_s_shelf"))
    assert "List the shelves first." in server and "rough 1, on protocol 2025-06-18" in server and "rough.py" in server
    assert "openWorldHint" in tool and '"books"' in tool and "List the shelves first." in tool


async def test_the_root_is_the_working_folder_unless_the_command_ends_in_others(project):
    (narrow := project.dir / "only here").mkdir()
    configure(project, s=rough("author"), narrow=rough("author", "only here"))
    bench = await project.open()
    for name, folder in ("s", project.dir), ("narrow", narrow):
        roots = json.loads(await said(bench, f"mcp_{name}_relay", method="roots/list"))["roots"]
        assert roots == [{"uri": folder.as_uri(), "name": folder.name}]


async def test_a_form_is_cancelled_by_a_user_declined_by_a_command_and_completed_with_defaults(bench):
    schema = {"type": "object", "properties": {"size": {"type": "integer", "default": 3}, "name": {"type": "string"}}}
    question = {"method": "elicitation/create", "params": {"message": "Who?", "requestedSchema": schema}}
    answers = [await said(bench, "mcp_s_relay", **question)]
    bench.shared.user_prompts = ScriptedPerson(None, {"name": "Ada"})
    answers += [await said(bench, "mcp_s_relay", **question) for _ in range(2)]
    accepted = {"action": "accept", "content": {"size": 3, "name": "Ada"}}
    assert list(map(json.loads, answers)) == [{"action": "decline"}, {"action": "cancel"}, accepted]


async def test_sampling_is_approved_and_then_saved_as_a_separate_model_call(project, api):
    configure(project, s=rough("author"))
    bench = await project.open(yes=False, person=ScriptedPerson(Verdict(True), Verdict(True)))
    request = sampling(("user", "Two and two?"), ("assistant", "Four."), ("user", "Doubled?"), systemPrompt="Be brief.")
    api.script([call("mcp_s_relay", **request)], [say("Eight.")], [say("Done.")])
    assert await bench.send("Go") == "done"
    question, asked = bench.shared.user_prompts.asked[1], api.requests[1]
    assert question.text == "Let the MCP server s ask the model, for up to 50 tokens?"
    assert "Be brief." in str(question.details) and "Doubled?" in str(question.details)
    assert "Be brief." in str(asked.body["system"]) and "<assistant>" in str(asked.messages) and not asked.tools
    assert asked.body["max_tokens"] == 50 and api.requests[2].body["max_tokens"] > 50
    assert "Eight." in str(api.requests[2].results)
    assert any(isinstance(entry.record, Aside) for entry in bench.conversation.tree.branch)


async def test_sampling_that_is_denied_or_holds_an_image_is_refused_and_costs_nothing(project, api):
    configure(project, s=rough("author"))
    bench = await project.open(yes=False, person=ScriptedPerson())
    request = sampling(("user", "Hi"))
    assert "The user denied this" in await said(bench, "mcp_s_relay", **request)
    request["params"]["messages"][0]["content"] = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    assert "text alone" in await said(bench, "mcp_s_relay", **request)
    assert not api.requests and len(bench.shared.user_prompts.asked) == 1


async def test_sampling_and_roots_work_on_the_new_protocol(project, api, web):
    configure(project, s={"url": f"{web}/mcp"})
    api.script([say("Teal.")])
    assert await said(await project.open(), "mcp_s_consult") == f"Teal. {project.dir.as_uri()}"


@pytest.mark.parametrize("stop", ["breakpoint()", "import pdb; pdb.Pdb(stdout=sys.stderr).set_trace()"])
async def test_a_breakpoint_fails_the_call_with_advice_and_the_next_save_restarts_the_server(project, stop):
    configure(project, s=own_server(project))
    project.write("server.py", ROUGH.read_text().replace('    if name == "die":', f'    {stop}\n    if name == "die":'))
    bench = await project.open()
    assert "it reached a breakpoint" in await said(bench, "mcp_s_echo")
    project.write("server.py", ROUGH.read_text())
    assert "echo" in await said(bench, "mcp_s_echo")
