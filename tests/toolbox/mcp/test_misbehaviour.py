import asyncio
import signal
from dataclasses import replace

import psutil
import pytest

from tests.support.api import say
from tests.support.person import ScriptedPerson
from tests.support.waiting import alive, until, wait_for
from tests.toolbox.mcp.setups import configure, facts, rough, said
from thinkchain_tui.core.events import Alert
from thinkchain_tui.toolbox.mcp.client.server_log import KEPT
from thinkchain_tui.toolbox.workspace import Workspace
from thinkchain_tui.workbench import reloading


async def test_each_failure_costs_only_its_own_tools_and_names_its_cause(project, capfd):
    configure(
        project,
        noisy=rough("noisy"),
        touchy=rough("touchy"),
        mute=rough("mute", timeout=0.3),
        crash=rough("crash", env={"SHOP_TOKEN": "hunter2-hunter2"}),
        missing={"command": "no-such-program"},
        lost=rough(cwd="nowhere"),
    )
    bench = await project.open()
    states = {
        state.name: (state.status, state.detail) for state in bench.shared.servers.states if state.status != "off"
    }
    assert states == {
        "noisy": ("connected", "13 tools"),
        "touchy": ("connected", "13 tools"),
        "mute": ("failed", "it gave no answer within its timeout of 0.3 seconds"),
        "crash": ("failed", "it exited with code 1: Error: the token [redacted] has expired"),
        "missing": (
            "failed",
            "the program no-such-program was not found. Install it, or give its full path as command",
        ),
        "lost": ("failed", f"its cwd {project.dir}/nowhere is not a folder"),
    }
    assert len(project.alerts) == 4 and all("/reconnect" in alert for alert in project.alerts)
    assert "chatter" in bench.shared.servers.log("noisy") and len(bench.shared.servers.log("noisy")) < KEPT + 100
    assert "hunter2" not in bench.shared.servers.log("crash")
    assert capfd.readouterr() == ("", "")


async def test_a_death_in_a_call_gives_the_cause_and_reconnecting_brings_the_tools_back(project):
    configure(project, s=rough("stubborn"))
    bench = await project.open()
    child = (await facts(bench, "s"))["child"]
    answer = await said(bench, "mcp_s_die")
    assert "exited with code 3: Fatal: out of cheese" in answer and "/reconnect s" in answer
    assert bench.shared.servers.state("s").status == "failed" and not bench.shared.servers.tools
    await until(lambda: not alive(child))
    bench.shared.servers.reconnect("s")
    await bench.shared.servers.settled()
    assert "echo" in await said(bench, "mcp_s_echo")


async def test_a_call_that_is_never_answered_can_be_cancelled_and_the_server_is_told(project):
    configure(project, s=rough())
    bench = await project.open()
    calling = asyncio.create_task(bench.call("mcp_s_hang", {}))
    await until(lambda: "hanging" in bench.shared.servers.log("s"))
    calling.cancel()
    await until(lambda: "cancelled" in bench.shared.servers.log("s"))
    assert "echo" in await said(bench, "mcp_s_echo")


async def test_switching_a_server_off_ends_its_running_call(project):
    configure(project, s=rough())
    bench = await project.open()
    calling = asyncio.create_task(said(bench, "mcp_s_hang"))
    await until(lambda: "hanging" in bench.shared.servers.log("s"))
    bench.shared.configure("servers", False, entry="s")
    assert "switched off" in await calling and not project.alerts


async def test_a_question_stops_the_clock_and_closes_when_its_call_is_cancelled(project, skip_time):
    class Away(ScriptedPerson):
        async def fill_in(self, title, message, schema):
            self.asked.append(message)
            try:
                await asyncio.Event().wait()
            finally:
                self.asked.append("closed")

    configure(project, s=rough())
    bench = await project.open(person=Away(), tool_timeout=60)
    asking = asyncio.create_task(bench.call("mcp_s_ask", {}))
    await until(lambda: bench.shared.user_prompts.asked)
    await skip_time(61)
    bench.shared.configure("tool_timeout", "1")
    elsewhere = replace(bench.side_run("hand"), workspace=Workspace(project.dir))
    assert (await elsewhere.call("mcp_s_hang", {})).status == "timeout"
    assert not asking.done()
    asking.cancel()
    await until(lambda: bench.shared.user_prompts.asked == ["Who?", "closed"])


async def test_a_server_that_never_answers_holds_up_neither_the_start_nor_a_prompt_nor_the_end(project, api):
    configure(project, s=rough("mute"))
    bench = project.workbench()
    await bench.shared.start()
    await until(lambda: "connecting over stdio" in bench.shared.servers.log("s"))
    assert bench.shared.servers.state("s").status == "connecting"
    api.script([say("Fine.")])
    bench.listen(lambda event: project.alerts.append(event.text) if isinstance(event, Alert) else None)
    assert await bench.send("Go") == "done"
    assert project.alerts == ["The MCP server s is still connecting, so the model does not have its tools yet."]
    await bench.shared.servers.close()
    assert not bench.shared.servers.connections


async def test_a_save_restarts_only_the_servers_whose_entries_changed(project):
    configure(project, kept=rough(), changed=rough(), removed=rough())
    bench = await project.open(watch=True)
    before = {name: (await facts(bench, name))["pid"] for name in ("kept", "changed", "removed")}
    configure(project, kept=rough(description="New words"), changed=rough(env={"MOOD": "calm"}))
    await until(lambda: not alive(before["removed"]) and not alive(before["changed"]))
    await bench.shared.servers.settled()
    assert (await facts(bench, "changed"))["env"]["MOOD"] == "calm"
    project.write("mcp_config.json", "{ oops")
    await until(lambda: bench.shared.servers.faults)
    assert (await facts(bench, "kept"))["pid"] == before["kept"]


@pytest.mark.parametrize("first_step", [lambda path: path.write_text(""), lambda path: path.rename(f"{path}~")])
async def test_a_save_in_two_steps_stops_no_server(project, monkeypatch, first_step):
    noticed, refilled = asyncio.Event(), reloading._refilled
    monkeypatch.setattr(reloading, "MID_SAVE_SECONDS", 60)
    configure(project, kept=rough())
    bench = await project.open(watch=True)
    before = (await facts(bench, "kept"))["pid"]
    monkeypatch.setattr(reloading, "_refilled", lambda files: noticed.set() or refilled(files))

    first_step(project.dir / "mcp_config.json")
    await until(noticed.is_set)
    configure(project, kept=rough(), added=rough())

    await until(lambda: "mcp_added_echo" in bench.toolset.by_name)
    assert (await facts(bench, "kept"))["pid"] == before


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_no_process_outlives_the_app(project, ending):
    configure(project, s=rough("stubborn", "mute"))
    with project.start("tools", "list", "--trust") as app:
        family = psutil.Process(app.pid)
        wait_for(lambda: len(family.children(recursive=True)) > len(family.children()))
        pids = [each.pid for each in family.children(recursive=True)]
        app.send_signal(ending)
    wait_for(lambda: not any(map(alive, pids)))
