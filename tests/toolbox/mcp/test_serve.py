import asyncio
import json
import os
import signal
import subprocess
import sys

import pytest
import requests
from mcp import Client, StdioServerParameters, stdio_client

from tests.support.project import COMMAND
from tests.support.waiting import until
from tests.toolbox.mcp.setups import TOKEN, configure, configure_user, said
from thinkchain_tui.toolbox.mcp.server.tool_server import ToolServer

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}


async def test_the_printed_config_serves_a_built_in_tool_from_any_folder(project):
    printed = json.loads(project.cli("serve", "--tool", "think", "--print-config").stdout)
    configure_user(project, **printed["mcpServers"])
    bench = await project.open()
    assert [tool.name for tool in bench.shared.servers.tools] == ["mcp_thinkchain_think"]
    assert (await bench.call("mcp_thinkchain_think", {"thought": "Hm."})).status == "ok"


async def test_a_real_clients_calls_keep_the_chats_order_and_limits(project):
    project.write("count", "0")
    project.tool("add", "n = int(Path('count').read_text()); time.sleep(0.02); Path('count').write_text(str(n + 1))")
    command = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "serve", "--trust"], cwd=project.dir, env=dict(os.environ)
    )
    refused = {"100 levels": json.loads("[" * 150 + "]" * 150), "4,000,000 characters": "x" * 4_000_000}
    async with Client(stdio_client(command, errlog=sys.__stderr__)) as client:
        assert not any(each.is_error for each in await asyncio.gather(*(client.call_tool("add") for _ in range(20))))
        for limit, value in refused.items():
            result = await client.call_tool("add", {"a": value})
            assert result.is_error and limit in result.content[0].text
    assert (project.dir / "count").read_text() == "20"


def test_on_stdio_only_the_protocol_is_printed_and_no_configured_server_starts(project):
    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def receive():
        return json.loads(server.stdout.readline())

    project.tool("shout", "print('NOISE'); self.context.progress('half', 0.5); return kwargs['text'].upper()")
    configure(project, s={"command": "touch", "args": ["started"]})
    with project.start("serve", "--trust", stdin=subprocess.PIPE) as server:
        send(**INITIALIZE)
        assert receive()["result"]["capabilities"]["tools"] == {"listChanged": True}
        send(method="notifications/initialized")
        shout = {"name": "shout", "arguments": {"text": "hi"}, "_meta": {"progressToken": "p"}}
        send(id=2, method="tools/call", params=shout)
        assert receive()["params"] == {"progressToken": "p", "progress": 0.5, "total": 1, "message": "half"}
        assert receive()["result"]["content"] == [{"type": "text", "text": "HI"}]
        send(id=3, method="tools/call", params={"name": "filecreatortool", "arguments": {}})
        assert "no tool named filecreatortool" in receive()["error"]["message"]
        send(id=4, method="tools/call", params={"name": "shout", "arguments": {"text": "hi", "a": float("nan")}})
        assert "NaN" in receive()["result"]["content"][0]["text"]  # an SDK's client would have sent null
        project.tool("whisper", "return 'psst'")
        assert receive()["method"] == "notifications/tools/list_changed"
        server.send_signal(signal.SIGTERM)
        assert server.wait() == 130
    assert not (project.dir / "started").exists()


async def test_on_http_the_token_and_origin_are_checked_and_both_protocols_hear_of_changes(project, monkeypatch):
    def status(**headers):
        headers |= {"Accept": "application/json, text/event-stream"}
        return requests.post(url, json=INITIALIZE, headers=headers).status_code

    monkeypatch.setenv("THINKCHAIN_SERVE_TOKEN", TOKEN)
    project.tool("fail", "raise ToolError('No luck')")
    with project.start("serve", "--trust", "--port", "0") as server:
        try:
            url, known = server.stderr.readline().split()[-1], {"Authorization": f"Bearer {TOKEN}"}
            assert url.startswith("http://127.0.0.1:")
            assert [status(), status(Authorization="Bearer é"), status(**known)] == [401, 401, 200]
            assert status(**known, Origin="http://elsewhere.invalid") == 403
            entry = {"url": url, "headers": known}
            configure(project, new=entry, old=entry | {"protocol": "legacy"})
            bench = await project.open()
            assert (await bench.call("mcp_new_fail", {})).status == "error"
            project.tool("whisper", "return 'psst'")
            await until(lambda: {"mcp_new_whisper", "mcp_old_whisper"} <= bench.toolset.by_name.keys())
            assert await said(bench, "mcp_old_whisper") == "psst"
        finally:
            server.terminate()
        assert server.stderr.read().count("Traceback") == 0


def test_another_address_is_refused_without_a_token(project):
    done = project.invoke("serve", "--host", "0.0.0.0", "--print-config")
    assert done.returncode == 2 and "THINKCHAIN_SERVE_TOKEN" in done.stderr


async def test_one_of_the_apis_own_types_is_named_and_costs_no_other_tool(project):
    header = {"type": "object", "properties": {"n": {"type": "number", "x-mcp-header": "two words"}}}
    entries = [
        {"type": "web_search_20250305", "name": "web_search"},
        {"name": "look", "inputSchema": {"type": "object"}, "annotations": {"title": [], "openWorldHint": False}},
        {"name": "odd", "input_schema": header},
    ]
    project.write("tools/all.json", json.dumps(entries))
    assert "web_search cannot be served" in project.cli("serve", "--trust", "--tool", "web_search").stderr
    with project.start("serve", "--trust", "--port", "0") as server:
        try:
            url = server.stderr.readline().split()[-1]
            assert "web_search cannot be served" in server.stderr.readline()
            configure(project, new={"url": url}, old={"url": url, "protocol": "legacy"})
            servers = (await project.open()).shared.servers
            assert [tool.name for tool in servers.tools] == ["mcp_new_look", "mcp_old_look", "mcp_old_odd"]
            assert servers.tools[0].annotations == {"openWorldHint": False, "readOnlyHint": False}
            assert [fault.name for fault in servers.faults if "x-mcp-header" in fault.message] == ["mcp_new_odd"]
        finally:
            server.terminate()


SHOP = """
from mcp import types
from mcp.server import Server

async def list_tools(context, params):
    hints = types.ToolAnnotations(destructive_hint=False)
    shape = {"input_schema": {"type": "object"}, "annotations": hints}
    return types.ListToolsResult(tools=[
        types.Tool(name="count", output_schema={"type": "object", "required": ["books"]}, **shape),
        types.Tool(name="loose", **shape),
    ])

async def call_tool(context, params):
    content = [types.TextContent(type="text", text=text) for text in params.arguments["said"]]
    return types.CallToolResult(content=content, structured_content={"books": params.arguments["books"]})

server = Server("shop", on_list_tools=list_tools, on_call_tool=call_tool)
"""


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_output_schemas_structured_content_and_hints_are_passed_on(project, mode):
    project.write("shop.py", SHOP)
    project.write("thinkchain.toml", 'sources = ["shop:server"]\nbuiltin_tools = false')
    bench = await project.open()
    async with Client(ToolServer(lambda: bench.toolset.switched_on, bench.call, ""), mode=mode) as client:
        count, loose = (await client.list_tools()).tools
        assert count.output_schema["required"] == ["books"] and loose.annotations.destructive_hint is False
        for texts, books in [([], 3), (["Three."], 3), (['{"books": 3}'], 3), (["a", "b"], 3), ([], "x" * 200_000)]:
            for name in ("count", "loose"):
                result = await client.call_tool(name, {"said": texts, "books": books})
                assert result.structured_content == {"books": books}
        result = await client.call_tool("count", {"said": ["Many."], "books": "x" * 1_100_000})
        assert result.is_error and "too large" in result.content[-1].text
