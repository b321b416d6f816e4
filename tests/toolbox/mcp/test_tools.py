import json

import pytest

from tests.support.api import call, say, think
from tests.support.person import ScriptedPerson
from tests.toolbox.mcp.setups import configure, rough, said
from thinkchain_tui.toolbox.mcp.client.definitions import alias
from thinkchain_tui.toolbox.schemas import NAME


async def test_awkward_names_get_aliases_that_call_the_right_tool(project):
    configure(project, **{"my server": rough()})
    bench = await project.open()
    aliases = {tool.spec.description.strip("<>"): tool.name for tool in bench.shared.servers.tools}
    assert aliases["a_b"] == "mcp_my_server_a_b" and aliases["a.b"] == alias("my server", "a.b", [])
    for name in ("a.b", "a_b", "find files", "x" * 140):
        assert NAME.fullmatch(aliases[name])
        assert json.loads(await said(bench, aliases[name], text="t")) == [name, {"text": "t"}]


async def test_an_entry_s_lists_of_tools_hold_and_a_key_with_no_effect_is_named(project):
    configure(
        project,
        less=rough(disabledTools=["a.b", "WhoAmI"]),
        only=rough(includeTools=["a.b", "a_b"], excludeTools="a_b", headers={"X-Team": "shop"}),
    )
    tools = (await project.open()).shared.servers.tools
    less, only = ({tool.spec.description for tool in tools if tool.category == name} for name in ("less", "only"))
    assert "<a_b>" in less and "<a.b>" not in less and only == {"<a.b>"}
    assert project.alerts == [
        "The MCP server only: its headers are not used, since it has no url. A token goes under env.",
        "The MCP server less has no tool named 'WhoAmI'. Correct that name in mcp_config.json.",
    ]


def test_servers_whose_names_run_together_share_no_alias():
    pairs = [("a", "b_c"), ("a_b", "c"), ("a.b", "c"), ("s" * 30 + "1", "c"), ("s" * 30 + "2", "c")]
    aliases = [alias(server, tool, dict(pairs)) for server, tool in pairs]
    assert len(set(aliases)) == len(pairs) and aliases[1] == "mcp_a_b_c"


async def test_a_schema_that_the_api_would_refuse_is_adapted_or_costs_that_tool_alone(project, api):
    configure(project, s=rough("odd"))
    bench = await project.open()
    assert list(bench.toolset.by_name["mcp_s_either"].spec.input_schema["properties"]) == ["id", "name"]
    (ids,) = bench.toolset.by_name["mcp_s_bracketed"].spec.input_schema["required"]
    assert json.loads(await said(bench, "mcp_s_bracketed", **{ids: [1]})) == ["bracketed", {"ids[]": [1]}]
    (alert,) = project.alerts
    assert alert.startswith("mcp_s_hopeless: it is switched off") and "datetime" in alert
    api.script([say("Fine.")])
    assert await bench.send("Go") == "done"
    assert "mcp_s_either" in api.requests[0].tools and "mcp_s_hopeless" not in api.requests[0].tools


async def test_every_kind_of_result_becomes_blocks_that_the_api_takes(project):
    configure(project, s=rough())
    bench = await project.open()
    words, image, audio, resource, link = (await bench.call("mcp_s_everything", {})).content
    assert (words["text"], image["source"]["media_type"]) == ("words", "image/png")
    assert "audio was left out" in audio["text"] and "remember" in resource["text"] and "memo://2" in link["text"]
    assert json.loads(await said(bench, "mcp_s_counted")) == {"count": 3}
    for tool, complaint in (("refuse", "No such customer"), ("garble", "does not follow the protocol: content")):
        result = await bench.call(f"mcp_s_{tool}", {})
        assert result.status == "error" and complaint in result.content[0]["text"]
    assert bench.shared.servers.state("s").status == "connected"


@pytest.mark.parametrize("vice", ["empty-cursor", "one-page"])
async def test_an_empty_cursor_is_followed_and_repeats_nothing(project, vice):
    configure(project, s=rough(vice))
    assert len((await project.open()).shared.servers.connections["s"].listing.definitions) == 13


async def test_a_tool_that_runs_only_as_a_task_is_not_offered(project):
    configure(project, s=rough("task"))
    assert "mcp_s_slow" not in (await project.open()).toolset.by_name
    assert project.alerts == [
        "mcp_s_slow: it is switched off, since it runs only as a task, and this client starts none"
    ]


async def test_instructions_reach_the_model_once_while_any_of_the_servers_tools_is_on(project, api):
    configure(project, s=rough("author"))
    bench = await project.open()
    api.script([say("Fine.")])
    await bench.send("Go")
    assert json.dumps(api.requests[0].body).count("List the shelves first.") == 1
    first, *others = bench.shared.servers.tools
    for tools, count in (others, 1), ([first], 0):
        for tool in tools:
            bench.shared.configure("tools", False, entry=tool.name)
        assert bench.toolset.offer().setup.system.count("List the shelves first.") == count


async def test_structured_content_beside_a_summary_is_kept_but_not_sent(project, api):
    configure(project, s=rough("author"))
    bench = await project.open()
    api.script([call("mcp_s_shelf", structuredContent={"books": ["Emma"]})], [say("Fine.")])
    await bench.send("Go")
    assert "Emma" not in json.dumps(api.requests[1].results)
    entries = map(json.loads, bench.conversation.journal.path.read_text().splitlines())
    assert [json.loads(each["structured"]) for each in entries if each["type"] == "result"] == [{"books": ["Emma"]}]
    assert not project.alerts


@pytest.mark.parametrize(
    ("result", "fault"),
    [({"structuredContent": {"books": [7]}}, "books[0]: 7 is not of type 'string'"), ({}, "has no structuredContent")],
)
async def test_the_author_is_told_of_a_result_that_breaks_the_output_schema(project, result, fault):
    configure(project, s=rough("author"))
    bench = await project.open()
    await bench.call("mcp_s_shelf", result | {"isError": True})
    outcome = await bench.call("mcp_s_shelf", result)
    assert outcome.status == "ok" and project.alerts == [outcome.display[0]["text"]] and fault in project.alerts[0]


async def test_a_read_only_hint_skips_approval_only_for_a_trusted_server(project):
    configure(project, known=rough(trusted=True), stranger=rough())
    bench = await project.open(yes=False, person=ScriptedPerson())
    assert (await bench.side_run("model").call("mcp_known_echo", {})).status == "ok"
    assert (await bench.side_run("model").call("mcp_stranger_echo", {})).status == "denied"
    assert [question.text for question in bench.shared.user_prompts.asked] == ["Run mcp_stranger_echo?"]


async def test_a_server_that_arrives_in_mid_conversation_keeps_earlier_thinking_valid(project, api):
    configure(project, s=rough(enabled=False))
    bench = await project.open()
    api.script([think("Hm."), say("One.")], [think("Now."), call("mcp_s_echo", text="t")], [say("Two.")])
    await bench.send("First")
    written = (project.dir / "mcp_config.json").read_bytes()
    bench.shared.configure("servers", True, entry="s")
    await bench.shared.servers.settled()
    assert await bench.send("Second") == "done"
    first, _, last = api.requests
    assert last.body["tools"] == first.body["tools"] and not last.dropped and len(last.blocks("thinking")) == 2
    assert not last.results[0].get("is_error")
    assert (project.dir / "mcp_config.json").read_bytes() == written
