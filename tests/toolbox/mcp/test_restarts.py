import asyncio
from pathlib import Path

import pytest

from tests.support.waiting import PATIENCE, alive, until
from tests.toolbox.mcp.setups import ROUGH, configure, facts, own_server, said
from thinkchain_tui.toolbox.mcp.client import connection, source_files
from thinkchain_tui.toolbox.mcp.client.saves import Saves

RESTARTED = "Restarted the MCP server s."


def edited(old="<{k}>", new="new <{k}>"):
    return ROUGH.read_text().replace(old, new)


async def test_a_save_restarts_the_server_with_no_gap_in_its_tools_and_a_call_waits(project, monkeypatch):
    monkeypatch.setattr(connection, "RESTART_WAIT", 0)
    configure(project, s=own_server(project, timeout=30))
    bench = await project.open(watch=True)
    servers, counts, heard = bench.shared.servers, set(), []
    before = (await facts(bench, "s"))["pid"]
    bench.listen(lambda event: counts.add(len(servers.tools)))

    hold = project.write("hold", "")
    project.write("server.py", edited())
    await until(lambda: not alive(before))
    assert servers.connecting_warnings() == ["The MCP server s is restarting, so calls of its tools will wait."]
    calling = asyncio.create_task(bench.call("mcp_s_echo", {}, heard.append))
    await until(lambda: any("waiting for the server" in event.progress for event in heard))
    hold.unlink()

    result = await calling
    assert result.status == "ok" and result.startup > 0
    assert counts == {13} and project.alerts == [RESTARTED]
    assert bench.toolset.by_name["mcp_s_echo"].spec.description == "new <echo>"


async def test_the_next_request_has_the_new_definitions_though_no_watcher_has_seen_the_save(project, monkeypatch):
    monkeypatch.setattr(connection, "RESTART_WAIT", PATIENCE)
    configure(project, s=own_server(project))
    bench = await project.open()
    project.write("server.py", edited())
    assert (await bench.tools.current()).by_name["mcp_s_echo"].spec.description == "new <echo>"


async def test_a_running_call_ends_on_the_old_server_before_the_restart(project):
    configure(project, s=own_server(project))
    bench = await project.open()
    before = (await facts(bench, "s"))["pid"]
    calling = asyncio.create_task(bench.call("mcp_s_hang", {}))
    await until(lambda: "hanging" in bench.shared.servers.log("s"))
    project.write("server.py", edited())
    await bench.tools.current()
    assert bench.shared.servers.state("s").status == "connecting" and alive(before) and not calling.done()
    calling.cancel()
    assert (await facts(bench, "s"))["pid"] != before


async def test_a_bad_save_keeps_the_tools_and_the_next_save_mends_it(project):
    configure(project, s=own_server(project))
    bench = await project.open()
    project.write("server.py", "def broken(:")
    answer = await said(bench, "mcp_s_echo")
    assert "SyntaxError" in answer and "The next save tries again" in answer
    assert "SyntaxError" in bench.toolset.by_name["mcp_s_echo"].stale.message
    project.write("server.py", edited())
    assert "echo" in await said(bench, "mcp_s_echo") and not bench.toolset.by_name["mcp_s_echo"].stale


@pytest.mark.parametrize(
    ("watch", "ignored", "noticed"),
    [
        (None, ["data.json", ".venv/x.py", "node_modules/x.py", "server.py"], ["helper.py", "deep/er/new.py"]),
        (["dist/**/*.{js,json}"], ["helper.py", "dist/a.map"], ["dist/a.js", "dist/new/b.json"]),
        (["*.py", "dist/a.js"], ["deep/helper.py", "dist/b.js"], ["dist/a.js"]),
        ("${workspaceFolder}/dist", ["helper.py"], ["dist/new/a.map"]),
        (False, ["helper.py"], []),
    ],
)
async def test_only_a_change_to_a_watched_file_restarts_it(project, watch, ignored, noticed):
    project.write("dist/a.js", "first")
    configure(project, s=own_server(project, watch=watch))
    bench = await project.open()
    pid = (await facts(bench, "s"))["pid"]
    for name in [*ignored, *noticed]:
        project.write(name, ROUGH.read_text())
        before, pid = pid, (await facts(bench, "s"))["pid"]
        assert (pid != before) == (name in noticed), name
    assert project.alerts == [RESTARTED for _ in noticed]


async def test_a_pattern_with_no_match_and_a_folder_past_the_limit_are_told_once(project, monkeypatch):
    monkeypatch.setattr(source_files, "FILE_LIMIT", 1)
    configure(project, typo=own_server(project, watch="dsit/*.js"), large=own_server(project))
    bench = await project.open()
    before = (await facts(bench, "large"))["pid"]
    project.write("server.py", edited())
    assert (await facts(bench, "large"))["pid"] != before
    _, large, typo = sorted(project.alerts)
    assert "holds over 1 files" in large and "dsit/*.js matches no file" in typo


def counting(project, writes):
    """A server that counts its starts, and runs `writes` as it does."""
    entry = own_server(project)
    project.write("server.py", f"import time\nprint(1, file=open('starts', 'a'))\n{writes}\n{ROUGH.read_text()}")
    configure(project, s=entry)
    return lambda: len((project.dir / "starts").read_text().split())


@pytest.mark.parametrize("watch", [True, False])
async def test_a_file_that_the_server_writes_as_it_starts_is_no_save(project, watch):
    starts = counting(project, "print('BUILT =', time.time(), file=open('stamp.py', 'w'))")
    bench = await project.open(watch=watch)
    pid = (await facts(bench, "s"))["pid"]
    assert (await facts(bench, "s"))["pid"] == pid and starts() == 3
    assert sum("seems to write stamp.py" in alert for alert in project.alerts) == 1
    for name in ("helper.py", "stamp.py"):
        before = starts()
        project.write(name, "saved by the user")
        await facts(bench, "s")
        await facts(bench, "s")
        assert starts() == before + 1


async def test_a_server_that_writes_another_file_at_each_start_still_comes_to_rest(project):
    starts = counting(project, "open(f'made_{time.time_ns()}.py', 'w')")
    bench = await project.open(watch=True)
    assert bench.shared.servers.state("s").status == "connected" and starts() == connection.HASTY_RESTARTS + 1


def test_a_file_that_the_user_has_saved_is_never_taken_for_the_servers_own():
    saves, path = Saves(), Path("server.py")
    for number in range(5):
        saves.starting_from({path: bytes(number)})
        assert saves.has_saves({path: bytes(number + 1)}, is_starting=number > 0)
    assert not saves.generated
