"""`breakpoint()` in a tool, and its prints while it runs."""

import contextlib
import os
import pty

from tests.support.api import call, say
from tests.support.person import ScriptedPerson
from tests.support.reading import words
from tests.support.screen import on_screen

BODY = "secret = 6 * 7\nbreakpoint()\nsecret += 1\nreturn f'RESULT {secret}'"


async def test_the_user_can_look_and_change_with_the_clock_stopped(project, skip_time):
    class SlowPerson(ScriptedPerson):
        @contextlib.asynccontextmanager
        async def debugger(self, tool):
            async with super().debugger(tool) as read_line:
                await skip_time(61)
                yield read_line

    project.tool("mine", BODY, timeout=60)
    person = SlowPerson("p secret * 1000", "secret = 0", "c")
    bench = await project.open(person=person)

    result = await bench.call("mine", {})

    assert words(result) == "RESULT 1" and len(result.waits) == 1
    assert "mine.py(" in person.asked[0] and person.asked[1] == "42000\n(Pdb) "


async def test_leaving_stops_the_call_and_stepping_out_of_it_does_not_hold_the_next(project):
    project.tool("mine", f"if kwargs: return 'plain'\n{BODY}")
    bench = await project.open(person=(person := ScriptedPerson()))
    assert words(await bench.call("mine", {})) == "The user stopped this call in the debugger."

    person.answers = ["n"] * 50
    assert words(await bench.call("mine", {})) == "RESULT 43"

    person.asked.clear()
    assert (words(await bench.call("mine", {"text": "x"})), person.asked) == ("plain", [])


async def test_with_nobody_at_a_terminal_it_is_an_error_that_names_the_line(project):
    project.tool("mine", BODY)

    said = words(await (await project.open()).call("mine", {}))

    assert "nobody is at a terminal" in said and said.endswith("(mine.py, line 12)")


def test_tools_call_gives_pdb_at_a_terminal(project):
    project.tool("mine", BODY)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"p secret * 1000\nc\n")

    with project.start("tools", "call", "mine", "--trust", stdin=terminal) as command:
        printed, shown = command.communicate()

    for end in (keyboard, terminal):
        os.close(end)
    assert printed == "RESULT 43\n" and "(Pdb) 42000" in shown


async def test_the_screen_shows_prints_while_a_call_runs_and_then_the_debugger(api, project):
    project.tool("mine", f"print('HALF' + 'WAY')\nwhile not Path('go').exists(): time.sleep(0.01)\n{BODY}")
    api.script([call("mine")], [say("ANSWER")])
    async with on_screen(project.workbench()) as screen:
        await screen.send("go")
        await screen.see("HALFWAY")
        project.write("go", "")
        await screen.see("Debugging mine", "(Pdb)")
        await screen.type("p secret * 1000")
        await screen.press("enter")
        await screen.see("42000")
        await screen.press("c", "enter")
        await screen.see("ANSWER", "RESULT 43", "▸ prints")
