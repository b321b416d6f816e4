from tests.support.api import call, say
from tests.support.rules import text_of
from tests.support.screen import on_screen

BODY = "total = 6\nbreakpoint()\ntotal *= 7\ntotal += 0\nreturn str(total)"


async def test_the_code_follows_each_step_and_a_command_can_be_recalled(api, project):
    path = project.tool("mine", BODY)
    api.script([call("mine")], [say("All over")])
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.send("go")
        await screen.dialog("(Pdb)", "> tools/mine.py(", "total = 6")
        await screen.send("until 14")
        await screen.see("→ 14          total += 0")
        await screen.send("w")
        await screen.send("p total * 1000")
        await screen.see("42000", "(Pdb) w")
        assert "worker" not in screen.text
        await screen.press("up")
        await screen.send("0")
        await screen.see("420000")

        path.write_text("# moved\n" + path.read_text())
        await screen.send("n")
        await screen.miss("→")
        await screen.send("c")
        await screen.see("All over")
    assert text_of(api.requests[1].results[0]) == "42"
