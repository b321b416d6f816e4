import sys

import pytest

from tests.support.person import ScriptedPerson
from tests.support.waiting import until
from tests.toolbox.mcp.forgetful import forgetful_server
from tests.toolbox.mcp.setups import POLISHED, TOKEN, configure, said, web_server
from thinkchain_tui.toolbox.mcp.client import connection
from thinkchain_tui.toolbox.user_prompts import Verdict


@pytest.mark.parametrize(
    ("transport", "protocol"), [("stdio", "new"), ("stdio", "old"), ("mcp", "new"), ("mcp", "old"), ("sse", "old")]
)
async def test_progress_questions_large_results_and_list_changes_arrive(project, web, transport, protocol):
    entry = POLISHED if transport == "stdio" else {"url": f"{web}/{transport}"}
    configure(project, s=entry | {"protocol": "legacy" if protocol == "old" else "auto"})
    bench = await project.open(person=ScriptedPerson({"name": "Ada"}))
    heard = []
    result = await bench.call("mcp_s_work", {}, listener=heard.append)
    assert result.content[0]["text"] == protocol
    assert "debug: oiling the gears" in result.prints
    assert ("warming up", 0.25) in [(event.progress, event.fraction) for event in heard]
    assert [await said(bench, "mcp_s_ask") for _ in range(2)] == ["accept {'name': 'Ada'}", "cancel None"]
    assert bench.shared.user_prompts.asked[0][:2] == ("The MCP server s asks", "Who?")
    assert len((await bench.call("mcp_s_large", {})).full_text) == 2**21
    await said(bench, "mcp_s_grow", name=f"{transport}_{protocol}")
    await until(lambda: f"mcp_s_{transport}_{protocol}" in bench.toolset.by_name)
    assert not project.alerts


async def test_a_bearer_header_is_sent_and_a_refusal_names_the_status(project, web, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", TOKEN)
    configure(
        project,
        right={"url": f"{web}/private", "headers": {"Authorization": "Bearer ${SHOP_TOKEN}"}},
        wrong={"url": f"{web}/private", "headers": {"Authorization": "Bearer stale"}},
        astray={"url": f"{web}/elsewhere"},
        unsigned={"url": f"{web}/private"},
    )
    state = (await project.open()).shared.servers.state
    assert state("right").status == "connected"
    assert state("wrong").detail == "it answered HTTP 401 Unauthorized. Check its token"
    assert state("astray").detail == "it answered HTTP 404 Not Found. Check its url"
    assert state("unsigned").detail.startswith("it needs you to sign in")


async def test_signing_in_once_stores_a_private_token_that_later_commands_use(project, web, monkeypatch):
    browser = project.write(
        "browser", f"#!{sys.executable}\nimport sys, urllib.request as web\nweb.urlopen(sys.argv[1])"
    )
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    configure(project, s={"url": f"{web}/private"})
    bench = await project.open(person=ScriptedPerson(Verdict(True)))
    assert await said(bench, "mcp_s_work") == "new"
    tokens = project.home / "mcp_tokens.json"
    assert TOKEN in tokens.read_text() and tokens.stat().st_mode & 0o077 == 0
    assert await said(await project.open(), "mcp_s_work") == "new"


async def test_an_expired_session_is_started_again_and_the_call_is_made_once(project):
    with forgetful_server() as server:
        configure(project, s={"type": "http", "url": server.url})
        bench = await project.open()
        offered = []
        bench.listen(lambda event: offered.append(len(bench.shared.servers.tools)))
        for _ in range(5):
            server.sessions.clear()
            assert await said(bench, "mcp_s_count") == str(server.calls)
        assert server.calls == 5 and set(offered) == {1} and not project.alerts
        await bench.close()


async def test_one_dropped_connection_costs_one_call_which_is_not_repeated(project):
    with forgetful_server() as server:
        configure(project, s={"type": "http", "url": server.url})
        bench = await project.open()
        sessions = set(server.sessions)
        assert "The outcome is unknown" in await said(bench, "mcp_s_count", drop=True)
        assert await said(bench, "mcp_s_count") == "2"
        assert server.sessions == sessions and not project.alerts
        await bench.close()


async def test_a_web_server_that_goes_away_is_marked_failed(project, monkeypatch):
    monkeypatch.setattr(connection, "RETRY_PAUSES", (0, 0))
    with web_server() as (url, _):
        configure(
            project,
            new={"url": f"{url}/mcp"},
            old={"url": f"{url}/mcp", "protocol": "legacy"},
            sse={"url": f"{url}/sse"},
        )
        bench = await project.open()
    assert "could not be reached" in await said(bench, "mcp_old_work")
    await until(lambda: [bench.shared.servers.state(name).status for name in ("new", "old", "sse")] == ["failed"] * 3)
    assert not bench.shared.servers.tools
