"""What the dialogs share: a footer that fits, a list of keys, and searching."""

import re

from tests.support.api import call, say
from tests.support.screen import on_screen
from tests.support.waiting import until


async def test_a_footer_drops_whole_hints_and_the_list_of_keys_has_them_all(project):
    project.tool("mine", "return ''", "The start.\n\n" + "Filler.\n\n" * 40 + "A needle, and a needle.")
    async with on_screen(project.workbench(), size=(50, 24)) as screen:
        await screen.send("/tools mine")
        await screen.dialog("─ e edit · x run · ? keys · Esc close ─")
        await screen.press("question_mark")
        await screen.dialog("Keys", "Turn a tool or a server on")
        assert re.search("↓ j +Move down", screen.text)
        await screen.press("question_mark")
        await screen.pilot.resize_terminal(120, 24)
        await screen.see("/ find · y copy · Esc close")

        await screen.press("slash")
        await screen.type("needle")
        await screen.see("A needle", "1 of 2")
        await screen.press("enter")
        await screen.see("2 of 2")
        await screen.press("escape")
        await screen.dialog("A needle", "e edit")


async def test_a_long_list_leaves_no_blank_rows_in_its_frame(project):
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.press("ctrl+p")
        await screen.dialog("Commands", "Conversation", "/new")
        assert re.search(r"│  /\w+ .*\n╰─+ Enter choose", screen.text), screen.text


async def test_a_setting_is_found_by_its_name_in_the_file(project):
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.press("ctrl+s")
        await screen.dialog("/ search")
        await screen.press("slash")
        await screen.type("nothing like it")
        await screen.see("No setting matches.")
        await screen.press("enter", "ctrl+u")
        await screen.send("think_first")
        await until(lambda: screen.bench.settings.think_first)
        await screen.miss("Agent's tools")
        await screen.press("escape")
        await screen.dialog("▌Think first", "Deferred tools", "Esc close")


async def test_an_approval_says_when_there_is_more_to_read_and_a_failed_view_shows_on_the_card(api, project):
    source = project.tool("mine", "return 'done'").read_text()
    project.write("tools/mine.py", source + "    def render(self, arguments, result): return result and 1 / 0\n")
    api.script([call("mine", **{f"field{n}": n for n in range(30)})], [say("Ok")])
    async with on_screen(project.workbench(yes=False), size=(80, 24)) as screen:
        await screen.send("go")
        await screen.dialog("↑↓ read it all · Esc deny")
        await screen.press("y")
        await screen.see("render failed: ZeroDivisionError: division by zero", "done")


async def test_a_long_question_can_be_read_to_its_end_and_a_card_opens_to_its_traceback(api, project):
    project.tool("mine", "self.context.confirm('A line.\\n' * 15 + 'THE CATCH')\nreturn 1 / 0", read_only=True)
    api.script([call("mine")], [say("Ok")])
    async with on_screen(project.workbench(yes=False), size=(80, 24)) as screen:
        await screen.send("go")
        await screen.dialog("read it all")
        await screen.press("tab", "down", "down")
        await screen.see("THE CATCH")
        await screen.press("y")
        await screen.see("Ok")
        await screen.press("alt+1", "up", "enter", "down")
        await screen.see("Traceback", "return 1 / 0")
        await screen.press("enter", "ctrl+f")
        await screen.type("most recent")
        await screen.see("1 of 1")


async def test_the_footer_names_the_keys_of_the_suggestions_while_they_show(project):
    async with on_screen(project.workbench(), size=(80, 24)) as screen:
        await screen.type("/re")
        await screen.see("Tab complete", "↑ ↓ choose")
        await screen.type("xyz")
        await screen.miss("Tab complete")
