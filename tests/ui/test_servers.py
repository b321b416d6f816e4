"""Real MCP server processes, handled from the screen."""

import sys

from tests.support.api import call, say
from tests.support.rules import text_of
from tests.support.screen import on_screen
from tests.support.waiting import alive, until
from tests.toolbox.mcp.setups import POLISHED, configure, facts, rough


async def test_space_switches_a_server_off_and_on_and_its_log_can_be_read(project):
    configure(project, shop=rough())
    async with on_screen(project.workbench()) as screen:
        await screen.focus("tools")
        await screen.press("slash")
        await screen.type("shop\r")
        await screen.see("● shop", "mcp_shop_echo")
        first = (await facts(screen.bench, "shop"))["pid"]

        await screen.press("home", "space")
        await screen.see("○ shop")
        await screen.miss("mcp_shop_echo")
        await until(lambda: not alive(first))

        await screen.press("space")
        await screen.see("● shop", "mcp_shop_echo")
        assert (await facts(screen.bench, "shop"))["pid"] != first

        await screen.bench.call("mcp_shop_die", {})
        await screen.see("✗ shop", "✗ 1 failed")
        await screen.press("l")
        await screen.dialog("Log", "connecting over stdio")
        assert "Fatal: out of cheese" in screen.text.rpartition("connecting over stdio")[2]


async def test_a_servers_question_is_answered_or_cancelled_in_a_form(api, project):
    configure(project, desk=POLISHED)
    api.script([call("mcp_desk_ask")], [call("mcp_desk_ask")], [say("All over")])
    async with on_screen(project.workbench()) as screen:
        await until(lambda: screen.bench.shared.servers.tools)
        await screen.send("go")
        await screen.dialog("Who?", "Esc cancel")
        first = screen.app.screen
        await screen.type("Zoë\r")
        await until(lambda: screen.app.screen not in (first, screen.main))
        await screen.dialog("Who?")
        await screen.press("escape")
        await screen.see("All over")
    assert [text_of(result) for result in api.requests[-1].results] == ["accept {'name': 'Zoë'}", "cancel None"]


async def test_a_traceback_in_a_servers_log_reads_from_top_to_bottom(project):
    crash = "import sys; sys.exit('Traceback:\\n  FIRST' + ' wide' * 30 + ' WRAPPED\\n  SECOND\\nValueError: LAST')"
    configure(project, shop={"command": sys.executable, "args": [str(project.write("crash.py", crash))]})
    async with on_screen(project.workbench()) as screen:
        await until(lambda: "LAST" in screen.bench.shared.servers.log("shop"))
        await screen.send("/servers shop")
        await screen.dialog("Log", "SECOND")
        log = screen.text.partition("Log")[2]
        assert log.index("FIRST") < log.index("WRAPPED") < log.index("SECOND") < log.index("ValueError: LAST")


async def test_a_projects_server_is_listed_first_and_its_calls_card_shows_its_logs_and_structure(api, project):
    configure(project, s=rough("author"))
    api.script([call("mcp_s_chatty"), call("mcp_s_shelf", structuredContent={"books": ["Emma"]})], [say("All over")])
    async with on_screen(project.workbench()) as screen:
        await screen.see("mcp_s_echo")
        await screen.send("go")
        await screen.see("All over")
        await screen.focus("conversation")
        await screen.press("end", "up", "enter")
        await screen.see("Structured content")
        await screen.press("up", "enter")
        await screen.see("Prints", "looked up", "debug:")


async def test_the_wire_lists_exchanges_as_they_come_with_the_selected_one_beside_them(project):
    configure(project, shop=rough())
    async with on_screen(project.workbench()) as screen:
        await until(lambda: screen.bench.shared.servers.tools)
        await screen.bench.call("mcp_shop_echo", {"text": "FIRST"})
        await screen.send("/wire")
        await screen.dialog("→ tools/call", "→ initialize", '"text": "FIRST"')
        await screen.bench.call("mcp_shop_refuse", {})
        await screen.see("error -32602", '"text": "FIRST"')
        await screen.press("k")
        await screen.see("No such customer")
        await screen.press("slash")
        await screen.type("first")
        await screen.miss("error -32602")
        await screen.see('"text": "FIRST"')
        await screen.press("escape")
        await screen.see("error -32602")
        await screen.press("right")
        await screen.see("Log, newest last")
