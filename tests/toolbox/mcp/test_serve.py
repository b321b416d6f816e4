import asyncio
import json
import os
import signal
import subprocess
import sys

import requests
from mcp import Client, StdioServerParameters, stdio_client

from tests.support.project import COMMAND
from tests.support.waiting import until
from tests.toolbox.mcp.setups import TOKEN, configure, configure_user, said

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
