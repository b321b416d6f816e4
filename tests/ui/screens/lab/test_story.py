"""The lab on screen, from a vague sentence to a tool that ships. The model is the demo's script."""

import json
import subprocess
import threading

from tests.support.api import call, say, think
from tests.support.project import COMMAND
from tests.support.screen import on_screen
from thinkchain_tui.workbench.demo.story import SHARPER, SUGGESTIONS, VAGUE


def served_tools(folder):
    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "serve", "--trust"], cwd=folder, text=True, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline()) if "id" in message else None

        send(id=1, method="initialize", params=client)
        send(method="notifications/initialized")
        return {tool["name"]: tool for tool in send(id=2, method="tools/list")["result"]["tools"]}


async def test_a_vague_tool_loses_is_fixed_measured_pinned_tested_and_shipped(unopened_demo):
    folder = unopened_demo.paths.project
    async with on_screen(unopened_demo) as screen:
        await screen.turn(SUGGESTIONS[1])
        await screen.see("✓ search_help", "That was the wrong tool")

        await screen.send("/trials")
        await screen.dialog("Requests  10")
        await screen.press("y")
        await screen.dialog("9/10", "60–98%", "not from Claude", "t again")

        tool = folder / "tools" / "lookup.py"
        tool.write_text(tool.read_text().replace(VAGUE, SHARPER))
        await screen.press("r")
        await screen.dialog(f"-{VAGUE}", f"+{SHARPER}", "search_help → lookup", "on the van", "n keep new")

        await screen.press("t")
        await screen.dialog("Requests  10")
        await screen.press("y")
        await screen.dialog("Trial 1", "Trial 2", "lookup went from 1/10 to 10/10. That is significant")

        await screen.press("p")
        await screen.dialog("Pin turn 1")
        await screen.press("enter")
        await screen.see("Pinned as tool_cases/where-is-my-parcel.toml")

    done = subprocess.run([*COMMAND, "test", "--trust"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0 and "1 passed" in done.stdout
    assert served_tools(folder)["lookup"]["description"] == SHARPER


async def test_on_a_small_screen_work_streams_stops_and_gives_way_to_the_old_attempt(project, api):
    project.tool("mine", "return 'RESULT'")
    held = threading.Event()
    api.script([think("OLD [/x]"), call("mine")], [say("ANSWER")], [think("NEW [b"), held])
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.turn("QUESTION [/")
        await screen.send("/retry 1")
        await screen.dialog("OLD [/x]", "NEW [b", "RESULT", "Esc stop")
        await screen.press("o")
        await screen.back()
        await screen.see("ANSWER")

        api.script([think("FIRST"), call("mine")], [think("SECOND [/x]"), call("mine", text=1)])
        api.otherwise = [held]
        await screen.send("/trials 20")
        await screen.dialog("FIRST", "2 of 20", "1/2")
        await screen.press("escape")
        await screen.dialog("stopped, 2 of 20")
        await screen.press("enter")
        await screen.click_on("invalid arguments  mine")
        await screen.see("SECOND [/x]", "not of type 'string'")
        await screen.press("escape")
        await screen.see("stopped after 2 of 20")
        held.set()
