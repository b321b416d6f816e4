import pytest

from tests.support.api import call, say
from tests.support.rules import text_of
from tests.support.screen import on_screen
from tests.support.waiting import alive, until

TYPED = """
from tools.base import BaseTool

class Typed(BaseTool):
    name = "typed"
    description = "Returns its arguments."
    input_schema = {"type": "object", "required": ["count"], "properties": {
        "count": {"type": "integer"}, "unit": {"enum": ["m", "ft"]}, "tags": {"type": "array"},
        "note": {"type": "string"},
    }}

    def execute(self, **arguments):
        return arguments
"""


async def test_a_broken_save_is_marked_stale_with_its_line_and_traceback(project):
    path = project.tool("mine", "return 'fine'")
    async with on_screen(project.workbench()) as screen:
        project.write("tools/mine.py", path.read_text() + "1 / 0\n")
        await screen.see("stale · ZeroDivisionError, line 12")
        await screen.focus("tools")
        await screen.press("enter")
        await screen.dialog("tools/mine.py, line 12", "1 / 0", "Schema")


async def test_search_finds_by_description_and_space_switches_off(api, project):
    project.tool("mine", "return 'x'", "Polishes zebras.")
    api.script([say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.focus("tools")
        await screen.press("slash")
        await screen.see("Esc end the search")
        await screen.type("zebra\r")
        await screen.see("Space on/off")
        await screen.miss("weathertool")
        await screen.press("space")
        await screen.see("○ mine")
        await screen.press("escape", "escape")
        await screen.turn("go")
    assert "mine" not in api.requests[0].tools


async def test_built_in_tools_that_are_off_fold_into_one_row(project):
    project.tool("mine", "pass")
    project.write("thinkchain.toml", "builtin_tools = false\n[tools]\nweathertool = true")
    async with on_screen(project.workbench()) as screen:
        await screen.see("▸ built-in", "● weathertool")
        await screen.miss("○ lintingtool")
        await screen.focus("tools")
        await screen.press("down")
        await until(lambda: screen.main.browser.subject.name == "weathertool")
        project.write("thinkchain.toml", "builtin_tools = false")
        await screen.see("○ weathertool")
        await screen.press("left")
        await screen.see("▸ built-in")


async def test_a_tool_runs_from_a_form_with_no_key(project, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    project.write("tools/typed.py", TYPED)
    async with on_screen(project.workbench()) as screen:
        await screen.dialog("No API key was found")
        await screen.press("down", "down", "down", "enter")
        await until(lambda: screen.main.grid.focused_pane == "tools")
        await screen.press("x")
        await screen.dialog("Run typed")
        await screen.press("enter")
        await screen.see("Fill in count.")
        await screen.type("3")
        await screen.press("tab", "space")
        choice = screen.app.screen.query_one("ChoiceBox")
        await until(lambda: choice.expanded and not choice.has_focus)
        await screen.press("down", "down", "enter")
        await until(lambda: choice.value == 1 and choice.has_focus)
        await screen.press("tab")
        await screen.type('["a"]\r')
        await screen.see('{"count": 3, "unit": "ft", "tags": ["a"]}')
        await screen.press("ctrl+r")
        await screen.see("as a JSON object", '"unit": "ft",')


async def test_a_past_call_reruns_on_save_and_shows_the_difference(api, project):
    project.tool("mine", "return 'old ' + kwargs['text']", read_only=True)
    api.script([call("mine", text="words")], [say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.turn("go")
        await screen.focus("timeline")
        await screen.press("up", "x")
        await screen.dialog("Rerun mine", "The same as the recorded result")
        await screen.press("ctrl+t")
        project.tool("mine", "return 'new ' + kwargs['text']", read_only=True)
        await screen.see("-old words", "+new words", "run 2")
    assert len(api.requests) == 2


async def test_a_breakpoint_can_edit_the_arguments_or_inject_an_error(api, project):
    project.tool("mine", "return kwargs['text']")
    api.script([call("mine", text="a")], [call("mine", text="b")], [say("Ok")])
    async with on_screen(project.workbench()) as screen:
        await screen.send("/break mine")
        await screen.see("breakpoint")
        await screen.send("go")
        await screen.dialog("Paused before mine")
        first = screen.app.screen
        await screen.type("z\r")
        await until(lambda: screen.app.screen not in (first, screen.main))
        await screen.dialog("Paused before mine")
        await screen.press("tab", "tab")
        await screen.type("disk full")
        await screen.click_on("Inject as an error")
        await screen.see("Ok", "arguments edited", "error injected")
    assert [(text_of(each), "is_error" in each) for each in api.requests[2].results] == [
        ("az", False),
        ("disk full", True),
    ]


async def test_a_new_tool_opens_in_the_editor_and_loads_in_an_empty_folder(project, editor):
    editor("Counts the words", "Tallies the words")
    async with on_screen(project.workbench(trust=False)) as screen:
        await screen.send("/new-tool tally")
        tools = screen.bench.tools
        await until(
            lambda: (
                "tally" in tools.loaded.by_name and tools.loaded.by_name["tally"].spec.description.startswith("Tallies")
            )
        )
        assert screen.app.screen is screen.main


async def test_escape_stops_a_tool_that_was_run_from_the_prompt(project):
    project.tool("stuck", "Path('pid').write_text(str(os.getpid())); time.sleep(90)")
    pid = project.dir / "pid"
    async with on_screen(project.workbench()) as screen:
        await screen.send('/run stuck {"text": "x"}')
        await until(lambda: pid.exists() and pid.read_text())
        await screen.press("escape")
        await until(lambda: not alive(pid.read_text()))
        await screen.see("Stopped.")


async def test_a_run_that_is_stopped_before_it_began_does_not_hold_its_dialog_open(project):
    project.tool("mine", "return 'x'")
    async with on_screen(project.workbench()) as screen:
        await screen.send("/run mine")
        await screen.dialog("Run mine")
        screen.app.screen.action_run()
        screen.app.screen.action_close()
        await screen.see("Stopped.")
        await screen.press("escape")
        await screen.back()


async def test_a_long_form_opens_at_its_first_field(project):
    async with on_screen(project.workbench(), (80, 24)) as screen:
        await screen.send("/run uvpackagemanager")
        await screen.dialog("Run uvpackagemanager")
        assert "command  required, Space opens" in screen.text


@pytest.mark.parametrize("size", [(160, 48), (80, 24)])
async def test_the_current_tool_is_described_with_its_calls_and_errors(api, project, size):
    project.write("tools/typed.py", TYPED)
    api.script([call("typed", count=1), call("typed")], [say("Ok")])
    async with on_screen(project.workbench(), size) as screen:
        await screen.turn("go")
        await screen.press("alt+4")
        await screen.see("2 calls, 1 error", "Returns its arguments.")
        await screen.press("z")
        await screen.see(
            "tools/typed.py", "count integer", "unit? m|ft", f"~{screen.main.monitor.tokens('typed')} tokens"
        )
        for tool in screen.bench.toolset.switched_on:
            screen.bench.shared.configure("tools", tool.name == "typed", entry=tool.name)
        await screen.see(f"Tools 1 · ~{screen.main.monitor.tokens('typed')} tokens")


async def test_a_group_folds_into_one_row_and_a_search_still_finds_its_tools(project):
    for name in ("alpha", "beta"):
        project.tool(name, "return 1")
    async with on_screen(project.workbench()) as screen:
        await screen.press("alt+4", "down", "left")
        await screen.see("▸ project", "2 tools", "alpha, beta")
        assert "● beta" not in screen.text
        await screen.press("slash")
        await screen.type("beta")
        await screen.see("● beta")
        await screen.press("escape", "home", "enter")
        await screen.see("● alpha", "● beta")
        assert screen.app.screen is screen.main


@pytest.mark.parametrize("has_moved", [False, True])
async def test_a_cursor_at_the_top_stays_there_until_the_first_load_ends(project, has_moved):
    project.slow_to_load("mine")
    hold = project.write("hold", "")
    async with on_screen(project.workbench(), loaded=False) as screen:
        browser = screen.main.browser
        await screen.see("● createfolderstool", "● diffeditortool")
        await screen.press("alt+4", *["down"] * has_moved)
        chosen = browser.subject.name
        hold.unlink()
        await screen.bench.tools.current()
        await screen.see("● mine")
        assert browser.subject.name == (chosen if has_moved else "mine")
        await screen.press("home")
        project.tool("earlier", "return 1")
        await screen.see("● earlier")
        assert browser.subject.name == "mine"
